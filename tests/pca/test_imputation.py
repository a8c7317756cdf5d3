import numpy as np
import pandas as pd
import pytest
from reference import cloud
from sklearn.datasets import load_breast_cancer, load_digits

from eigenlens import PCA, InputError
from eigenlens.fitting import Settings, imputation
from eigenlens.fitting.folds import fold_models
from eigenlens.fitting.imputation import filled_moments, fit_with_gaps
from eigenlens.sources import resident
from eigenlens.sources.dense import DenseSource


def hide(X, share, seed=0):
    hidden = np.random.default_rng(seed).random(X.shape) < share
    return np.where(hidden, np.nan, X), hidden


def error_against_means(filled, X, gappy, hidden, scale):
    unit = X.std(axis=0) if scale else 1.0
    errors = [((guess - X) / unit)[hidden] for guess in (filled, np.nanmean(gappy, axis=0))]
    return np.linalg.norm(errors[0]) / np.linalg.norm(errors[1])


@pytest.mark.parametrize("k", [None, 10, 0.9])
@pytest.mark.parametrize(
    ("load", "scale", "most"), [(load_digits, False, 0.8), (load_breast_cancer, True, 0.55)]
)
def test_hidden_cells_are_recovered_better_than_by_means(load, scale, most, k):
    X = load().data[:500]
    gappy, hidden = hide(X, 0.2)
    pca = PCA(k, scale=scale, missing="impute").fit(gappy)
    filled = pca.impute(gappy)
    np.testing.assert_array_equal(filled[~hidden], X[~hidden])
    assert error_against_means(filled, X, gappy, hidden, scale) < most
    np.testing.assert_allclose(filled.mean(axis=0), pca.mean_, atol=1e-2 * X.std())


def test_exact_low_rank_is_completed_exactly():
    X = cloud(200, 20, [5, 3, 2]) * 1e9 + 1e12
    gappy, _ = hide(X, 0.25)
    np.testing.assert_allclose(PCA(3, missing="impute").fit(gappy).impute(gappy), X, atol=3e6)


def test_new_rows_get_their_conditional_mean():
    X = cloud(300, 6, [5, 3, 1, 0.9, 0.8, 0.7]) + 2
    pca = PCA(2, missing="impute").fit(X)
    row, gaps, covariance = X[0].copy(), np.array([1, 0, 0, 1, 0, 0], bool), pca.get_covariance()
    slope = np.linalg.solve(covariance[~gaps][:, ~gaps], (row - pca.mean_)[~gaps])
    row[gaps] = pca.mean_[gaps] + covariance[gaps][:, ~gaps] @ slope
    gappy = np.where(gaps, np.nan, row)[None]
    np.testing.assert_allclose(pca.impute(gappy)[0], row)
    np.testing.assert_allclose(pca.transform(gappy), pca.transform(row[None]))
    np.testing.assert_allclose(pca.impute(np.full((1, 6), np.nan))[0], pca.mean_)


def test_a_constant_column_with_gaps_stays_constant():
    gappy, _ = hide(np.c_[cloud(100, 6, [3, 2, 1, 0.5]), np.full(100, 0.1)], 0.1)
    assert not PCA(2, scale=True, missing="impute").fit(gappy).components_[:, -1].any()


def test_an_empty_column_and_an_infinite_value_are_refused():
    with pytest.raises(InputError, match="Column 1 has no value"):
        PCA(missing="impute").fit([[1, np.nan], [2, np.nan], [4, np.nan]])
    with pytest.raises(InputError, match="infinity at row 2, column 0"):
        PCA(missing="impute").fit([[1, np.nan], [2, 1], [np.inf, 3]])


def test_ozone_agrees_with_missmda(shared_data):
    ozone = pd.read_csv(shared_data / "real" / "ozoneNA.csv", sep=";", index_col=0)
    filled = PCA(2, scale=True, missing="impute").fit(ozone).impute(ozone)
    assert filled[0, 3] == pytest.approx(20.47, abs=0.01)


def noisy(n, p, rank, noise, seed=0):
    random = np.random.default_rng(seed)
    signal = random.normal(size=(n, rank)) @ random.normal(size=(rank, p))
    return signal + noise * random.normal(size=(n, p)) + 5


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("k", [3, None, 0.8])
@pytest.mark.parametrize(("shape", "share"), [((2000, 20), 0.5), ((80, 600), 0.3)])
def test_gaps_do_not_change_the_variances(shape, share, k, scale):
    X = noisy(*shape, 3, 1.5)
    centred = (X - X.mean(axis=0)) / (X.std(axis=0, ddof=1) if scale else 1)
    truth = np.linalg.svd(centred, compute_uv=False) ** 2 / (len(X) - 1)
    pca = PCA(k, scale=scale, missing="impute").fit(hide(X, share)[0])
    np.testing.assert_allclose(pca.explained_variance_[:3], truth[:3], rtol=0.06)
    shares = pca.explained_variance_ratio_
    assert shares[:3].sum() == pytest.approx(truth[:3].sum() / truth.sum(), abs=0.02)
    assert k == 3 or shares.sum() >= (k or 1) - 1e-9


def test_one_column_with_gaps_gets_its_maximum_likelihood_variance():
    """Anderson's closed form for two columns, where the larger values of x hide y."""
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    y, known = 0.8 * x + 0.6 * noise, x < 0.5
    slope, intercept = np.polyfit(x[known], y[known], 1)
    variance = slope**2 * x.var() + (y - slope * x)[known].var()
    pca = PCA(missing="impute").fit(np.c_[x, np.where(known, y, np.nan)])
    assert pca.get_covariance()[1, 1] == pytest.approx(variance, rel=0.02)
    assert pca.mean_[1] == pytest.approx(intercept + slope * x.mean(), abs=0.01)


@pytest.mark.parametrize("shape", [(300, 8), (20, 90)])
def test_weights_count_rows(shape):
    gappy, _ = hide(noisy(*shape, 2, 0.5), 0.1)
    weights = np.random.default_rng(0).integers(0, 3, len(gappy))
    weighted = PCA(2, missing="impute").fit(gappy, sample_weight=weights)
    repeated = PCA(2, missing="impute").fit(np.repeat(gappy, weights, axis=0))
    np.testing.assert_allclose(weighted.explained_variance_, repeated.explained_variance_, 5e-3)


@pytest.mark.parametrize("shape", [(200, 6), (12, 40)])
@pytest.mark.parametrize(("unit", "dtype"), [(1e-150, "f8"), (1e150, "f8"), (1, "f4")])
def test_units_and_float32(shape, unit, dtype):
    gappy, _ = hide(noisy(*shape, 2, 0.5), 0.1)
    plain = PCA(2, missing="impute").fit(gappy)
    pca = PCA(2, missing="impute").fit(given := (gappy * unit).astype(dtype))
    assert pca.components_.dtype == pca.impute(given).dtype == dtype
    np.testing.assert_allclose(pca.model_.deviations / unit, plain.model_.deviations, rtol=1e-4)


@pytest.mark.parametrize(
    ("rows", "variance"),
    [
        ([[1], [np.nan], [3], [5]], 4),
        ([[1, 2], [1, np.nan], [np.nan, 2]], 0),
        ([[1, np.nan, 7], [3, 2, 7]], 2),
    ],
    ids=["one column", "constant", "two rows"],
)
def test_the_smallest_tables(rows, variance):
    pca = PCA(1, missing="impute").fit(rows)
    assert pca.explained_variance_[0] == pytest.approx(variance, rel=0.15)


@pytest.mark.parametrize("shape", [(150, 6), (30, 50)])
def test_each_fold_learns_from_its_own_rows(shape):
    gappy, _ = hide(noisy(*shape, 2, 0.5), 0.05)
    rows, settings = np.arange(len(gappy)), Settings(3, scale=True, missing="impute")
    splits = [(rows[rows % 3 != fold], rows[rows % 3 == fold]) for fold in range(3)]
    models = fold_models(resident(gappy), splits, settings)
    for (train, _), model in zip(splits, models, strict=True):
        alone = fit_with_gaps(resident(gappy[train]), settings)[0]
        np.testing.assert_allclose(model.deviations, alone.deviations, rtol=1e-9)
        np.testing.assert_allclose(model.gap_axes, alone.gap_axes, atol=1e-8)
    gappy[1:, 0], gappy[0, 0] = np.nan, 1.0  # the first fold has no value in this column
    assert not next(fold_models(resident(gappy), splits, settings)).components[:, 0].any()


def test_one_gap_costs_one_pass_and_few_decompositions(monkeypatch):
    X, rows_read, fits = noisy(6000, 30, 4, 1.0), [], []
    truth, X[77, 3] = np.linalg.eigvalsh(np.cov(X.T))[::-1], np.nan
    moments, decompose = DenseSource.moments, imputation.decompose
    monkeypatch.setattr(
        DenseSource, "moments", lambda s, full: rows_read.append(s.n_rows) or moments(s, full)
    )
    monkeypatch.setattr(imputation, "decompose", lambda *a: fits.append(1) or decompose(*a))
    model = fit_with_gaps(resident(X), Settings())[0]
    np.testing.assert_allclose(model.variances, truth, rtol=1e-3)
    assert sum(rows_read) < len(X) + 5 and len(fits) <= 3


def test_parts_filled_by_a_model_keep_their_variances():
    X = noisy(3000, 10, 2, 1.5)
    gappy, _ = hide(X, 0.4)
    model = fit_with_gaps(resident(gappy[:1000]), Settings())[0]
    first, second = (filled_moments(model, resident(part)) for part in np.split(gappy, 2))
    np.testing.assert_allclose(first.merge(second).squares / 3000, X.var(axis=0), rtol=0.08)


@pytest.mark.parametrize("shape", [(1000, 12), (60, 300)])
def test_an_uncentred_fit_keeps_its_singular_values(shape):
    X = noisy(*shape, 2, 1.0)
    pca = PCA(3, center=False, missing="impute").fit(hide(X, 0.3)[0])
    truth = np.linalg.svd(X, compute_uv=False)[:3]
    np.testing.assert_allclose(pca.singular_values_, truth, rtol=0.03)
    assert not pca.mean_.any()


def test_categories_keep_their_weight_beside_gaps():
    X = np.c_[noisy(900, 4, 1, 0.7), np.eye(3)[np.arange(900) % 3]]
    settings = Settings(scale=True, indicator_weights=np.r_[np.zeros(4), np.ones(3)])
    X[:, :4] = hide(X[:, :4], 0.3)[0]
    # Each number has the variance 1, and a variable of three levels has 2.
    assert fit_with_gaps(resident(X), settings)[0].variances.sum() == pytest.approx(6)
