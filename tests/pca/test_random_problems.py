"""The accuracy contract on seeded random problems. The scattered seeds lie close to its limits."""

import numpy as np
import pytest
from reference import assert_contract, cloud

from eigenlens import PCA


@pytest.mark.parametrize("seed", [*range(30), 158, 258, 259, 574, 826])
def test_through_the_compiled_kernels(force, monkeypatch, seed):
    """Inputs this small would otherwise be left to BLAS."""
    monkeypatch.setattr("eigenlens.kernels.compiler.load_seconds", lambda what: -1.0)
    random = np.random.default_rng(seed)
    n, p = (int(size) for size in random.integers(40, 700, 2))
    deviations = np.arange(1, min(n - 1, p) + 1) ** -random.uniform(0, 2)
    deviations[3:8] = deviations[3] * (1 - random.choice([0, 1e-7, 1e-2]) * np.arange(5))
    X = cloud(n, p, deviations, seed) + random.choice([0, 0.1, 50]) * random.normal(size=p)
    X = np.array(X, random.choice(["f4", "f8"]), order=random.choice(["C", "F"]))
    X = X[:: random.choice([1, 1, -1]), :: random.choice([1, 1, -1])]
    weights = random.integers(1, 3, n) if random.random() < 0.3 else None
    repeated, scale = np.repeat(X, 1 if weights is None else weights, 0), random.random() < 0.3
    k, tolerance = int(random.integers(1, 39)), 1e-4 if X.dtype == np.float32 else 1e-11
    for solver in ("covariance" if n >= p else "gram", "lanczos", "mixed"):
        force(solver)
        pca = PCA(k, scale=scale).fit(X, sample_weight=weights)
        assert_contract(pca, repeated, scale)
    scores, axes = pca.transform(X), pca.components_.astype(float)
    expected = (X - pca.model_.mean) / pca.model_.scale @ axes.T
    np.testing.assert_allclose(scores, expected, atol=tolerance * np.abs(expected).max())
    restored = scores @ axes * pca.model_.scale + pca.model_.mean
    np.testing.assert_allclose(pca.inverse_transform(scores), restored, atol=tolerance)


@pytest.mark.parametrize("seed", [*range(40), 266, 713, 1048, 1208, 2219, 2994, 7680])
def test_float32_products_are_trusted_no_further_than_they_deserve(force, seed):
    random = np.random.default_rng(seed)
    n, p = (int(size) for size in random.integers(60, 400, 2))
    n *= random.choice([1, 1, 8])
    size, kind = min(n - 1, p), random.integers(4)
    deviations = [
        np.arange(1, size + 1) ** -random.uniform(0, 2),
        random.uniform(0.6, 1) ** np.arange(size) + 1e-3,
        np.r_[10 ** random.uniform(0, 2.6, 3), np.linspace(1, random.uniform(0.1, 1), size - 3)],
        np.sort(10 ** random.uniform(-3, 0, size))[::-1],
    ][kind]
    X = cloud(n, p, deviations, seed)
    X *= 10 ** random.uniform(-1, 1, p) if random.random() < 0.3 else 1
    X += random.choice([0, 0.1, 50]) * random.normal(size=p)
    if random.random() < 0.15:  # few values, which round alike
        X = np.round(X / X.std(axis=0) * 2) * 0.1
    X, scale = X.astype(random.choice(["f4", "f8"])), random.random() < 0.3
    force("mixed")
    assert_contract(PCA(random.integers(1, min(size - 1, 50)), scale=scale).fit(X), X, scale)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("mean", [0, 0.1307])
def test_normalised_pixels(dtype, scale, mean):
    pixels = (128 + 300 * cloud(4000, 60, 1 / np.arange(1, 61) ** 0.5)).clip(0, 255).round()
    pixels[:, 0] = 77
    X = (pixels.astype(dtype) / 255 - mean) / 0.3081
    pca = PCA(scale=scale).fit(X)
    assert_contract(pca, X, scale, rank=59)
    assert pca.mean_[0] == X[0, 0]
    np.testing.assert_allclose(
        pca.mean_, X.mean(axis=0, dtype=float), atol=500 * np.finfo(dtype).eps
    )
