"""Huge columns, uncentred fits and hidden axes, through every solver."""

import numpy as np
import pytest
import scipy.sparse
from reference import angles, cloud
from scipy.linalg.lapack import dgejsv

from eigenlens import PCA
from eigenlens.solvers import krylov


def jacobi_svd(A):
    """LAPACK's Jacobi SVD, whose error in each column is relative to that column."""
    is_tall = len(A) >= A.shape[1]
    singular, left, right, work, *_ = dgejsv(A if is_tall else A.T, joba=2, jobr=0)
    return singular * work[0] / work[1], (right if is_tall else left).T


@pytest.mark.parametrize("seed", [*range(12), 31, 61])
def test_huge_columns_spoil_no_solver(force, seed):
    random = np.random.default_rng(seed)
    n, p = [(60, 400), (300, 40), (200, 170)][seed % 3]
    X = cloud(n, p, 0.9 ** np.arange(min(n - 1, p)), seed)
    huge = random.choice(p, random.choice([1, 1, 3, 12]), replace=False)
    X[:, huge] *= 10 ** random.uniform(
        12 if len(huge) == 1 else 3, 40 if seed % 6 == 1 else 17.5, len(huge)
    )
    if seed % 4 == 0:  # a start and an end
        X[:, huge[0] - 1] = X[:, huge[0]] * (1 + 1e-4 * random.normal(size=n))
    X = (X + random.choice([0, 20]) * X.std(axis=0)).astype(
        "f4" if seed % 6 == 2 or seed % 12 == 9 else "f8"
    )
    centred = X.astype(np.longdouble) - X.mean(axis=0, dtype=np.longdouble)
    singular, axes = jacobi_svd(centred.astype(float))
    k, is_float32 = len(huge) + 4, X.dtype == np.float32
    steps = -np.diff(np.r_[np.inf, singular[: k + 1]])
    apart = np.minimum(steps[:-1], steps[1:]) > 3e-3 * singular[:k]
    for solver in ("covariance", "gram", "qr", "lanczos", "mixed"):
        force(solver)
        sparse = solver in ("gram", "lanczos") and seed % 5 == 0
        pca = PCA(k).fit(scipy.sparse.csr_array(X) if sparse else X)
        np.testing.assert_allclose(pca.singular_values_, singular[:k], 1e-4, err_msg=solver)
        worst = angles(pca.components_, axes[:k])[apart].max()
        assert worst < (1e-3 if is_float32 else 1e-6), solver
        left_out = np.hypot.reduce(singular[k : n - 1]) / (n - 1) ** 0.5
        assert pca.model_.residual_deviation == pytest.approx(left_out, rel=1e-3), solver
        if not is_float32:
            spreads = np.linalg.norm(pca.transform(X), axis=0)
            np.testing.assert_allclose(spreads, singular[:k], 1e-4, err_msg=solver)


@pytest.mark.parametrize("seed", range(8))
def test_uncentred_fits(force, seed):
    random = np.random.default_rng(seed)
    n, p = (int(size) for size in random.integers(20, 260, 2))
    X = cloud(n, p, 0.95 ** np.arange(min(n - 1, p)), seed) + random.choice([0.01, 3, 1e4])
    X[:, 0], X[:, 1] = 0.0, 2.0
    weights, scale = random.integers(1, 3, n) if seed % 2 else None, seed % 3 == 0
    rows = np.repeat(X, 1 if weights is None else weights, axis=0)
    spreads = np.sqrt((rows**2).sum(axis=0) / (len(rows) - 1))
    divisors = np.where(spreads > 0, spreads, 1) if scale else 1
    _, singular, axes = np.linalg.svd(rows / divisors, full_matrices=False)
    pca = PCA(5, center=False, scale=scale)
    for solver in ("covariance", "gram", "qr", "lanczos", "mixed", "batches"):
        if solver == "batches":
            pca = PCA(5, center=False, scale=scale).partial_fit(X, sample_weight=weights)
        else:
            force(solver)
            sparse = solver in ("covariance", "gram", "lanczos") and seed % 4 < 2
            pca.fit(scipy.sparse.csr_array(X) if sparse else X, sample_weight=weights)
        np.testing.assert_allclose(pca.singular_values_, singular[:5], 1e-8, err_msg=solver)
        assert angles(pca.components_, axes[:5]).max() < 1e-6
        assert not pca.mean_.any()
    np.testing.assert_allclose(pca.transform(X), X / divisors @ pca.components_.T, atol=1e-8)


@pytest.mark.parametrize("decay", [0.5, 0.9, 0.99])
def test_an_axis_hidden_from_the_start_is_detected(decay):
    size, seed = 500, 7
    start = np.random.default_rng(seed).standard_normal((7, size))
    other = np.random.default_rng(1).standard_normal((size - 7, size))
    axes = np.linalg.qr(np.r_[start, other].T)[0]
    axes[:, :60] = axes[:, :60] @ np.linalg.qr(other[:60, :60])[0]
    values = np.r_[0.9, 0.8, 0.3 * decay ** np.arange(size - 3), 1.0]
    matrix = (axes * values) @ axes.T
    found, _ = krylov.lanczos(matrix.__matmul__, size, 2, angle=3e-7, block=8, cost=1e9, seed=seed)
    np.testing.assert_allclose(found, [1.0, 0.9])
