"""Files written in format version 2 give the answers of an independent calculation.

`python tests/test_version_2_files.py FOLDER` writes such files in today's format.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import eigenlens

FIXTURES = Path(__file__).parent / "fixtures"


def mixed(rows):
    kind = rows % 2
    return pd.DataFrame(
        {
            "length": 10 + np.sin(rows) + 3 * kind,
            "mass": 300 + 70 * np.cos(3 * rows) + 150 * kind,
            "colour": np.array(["red", "green", "blue", "red", "red"])[rows % 5],
            "kind": np.array(["a", "b"])[kind],
        }
    )


def counts(rows):
    return np.round(50 + 9 * np.arange(6) * np.sin(np.outer(rows, np.arange(1, 7))))


TRAIN, NEW = np.arange(40), np.arange(40, 52)


def assert_same_scores(found, expected):
    found = np.asarray(found)
    assert_allclose(found * np.sign(np.sum(found * expected, axis=0)), expected, atol=1e-9)


def test_a_predictor_with_encoded_columns():
    train = mixed(TRAIN)
    numbers, shares = train[["length", "mass"]], train["colour"].value_counts(normalize=True)

    def famd(frame):
        levels = pd.get_dummies(frame["colour"])[shares.index] / np.sqrt(shares)
        return np.c_[frame[numbers.columns] / numbers.std(ddof=0), levels]

    reference = PCA(2).fit(famd(train))
    scores = reference.transform(famd(mixed(NEW)))
    knn = KNeighborsClassifier().fit(reference.transform(famd(train)), train["kind"])

    loaded = eigenlens.load(FIXTURES / "version-2-predictor.safetensors")
    assert_same_scores(loaded.transform(mixed(NEW)), scores * np.sqrt(39 / 40))
    assert_array_equal(loaded.predict(mixed(NEW)), knn.predict(scores))
    assert_allclose(loaded.predict_proba(mixed(NEW)), knn.predict_proba(scores))


def test_a_model_with_steps_and_limits():
    def logged(values):
        depth = np.median(counts(TRAIN).sum(axis=1))
        return np.log1p(values / values.sum(axis=1, keepdims=True) * depth)

    kept = np.sort(np.argsort(logged(counts(TRAIN)).var(axis=0))[-4:])
    reference = PCA(2).fit(logged(counts(TRAIN))[:, kept])

    loaded = eigenlens.load(FIXTURES / "version-2.safetensors")
    expected = reference.transform(logged(counts(NEW))[:, kept])
    assert_same_scores(loaded.transform(counts(NEW)), expected)
    usual_and_not = np.r_[np.full((1, 6), 50.0), [[50, 50, 900, 1, 50, 50]]]
    assert_array_equal(loaded.screen(usual_and_not)["outlier"], [False, True])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    options = {"label": "kind", "encode": ["colour"], "scale": True, "classifier": "knn"}
    eigenlens.analyze(mixed(TRAIN), k=2, **options).write(folder / "mixed")
    eigenlens.analyze(counts(TRAIN), k=2, steps=["total", "log", "top:4"]).write(folder / "counts")
