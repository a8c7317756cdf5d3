import shutil
import subprocess

import array_api_strict
import numpy as np
import pytest
from scipy import sparse, stats
from screening.tables import KINDS, low_rank, spoilt
from sklearn.datasets import load_iris

import eigenlens
from eigenlens.core.interpretation.quantiles import f_quantile, t_quantile
from eigenlens.errors import InputError
from eigenlens.fitting import Settings
from eigenlens.fitting.robust import robust_weights
from eigenlens.sources import resident


def dropped(X, weights=None, scale=False):
    return robust_weights(resident(X, weights), Settings(scale=scale)) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(48, 300), (200, 10), (5000, 30), (240, 700)])
@pytest.mark.parametrize("scale", [False, True])
def test_a_quarter_of_bad_rows_are_all_found(shape, kind, scale):
    X, bad = spoilt(*shape, kind)
    found = dropped(X, scale=scale)
    assert found[bad].all()
    assert found[~bad].mean() < 0.06


@pytest.mark.parametrize("shape", [(12, 2000), (60, 400), (3000, 8), (1500, 600)])
def test_clean_rows_are_kept(shape):
    assert dropped(low_rank(*shape)).mean() < 0.01


@pytest.mark.parametrize("shape", [(400, 20), (60, 300)])
@pytest.mark.parametrize("scale", [False, True])
def test_the_robust_pca_is_the_pca_of_the_good_rows(shape, scale):
    X, bad = spoilt(*shape, "mixed")
    pca = eigenlens.PCA(3, scale=scale, robust=True).fit(X)
    good = X[~bad] - X[~bad].mean(axis=0)
    _, singular, axes = np.linalg.svd(good / (good.std(axis=0, ddof=1) if scale else 1))
    np.testing.assert_allclose(pca.explained_variance_, singular[:3] ** 2 / (len(good) - 1))
    np.testing.assert_allclose(np.abs(pca.components_ @ axes[:3].T), np.eye(3), atol=1e-7)
    flagged = pca.outliers(X)["outlier"].to_numpy()
    assert flagged[bad].all()
    assert flagged[~bad].mean() < 0.15
    expected = eigenlens.PCA(3, scale=scale).fit(X[~bad]).outlier_limits(X[~bad])
    assert pca.outlier_limits(X) == pytest.approx(expected, rel=0.01)


def test_a_robust_fit_with_gaps_is_not_bent():
    X, bad = spoilt(400, 20, "shifted")
    expected = np.linalg.eigvalsh(np.cov(X[~bad].T))[::-1][:4]
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    pca = eigenlens.PCA(4, missing="impute", robust=True).fit(X)
    np.testing.assert_allclose(pca.explained_variance_, expected, rtol=0.15)


def test_a_third_of_the_rows_are_a_group_and_no_outliers():
    assert not dropped(load_iris().data).any()


def test_the_scale_is_not_set_by_the_outliers():
    X = low_rank(400, 8) * 10.0 ** np.arange(8)
    X[:40, 0] += 1e6
    X[40:80, 0] += 40  # hidden, if the column's deviation were that of all rows
    np.testing.assert_array_equal(np.flatnonzero(dropped(X, scale=True))[:80], np.arange(80))


@pytest.mark.parametrize(
    "convert",
    [
        sparse.csr_array,
        array_api_strict.asarray,
        np.float32,
        lambda X: X * 1e200,
        lambda X: X * 1e-200,
        lambda X: X + 1e9,
    ],
)
@pytest.mark.parametrize("shape", [(300, 12), (60, 200)])
def test_form_unit_and_origin_change_nothing(shape, convert):
    X, bad = spoilt(*shape, "shifted")
    np.testing.assert_array_equal(dropped(convert(X)), bad)


def test_the_order_of_the_rows_changes_nothing():
    X = np.random.default_rng(0).standard_t(2, (200, 6))
    order = np.random.default_rng(1).permutation(200)
    assert dropped(X).any()
    np.testing.assert_array_equal(dropped(X)[order], dropped(X[order]))


def test_rows_of_no_weight_have_no_say():
    X, bad = spoilt(200, 10, "shifted")
    weights = np.r_[np.random.default_rng(0).uniform(1, 3, 200), np.zeros(600)]
    np.testing.assert_array_equal(dropped(np.vstack([X, *[X[bad]] * 12]), weights)[:200], bad)


def test_rows_off_an_exact_plane_are_found():
    X = low_rank(200, 10, noise=0.0)
    X[:20, 3] += 1e-3
    np.testing.assert_array_equal(np.flatnonzero(dropped(X)), np.arange(20))


@pytest.mark.parametrize("X", [np.ones((20, 3)), np.zeros((20, 90)), np.eye(2)[[0] * 17 + [1] * 3]])
def test_a_table_of_hardly_any_distinct_rows_keeps_them_all(X):
    assert not dropped(X).any()


def test_too_few_rows_and_gaps_are_refused():
    with pytest.raises(InputError, match=r"at least 10 rows.*has 9.*robust=True"):
        dropped(low_rank(9, 4))
    with pytest.raises(InputError, match="NaN"):
        dropped(np.r_[low_rank(20, 2), [[np.nan, 0]]])


@pytest.mark.parametrize(
    ("table", "known"), [("octane[, -1]", [25, 26, 36, 37, 38, 39]), ("hbk", range(1, 15))]
)
def test_the_classic_tables_of_rrcov(table, known):
    script = (
        'data(octane, package="rrcov"); data(hbk, package="robustbase"); '
        f"write.table({table}, row.names=FALSE, col.names=FALSE)"
    )
    if not shutil.which("Rscript"):
        pytest.skip("needs R")
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, timeout=120)
    if done.returncode:
        pytest.skip("needs the R package rrcov")
    assert list(np.flatnonzero(dropped(np.loadtxt(done.stdout.splitlines()))) + 1) == list(known)


@pytest.mark.parametrize("confidence", [0.95, 0.9995])
@pytest.mark.parametrize("dof", [1, 4, 148, 100_000])
def test_quantiles_match_scipy(dof, confidence):
    assert t_quantile(dof, confidence) == pytest.approx(stats.t.ppf(confidence, dof), rel=1e-4)
    for top in (0.5, 2, 700):
        expected = stats.f.ppf(confidence, top, dof)
        assert f_quantile(top, dof, confidence) == pytest.approx(expected, rel=1e-3)
