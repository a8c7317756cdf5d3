"""What is decided with no options: on tables where each decision must fire, and must not."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

import eigenlens
from eigenlens.core.kinds import kind_of, spectrum_positions

random, other = np.random.default_rng(0), np.random.default_rng(1)
DIGITS = load_digits().data[:200]
SMOOTH = random.normal(size=(40, 60)).cumsum(axis=1) * np.geomspace(1, 500, 60)


def named(values, names):
    names = [names.format(j + 1) for j in range(values.shape[1])] if "{" in names else names
    return pd.DataFrame(values, columns=list(names))


def counts(n, p, mean, depth=0.6):
    return random.poisson(random.lognormal(mean, 1.5, p) * random.lognormal(0, depth, (n, 1)))


def words(p):
    return ["".join(random.choice(list("abcdefghij"), 9)) for _ in range(p)]


KINDS = {
    "wine": (load_wine(as_frame=True).data, "measurements"),
    "wine with no header": (load_wine().data, "measurements"),
    "cancer with no header": (load_breast_cancer().data, "measurements"),
    "units of like spread": (
        named(random.normal([170, 70, 40], 10, (99, 3)), ["height", "weight", "age"]),
        "measurements",
    ),
    "stated units that differ": (
        named(random.normal(50, 5, (99, 2)), ["length (cm)", "mass (kg)"]),
        "measurements",
    ),
    "wide descriptors": (
        named(random.normal(size=(50, 300)) * 10 ** random.uniform(-2, 4, 300), words(300)),
        "measurements",
    ),
    "wide whole measurements": (
        named(
            np.rint(random.normal(9, 1, (80, 120)) * 10 ** random.uniform(0, 4, 120)), words(120)
        ),
        "measurements",
    ),
    "iris, all in cm": (load_iris(as_frame=True).data, "alike"),
    "ratings": (named(random.integers(1, 6, (99, 150)), "Q{}"), "alike"),
    "named ratings": (named(random.integers(0, 11, (99, 12)), words(12)), "alike"),
    "sparse ratings": (
        sp.csr_array(random.integers(1, 6, (99, 400)) * (counts(99, 400, -2) > 0)),
        "alike",
    ),
    "genotypes": (random.binomial(2, random.beta(0.3, 2, 1500), (60, 1500)), "alike"),
    "embeddings": (random.normal(size=(99, 96)) * np.r_[9, np.ones(95)], "alike"),
    "shares": (named(random.dirichlet([90, 5, 1, 1], 99), words(4)), "alike"),
    "small unnamed pixels": (DIGITS, "pixels"),
    "pixels that make no square": (np.kron(DIGITS, [15, 15])[:, 1:], "alike"),
    "named pixels": (named(DIGITS[:, :60], "pixel{}"), "pixels"),
    "a spectrum of whole counts": (
        named(counts(30, 200, 3), [f"{900 + 2 * j}nm" for j in range(200)]),
        "spectrum",
    ),
    "a spectrum": (named(SMOOTH, [f"X{750 + 2 * j}" for j in range(60)]), "spectrum"),
    "years": (named(SMOOTH, [str(1960 + j) for j in range(60)]), "alike"),
    "ratings of films, by id": (
        named(other.integers(1, 6, (40, 99)), np.cumsum(other.geometric(0.05, 99)).astype(str)),
        "alike",
    ),
    "named embeddings": (named(SMOOTH, "emb_{}"), "vector"),
    "counts of transcripts": (named(other.poisson(40, (12, 40)), "NM_{:06}"), "counts"),
    "thermometers": (named(other.integers(15, 30, (99, 6)), "probe{}"), "alike"),
    "bulk counts": (counts(12, 3000, 4, depth=0), "counts"),
    "few columns of counts": (counts(30, 200, 4), "counts"),
    "single cells": (sp.csr_array(counts(200, 800, -2)), "counts"),
    "log expression": (named(np.log1p(counts(12, 40, 4)), "ENSG{:011}"), "expression"),
}


@pytest.mark.parametrize("name", KINDS)
def test_the_kind_of_table(name):
    data, kind = KINDS[name]
    assert kind_of(eigenlens.read(data)) == kind


@pytest.mark.parametrize(
    ("form", "is_spectrum"),
    [
        ("{}", True),
        ("X{}", True),
        ("{}nm", True),
        ("NIR.{} nm", True),
        ("Q{}", False),
        ("item_{}", False),
    ],
)
def test_spectra_are_told_by_their_headers(form, is_spectrum):
    positions = spectrum_positions([form.format(750 + 2 * j) for j in range(30)])
    assert (positions is not None and positions[-1] == 808) == is_spectrum
    assert (spectrum_positions([form.format(j + 1) for j in range(30)]) is None) or "nm" in form


def test_mixed_units_are_scaled_and_the_users_option_wins():
    wine = load_wine(as_frame=True).data
    study = eigenlens.analyze(wine)
    assert study.pca.explained_variance_[0] == pytest.approx(np.linalg.eigvalsh(wine.corr())[-1])
    assert "(scale=False overrides)" in repr(study)
    for options in ({"scale": False}, {"plain": True}):
        first = eigenlens.analyze(wine, **options).pca.explained_variance_[0]
        assert first == pytest.approx(np.linalg.eigvalsh(wine.cov())[-1])


def test_the_first_component_of_counts_is_not_their_depth():
    treated = np.arange(12) % 2
    effect = np.where(random.random(2500) < 0.1, random.normal(0, 1, 2500), 0)
    X = random.poisson(counts(12, 2500, 4) * np.exp(np.outer(treated, effect)))
    study = eigenlens.analyze(X)
    assert study.table.values.shape == (12, 2000)
    assert abs(np.corrcoef(study.scores[:, 0], treated)[0, 1]) > 0.95
    assert eigenlens.analyze(X, steps="none").table.values.shape == (12, 2500)


def test_text_enters_to_predict_or_where_it_outnumbers_and_never_as_an_id():
    frame = named(random.normal(size=(90, 2)), ["a", "b"]).assign(
        id=[f"r{i}" for i in range(90)],
        remark=[f"seen on visit {i} by the team" for i in range(90)],
        site=random.choice(list("xyz"), 90),
        species=random.choice(list("uv"), 90),
    )

    def encoded(data, **options):
        return eigenlens.analyze(data, k=1, **options).fitted.schema.categorical

    assert encoded(frame) == ()
    assert encoded(frame, test=frame.drop(columns="species")) == ("site",)
    assert encoded(frame, test=frame, plain=True) == encoded(frame, test=frame, encode="none") == ()
    assert encoded(frame.drop(columns="a"), label="none") == ("site", "species")


def test_noise_is_called_noise():
    def kinds(X):
        return {note.kind for note in eigenlens.analyze(X).notes}

    noise = np.random.default_rng(1).normal(size=(200, 12))
    assert "noise" in kinds(noise) - kinds(noise + noise[:, :1])
