import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from eigenlens import predict, sweep


def expected(X, y, ks, estimator):
    return [cross_val_score(make_pipeline(PCA(k, svd_solver="full"), estimator), X, y) for k in ks]


@pytest.mark.parametrize(
    ("load", "ks", "estimator"),
    [
        (load_wine, [1, 2, 7, 13], LinearDiscriminantAnalysis(solver="lsqr")),
        (load_digits, [1, 9, 10, 55], LinearDiscriminantAnalysis(solver="lsqr")),
        (load_diabetes, [1, 4, 10], LinearRegression()),
    ],
)
def test_every_k_equals_the_pipeline(load, ks, estimator):
    X, y = load(return_X_y=True)
    scores = expected(X, y, ks, estimator)
    np.testing.assert_allclose(sweep(X, y, None, "linear").scores[np.subtract(ks, 1)], scores)
    np.testing.assert_allclose(sweep(X, y, ks, "linear").scores, scores)
    pipeline = make_pipeline(PCA(ks[1], svd_solver="full"), estimator).fit(X[::2], y[::2])
    found = predict(X[::2], y[::2], X[1::2], ks[1], "linear")
    np.testing.assert_allclose(found, pipeline.predict(X[1::2]))


def test_more_components_than_the_rows_can_support():
    y = np.arange(40) % 4
    X = np.random.default_rng(0).normal(size=(40, 90)) + 0.4 * y[:, None]
    ks = [27, 28, 29, 31]  # within the classes, 32 training rows span 28 dimensions
    scores = expected(X, y, ks, LinearDiscriminantAnalysis())
    np.testing.assert_allclose(sweep(X, y, ks, "linear").scores, scores)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_null_components_change_nothing(dtype):
    X = np.random.default_rng(0).integers(0, 50, (200, 3))
    X = np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2], np.ones(200)]).astype(dtype)
    noise = np.random.default_rng(1).normal(0, 9, 200)
    for y in (X[:, 0] + noise, X[:, 0] + noise > 25):
        scores = sweep(X, y, None, "linear").scores
        np.testing.assert_allclose(scores[3:], scores[[2, 2, 2]])


def test_a_column_that_is_the_class_separates_it():
    y = np.arange(40) % 2
    assert sweep(3.0 * y[:, None], y, None, "linear").mean.tolist() == [1.0]
