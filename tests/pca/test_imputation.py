import numpy as np
import pandas as pd
import pytest
from reference import cloud
from sklearn.datasets import load_breast_cancer, load_digits

from eigenlens import PCA, InputError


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
