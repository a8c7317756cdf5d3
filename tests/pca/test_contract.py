"""The accuracy contract, across solver, shape, dtype, memory order and spectrum."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from reference import assert_contract, cloud, svd

from eigenlens import PCA

SHAPES = {"tall": (1500, 420), "wide": (400, 1100), "small": (40, 12)}


def spectrum(name, size, single):
    steps = np.arange(size)
    return {
        "decaying": 1 / (1 + steps),
        "flat": 1 - 0.3 * steps / size,
        "steep": np.maximum(0.1 ** (steps * (0.5 if single else 0.9)), 1e-4 if single else 1e-8)
        * (1 - 0.5 * steps / size),
        "deficient": np.array([5.0, 3, 2, 1]),
    }[name]


@pytest.mark.parametrize("kind", ["decaying", "flat", "steep", "deficient"])
@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("f8", "F"), ("f4", "C")])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_solver(force, shape, dtype, order, kind):
    n, p = SHAPES[shape]
    deviations = spectrum(kind, min(n - 1, p), dtype == "f4")
    X = np.array(cloud(n, p, deviations) + (3.0 if order == "F" else 0.0), dtype, order=order)
    X.flags.writeable = False
    for solver in ("covariance", "gram", "qr", "lanczos", "mixed"):
        if solver == "gram" and shape == "tall":
            continue
        force(solver)
        pca = PCA(10).fit(X)
        assert_contract(pca, X, rank=len(deviations))
        may_hand_over = kind == "steep" or (
            solver == "mixed" and (shape == "small" or kind == "deficient")
        )
        if not may_hand_over:
            assert pca.solver_ == solver


@pytest.mark.parametrize("shape", [(300, 30), (30, 300)])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("solver", ["auto", "full", "covariance_eigh"])
def test_all_components_of_a_steep_spectrum(shape, scale, solver):
    X = cloud(*shape, np.logspace(0, -8, min(shape[0] - 1, shape[1])))
    assert_contract(PCA(scale=scale, svd_solver=solver).fit(X), X, scale)


@pytest.mark.parametrize("offset", [1e3, 1.7e9, 1e13])
@pytest.mark.parametrize("shape", [(3000, 8), (8, 300)])
@pytest.mark.parametrize("container", [np.asarray, scipy.sparse.csr_array])
def test_large_offsets(offset, shape, container):
    X = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 3, shape[1]) + offset
    assert_contract(PCA().fit(container(X)), X)


def exact_determinant(X):
    """Of the covariance, in rational arithmetic: the product of all variances."""
    rows = np.array([[Fraction(float(v)) for v in row] for row in X])
    rows = rows - rows.sum(axis=0) / len(rows)
    matrix, product = rows.T @ rows / (len(rows) - 1), 1
    for i in range(len(matrix)):
        product *= matrix[i, i]
        matrix = matrix - np.outer(matrix[:, i], matrix[i]) / matrix[i, i]
    return float(product)


@pytest.mark.parametrize("powers", [(0, 8, 0, 0, 0), (-9, 0, 9, 3, -3), (0, 20, -20, 10, 0)])
@pytest.mark.parametrize("method", ["fit", "streamed"])
def test_columns_on_very_different_scales(powers, method):
    X = cloud(60, 5, [3, 2.5, 2, 1.5, 1]) * 10.0 ** np.array(powers)
    pca = PCA().fit(X) if method == "fit" else PCA().partial_fit(scipy.sparse.csr_array(X))
    assert pca.explained_variance_.prod() == pytest.approx(exact_determinant(X), rel=1e-7)


def test_a_small_difference_between_two_huge_columns_is_found():
    random = np.random.default_rng(0)
    time = random.normal(size=500) * 1e10
    X = np.c_[time, time + 30 * random.normal(size=500), random.normal(size=(500, 3))]
    assert_contract(PCA(2).fit(X), X)


@pytest.mark.parametrize(
    ("unit", "dtype"), [(1e160, "f8"), (1e-170, "f8"), (1e290, "f8"), (1e30, "f4"), (1e-30, "f4")]
)
@pytest.mark.parametrize("solver", ["covariance", "gram", "qr", "lanczos", "mixed"])
def test_tiny_and_huge_units(force, unit, dtype, solver):
    plain = cloud(120, 60, 1 / np.arange(1, 61))
    force(solver)
    pca = PCA(3, whiten=True)
    scores = pca.fit_transform((plain * unit).astype(dtype))
    tolerance = 1e-9 if dtype == "f8" else 1e-4
    expected = np.sqrt(svd(plain)[0][:3] * 119)
    np.testing.assert_allclose(pca.singular_values_ / unit, expected, rtol=tolerance)
    np.testing.assert_allclose(scores.std(axis=0, ddof=1), 1, rtol=tolerance)


def test_scaling_columns_whose_units_span_the_float_range():
    plain = cloud(80, 4, [4, 3, 2, 1])
    pca = PCA(scale=True).fit(plain * [1e200, 1e-200, 1, 1e-5])
    np.testing.assert_allclose(pca.explained_variance_, svd(plain, scale=True)[0], rtol=1e-12)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_constant_and_dependent_columns_are_null(scale, dtype):
    base = cloud(400, 6, [6, 5, 4, 3, 2, 1]) + 10
    X = np.c_[base, np.full(400, 0.1), np.zeros(400), base[:, 0] - base[:, 1], base[:, 2]]
    pca = PCA(scale=scale, whiten=True).fit(X.astype(dtype))
    assert_contract(pca, X.astype(dtype), scale, rank=6)
    assert pca.solver_ == "covariance"
    assert not pca.components_[:6, 6:8].any()
    assert not pca.transform(X + 1)[:, 6:].any()


@pytest.mark.parametrize("level", [3e-4, 1e-4, 1e-5])
def test_close_axes_far_below_the_first(level):
    X = cloud(700, 330, np.r_[1, 1, 1, level * 0.99 ** np.arange(327)])
    assert_contract(PCA().fit(X), X)


def test_one_huge_column_among_many_needs_no_full_decomposition():
    X = cloud(1200, 1100, 0.8 ** np.arange(60))
    X[:, 5] = np.arange(1200) * 1e4
    pca = PCA(4, svd_solver="covariance_eigh").fit(X)
    assert pca.solver_ == "lanczos"
    assert_contract(pca, X)


def test_an_outlier_in_the_sampled_rows_costs_no_precision():
    X = np.random.default_rng(0).normal(size=(66000, 3)) + 1e9
    X[::2000] -= 1e4
    assert_contract(PCA().fit(X), X)


def test_lanczos_finds_every_copy_of_a_repeated_eigenvalue():
    lengths = np.r_[np.full(40, 3.0), np.linspace(2, 1, 983)]
    X = scipy.linalg.hadamard(1024)[:, 1:] * lengths
    for data in (X, scipy.sparse.csr_array(X)):
        pca = PCA(45, svd_solver="arpack").fit(data)
        np.testing.assert_allclose(pca.explained_variance_, lengths[:45] ** 2 * 1024 / 1023, 1e-9)


@pytest.mark.parametrize("solver", ["auto", "arpack"])
def test_noise_variance_is_exact_when_tiny(solver):
    X = cloud(200, 30, np.r_[1, 0.5, np.full(28, 1e-8)])
    assert PCA(2, svd_solver=solver).fit(X).noise_variance_ == pytest.approx(1e-16, rel=1e-3, abs=0)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(300, 40), (40, 300)])
def test_sparse_formats(form, scale, shape):
    S = scipy.sparse.random(*shape, 0.15, random_state=0).asformat(form)
    pca = PCA(8, scale=scale).fit(S)
    assert_contract(pca, S.toarray(), scale)
    np.testing.assert_allclose(pca.transform(S), pca.transform(S.toarray()), atol=1e-12)


@pytest.mark.parametrize("solver", ["auto", "arpack"])
@pytest.mark.parametrize("shape", [(4000, 700), (700, 4000)])
def test_large_sparse_with_a_variance_fraction(solver, shape):
    S = scipy.sparse.random(*shape, 0.07, "csr", random_state=1)
    pca = PCA(0.1, svd_solver=solver).fit(S)
    variances = svd(S.toarray())[0]
    assert pca.n_components_ == np.searchsorted(variances.cumsum() / variances.sum(), 0.1) + 1
    assert_contract(pca, S.toarray())


def test_repeated_sparse_entries_are_summed_and_left_alone():
    S = scipy.sparse.csr_array(([1.0, 2, 3, 4, 5], [1, 0, 1, 0, 1], [0, 3, 4, 5]), shape=(3, 2))
    assert_contract(PCA().fit(S), np.array([[2.0, 4], [4, 0], [0, 5]]))
    assert S.nnz == 5


@pytest.mark.parametrize(
    ("shape", "k", "dtype", "decay", "solver"),
    [
        ((5000, 1200), 5, "f8", 1.0, "lanczos"),
        ((5000, 1200), 12, "f8", 0.0, "mixed"),
        ((4000, 700), 100, "f4", 0.5, "mixed"),
        ((4000, 700), 300, "f8", 0.5, "covariance"),
        ((300, 9000), 20, "f8", 0.5, "gram"),
    ],
)
def test_the_automatic_choice(shape, k, dtype, decay, solver):
    X = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1) ** -decay
    X = (
        X @ scipy.linalg.toeplitz(0.3 ** np.arange(shape[1])) if decay and shape[1] < 2000 else X
    ) + 5
    pca = PCA(k).fit(X.astype(dtype))
    assert pca.solver_ == solver
    assert_contract(pca, X.astype(dtype))
