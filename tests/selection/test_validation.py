import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import eigenlens
from eigenlens.core.labels import is_continuous
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import UnusableLabelError
from eigenlens.fitting import Settings
from eigenlens.selection.predictor import train_predictor
from eigenlens.selection.validation import Validation, validate

rng = np.random.default_rng


def swept(X, y, groups=None, k=None, learn=None, **options):
    names = tuple(f"x{i}" for i in range(X.shape[1]))
    schema = Schema(names, label="y", groups=None if groups is None else "subject")
    table = Table(schema, X, y, annotations={"subject": groups} if groups is not None else {})
    result, notes = validate(
        table, Settings(), Validation(**options), n_rows=len(X), k=k, learn=learn,
        progress=lambda *_: None,
    )  # fmt: skip
    return result, {note.kind for note in notes}


def problem(kind, seed, signal):
    random, groups = rng(seed), None
    y = {
        "classes": random.permutation(np.arange(90) % 3),
        "rare": random.permutation(np.arange(200) < 14).astype(int),
        "measurement": random.lognormal(size=60),
        "groups": random.permutation(np.arange(40) % 2),
    }[kind]
    X = random.normal(size=(len(y), 12)) + signal * y[:, None]
    if kind == "groups":
        groups = random.permutation(np.arange(160) % 40)
        X, y = X[groups] + random.normal(0, 0.1, (160, 12)), y[groups]
    return X, y, groups


@pytest.mark.parametrize(
    ("kind", "signal"), [("classes", 0.5), ("rare", 0.9), ("measurement", 0.5), ("groups", 1.2)]
)
def test_noise_seldom_beats_the_baseline_and_signal_does(kind, signal):
    assert sum(swept(*problem(kind, seed, 0))[0].beats_baseline for seed in range(30)) <= 3
    assert sum(swept(*problem(kind, seed, signal))[0].beats_baseline for seed in range(10)) >= 9


def test_subjects_stay_in_one_fold():
    X, y, groups = problem("groups", 0, 0)
    result, notes = swept(X, y, groups)
    assert result.mean.max() < 0.8 < swept(X, y)[0].mean.max()
    assert "baseline" in notes
    with pytest.raises(UnusableLabelError, match=r"only 1 group.*groups='none'"):
        swept(X, y, y)


@pytest.mark.parametrize("classifier", [None, "knn", "svm"])
def test_a_rare_class_is_caught(classifier):
    y = (rng(0).random(4000) < 0.025).astype(int)
    X = rng(1).normal(size=(4000, 3)) + 1.3 * y[:, None]
    options = {"classifier": classifier, "C": [0.1, 200] if classifier == "svm" else None}
    result, notes = swept(X[:1000], y[:1000], ks=[3], **options)
    assert (result.metric, result.baseline) == ("balanced accuracy", 0.5) and "metric" in notes
    predictor = train_predictor(X[:1000], y[:1000], Validation(**options), result, print)
    answers = predictor.predict(X[1000:])
    assert answers[y[1000:] == 1].mean() > 0.65 and answers[y[1000:] == 0].mean() < 0.25
    assert swept(X[:1000], y[:1000], metric="accuracy")[0].settings == {"neighbors": 5}


def test_small_classes():
    X, y = load_wine(return_X_y=True)
    three = np.r_[[7, 7, 7], y[3:]]
    result, notes = swept(X, three)
    assert result.scores.shape[1] == 3 and "folds" in notes
    result, notes = swept(X, np.r_[7, np.nan, y[2:]])
    assert result.scores.shape[1] == 5 and result.metric == "accuracy"
    assert notes >= {"small classes", "unlabelled"}
    assert result.predictions[:2].tolist() == [None, None] and set(result.predictions[2:]) == {
        0,
        1,
        2,
    }
    assert not swept(X[:4], np.array(list("aabb"), object))[0].beats_baseline
    with pytest.raises(UnusableLabelError, match="only 1 row"):
        swept(X[:5], np.array(list("abcde"), object))


def test_the_linear_learner_is_kept_only_where_clearly_better():
    X = rng(0).normal(size=(200, 12))
    result, notes = swept(X, X.sum(axis=1))
    assert (result.classifier, result.chosen_k) == ("linear", 12) and "learner" in notes
    np.testing.assert_allclose(result.predictions, X.sum(axis=1), atol=1e-9)
    X, y = load_digits(return_X_y=True)
    result = swept(X[:500], y[:500], ks=[5, 20], k=8)[0]
    alone = eigenlens.sweep(X[:500], y[:500], [5, 8, 20])
    assert (result.classifier, result.k, list(result.others)) == ("KNN", 8, ["linear"])
    np.testing.assert_array_equal(result.scores, alone.scores)
    assert np.mean(result.predictions == y[:500]) == pytest.approx(alone.score_at(8))


def test_steps_are_learnt_inside_each_fold():
    y = np.arange(60) % 2
    X = rng(0).normal(size=(60, 2000))

    def keep_the_likest(rows):
        kept = np.argsort(-np.abs((rows.labels - 0.5) @ rows.values))[:10]
        return lambda table: Table(Schema.unnamed(10), table.values[:, kept], table.labels)

    assert not swept(X, y, learn=keep_the_likest)[0].beats_baseline
    assert swept(keep_the_likest(Table(None, X, y))(Table(None, X, y)).values, y)[0].beats_baseline


def test_a_sample_says_so_and_leaves_other_rows_unpredicted():
    X = rng(0).normal(size=(300, 2))
    result = swept(X, X[:, 0], most_rows=100)[0]
    assert (result.n_rows, result.sampled_from) == (100, 300)
    swept_rows = np.isfinite(result.predictions)
    np.testing.assert_allclose(result.predictions[swept_rows], X[swept_rows, 0], atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_are_measurements_or_codes(seed):
    random = rng(seed)
    X = random.normal(size=(1500, 8))
    for measured in [
        (40 + 8 * X[:, 0]).round().clip(25, 55),
        random.poisson(np.exp(1 + 0.4 * X[:, 0])),
        18 + X[:, 0].argsort().argsort() // 30,
    ]:
        assert is_continuous(measured.astype(int)) and is_continuous(measured.astype(int), X)
    for shares in [np.ones(10), np.ones(100), random.random(26) + 0.1, 1 / np.arange(1, 16)]:
        codes = random.choice(len(shares), 1500, p=shares / shares.sum())
        rows = X + random.normal(size=(len(shares), 8))[codes]
        assert not is_continuous(codes, rows) and not is_continuous(codes + 101, rows)
    digits = np.arange(1500) % 10
    assert not is_continuous(digits, X + digits[:, None]) and not is_continuous(digits % 5 + 1, X)


@pytest.mark.parametrize("share", [0.5, 0.9])
def test_recall_keeps_the_fewest_components_that_reach_it(share):
    X = rng(0).normal(size=(500, 30)) / np.arange(1, 31)
    scores = PCA().fit_transform(X)

    def recall(k):
        truth, found = (
            NearestNeighbors(n_neighbors=10).fit(Z).kneighbors()[1] for Z in (X, scores[:, :k])
        )
        return (truth[:, :, None] == found[:, None]).sum() / truth.size

    k = eigenlens.PCA(f"recall:{share}").fit(X).n_components_
    assert recall(k - 1) < share <= recall(k)


def test_a_small_job_loads_neither_scikit_learn_nor_numba():
    script = """
import sys, numpy as np, eigenlens
X = np.random.default_rng(0).normal(size=(300, 8))
for y in (X[:, 0] > 0, X[:, 0] > 1.5, X[:, 0]):
    eigenlens.analyze(X, y, test=X)
assert not {"sklearn", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_a_metric_tells_what_whole_numbers_are():
    X = rng(0).normal(size=(600, 2))
    ages = (40 + 4 * X[:, 0]).round().clip(34, 46).astype(int)
    assert swept(X, ages)[0].metric == "R²"
    assert len(eigenlens.sweep(X, ages, scoring="accuracy").confusion.classes) == 13
    assert swept(X, ages // 5, metric="rmse")[0].rmse is not None
