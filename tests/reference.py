"""An independent PCA to test against, and data with a known spectrum."""

import numpy as np


def cloud(n, p, deviations, seed=0):
    """n rows whose centred singular values are exactly proportional to `deviations`."""
    random = np.random.default_rng(seed)
    left = random.normal(size=(n, len(deviations)))
    left = np.linalg.qr(left - left.mean(axis=0))[0]
    right = np.linalg.qr(random.normal(size=(p, len(deviations))))[0]
    return (left * deviations * (n - 1) ** 0.5) @ right.T


def svd(X, scale=False):
    """Variances and axes: centred in extended precision, then LAPACK's SVD."""
    centred = np.asarray(X, np.longdouble)
    centred = centred - centred[0]
    centred -= centred.mean(axis=0)
    if scale:
        spread = centred.std(axis=0, ddof=1)
        centred /= np.where(spread > 0, spread, 1)
    _, singular, axes = np.linalg.svd(centred.astype(np.float64), full_matrices=False)
    return singular**2 / (len(centred) - 1), axes


def angles(found, expected):
    signs = np.sign((found * expected).sum(axis=1, keepdims=True))
    return np.linalg.norm(found - signs * expected, axis=1)


def assert_contract(pca, X, scale=False, rank=None):
    """The accuracy contract of docs/accuracy.md."""
    single = X.dtype == np.float32
    variances, axes = svd(X, scale)
    k = pca.n_components_
    real = min(k, len(X) - 1 if rank is None else rank)
    found = np.asarray(pca.explained_variance_, np.float64)
    large, small = (1e-4, 1e-2) if single else (1e-9, 1e-3)
    allowed = np.where(variances[:real] > 1e-4 * variances[0], large, small)
    errors = np.abs(found[:real] / variances[:real] - 1)
    assert (errors <= allowed).all(), f"variance errors up to {(errors / allowed).max():.3g} times"
    assert not found[real:].any()
    ratios = np.asarray(pca.explained_variance_ratio_)[:real]
    assert (np.abs(ratios * variances.sum() / variances[:real] - 1) <= allowed).all()

    components = np.asarray(pca.components_, np.float64)
    steps = -np.diff(np.concatenate([[np.inf], variances, [0.0]]))
    apart = np.minimum(steps[:-1], steps[1:])[:real] > 5e-3 * variances[:real]
    worst = angles(components[:real], axes[:real])[apart].max(initial=0)
    assert worst <= (1e-3 if single else 1e-6)
    np.testing.assert_allclose(components @ components.T, np.eye(k), atol=1e-5 if single else 1e-10)
