import numpy as np
import pytest
from scipy import sparse
from screening.tables import diagnose, low_rank, spoilt
from sklearn.datasets import load_digits, load_iris, load_wine

RANDOM = np.random.default_rng


def levels(n, seed):
    return np.eye(3)[RANDOM(seed).choice(3, n, p=[0.8, 0.15, 0.05])]


CLEAN = {
    "tall": lambda: low_rank(3000, 10),
    "wide": lambda: low_rank(12, 2000),
    "one column": lambda: RANDOM(0).normal(size=(200, 1)),
    "tiny": lambda: low_rank(10, 2),
    "noise, sampled": lambda: RANDOM(0).normal(size=(2000, 700)),
    "skewed": lambda: np.exp(low_rank(1000, 8) / 5),
    "ratings": lambda: np.clip(np.round(4.2 + low_rank(500, 12) / 3), 1, 5),
    "a rare level": lambda: np.c_[low_rank(500, 5), levels(500, 0), np.ones(500)],
    "a level with gaps": lambda: np.c_[
        low_rank(500, 5), np.array([0, np.nan, 1])[levels(500, 0).argmax(axis=1)]
    ],
    "levels alone": lambda: np.hstack([levels(500, seed) for seed in range(3)]),
    "mostly empty rows": lambda: RANDOM(0).poisson(1, (500, 20)) * levels(500, 0)[:, 1:2],
    "counts": lambda: sparse.csr_array(
        RANDOM(0).poisson(np.exp(low_rank(1500, 1200) / 6 - 4)).astype(float)
    ),
}


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("scale", [False, True])
def test_clean_tables_have_few(name, scale):
    assert diagnose(CLEAN[name](), scale=scale).outlier.mean() < 0.06


def test_one_normal_row_in_a_hundred_is_flagged():
    assert diagnose(low_rank(20_000, 30)).outlier.mean() == pytest.approx(0.01, abs=0.004)


@pytest.mark.parametrize("shape", [(80, 40), (400, 15)])
@pytest.mark.parametrize("gaps", [0, 0.05])
def test_a_cluster_cannot_hide(shape, gaps):
    X, bad = spoilt(*shape, "shifted")
    X[RANDOM(0).random(shape) < gaps] = np.nan
    found = diagnose(X)
    assert found.outlier[bad].all()
    assert found.outlier[~bad].mean() < 0.04


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scale", [False, True])
def test_one_bad_sample_among_twelve_is_the_only_one(seed, scale):
    X = RANDOM(seed).normal(size=(12, 2000))
    X[6:, :200] += 3
    X[4] *= 2
    assert list(np.flatnonzero(diagnose(X, np.arange(12) // 6, scale).outlier)) == [4]


@pytest.mark.parametrize("classes", [2, 4, 50, 400])
def test_an_unrelated_label_changes_nothing(classes):
    X = spoilt(400, 10, "shifted")[0]
    plain, labelled = diagnose(X), diagnose(X, RANDOM(0).integers(classes, size=400).astype(str))
    np.testing.assert_array_equal(plain.severity, labelled.severity)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_digits])
def test_no_real_class_is_flagged_wholesale(load):
    X, y = load(return_X_y=True)
    flagged = diagnose(X, y).outlier
    assert (np.bincount(y, flagged) / np.bincount(y)).max() < 0.1


@pytest.mark.parametrize("size", [4, 15, 80])
def test_a_small_class_is_judged_about_its_own_centre(size):
    X = low_rank(400, 10)
    X[:size] += 30
    labels = np.array(["rare"] * size + ["usual"] * (399 - size) + [None], object)
    assert diagnose(X).outlier[:size].all()
    found = diagnose(X, labels)
    assert found.classes_apart == ("rare",)
    assert found.outlier[:size].mean() < 0.05

    further = X[[1, 2, 3, 399]]
    further[1, 7] += 25
    again = found.of(further, None, np.array(["rare", "rare", "usual", None], object))
    assert list(again.outlier) == [False, True, True, False]
    (cause,) = again.causes(np.array([1]))[0]
    assert (cause.column, cause.measured) == (7, further[1, 7])
    assert cause.expected == pytest.approx(X[2, 7], abs=4)


@pytest.mark.parametrize("treated", [2, 3])
def test_a_few_treated_samples_among_twelve_are_no_outliers(treated):
    X = RANDOM(0).normal(size=(12, 2000))
    X[:treated, :400] += 4
    assert list(np.flatnonzero(diagnose(X).outlier)) == list(range(treated))
    assert not diagnose(X, np.arange(12) < treated).outlier.any()


def test_a_wild_value_in_a_column_of_levels_is_blamed():
    X = np.c_[low_rank(3000, 5), levels(3000, 0)]
    X[[7, 2900], [5, 6]] = 99
    found = diagnose(X, scale=True)
    assert [row[0].column for row in found.causes(np.array([7, 2900]))] == [5, 6]
    assert found.outlier[[7, 2900]].all()


def test_a_filled_cell_is_never_blamed_and_flags_no_row():
    X = low_rank(300, 10)
    X[0, 4] = 1e5  # drags the ordinary fit's fillings of this column far off
    X[1:40, 4] = np.nan
    X[1, 6] += 15
    found = diagnose(X)
    columns = found.columns(list("abcdefghij"))
    assert list(columns["filled"][:41]) == [0] + [1] * 39 + [0]
    assert columns["outlier"][:2].all()
    assert columns["outlier"][2:40].sum() <= 1
    assert columns["causes"][0].startswith("e = 100000 (expected ")
    assert columns["causes"][1].startswith("g = ")
    assert all(cause.column != 4 for row in found.causes(np.arange(1, 40)) for cause in row)


def test_a_huge_value_is_the_worst():
    X = low_rank(100, 6)
    X[5, 2] = 1e100
    assert diagnose(X).worst(1) == [5]


def test_there_are_none_without_rows_to_compare():
    assert diagnose(low_rank(9, 4)) is None
    assert diagnose(np.ones((20, 4))) is None
