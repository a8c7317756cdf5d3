"""Reference values from scikit-learn 1.9.1 in float64."""

import tracemalloc

import numpy as np
import pytest

from eigenlens import PCA, predict, sweep


def test_ratios_and_fractions(mnist):
    pca = PCA().fit(mnist[0])
    expected = [0.09704664, 0.07095924, 0.06169089]
    np.testing.assert_allclose(pca.explained_variance_ratio_[:3], expected, atol=5e-9)
    assert np.count_nonzero(pca.explained_variance_) == 712
    assert pca.solver_ == "covariance"
    assert [PCA(f).fit(mnist[0]).n_components_ for f in (0.9, 0.95, 0.99)] == [87, 154, 331]


def test_the_scaled_map(mnist):
    pca = PCA(2, scale=True).fit(mnist[0])
    np.testing.assert_allclose(pca.explained_variance_ratio_, [0.05646717, 0.04078272], atol=5e-9)
    np.testing.assert_allclose(pca.explained_variance_, [40.48696, 29.24121], atol=5e-6)
    scores = pca.transform(mnist[0][:1])[0] * (60000 / 59999) ** 0.5
    np.testing.assert_allclose(scores, [-0.92215881, -4.81479035], atol=5e-8)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f8"])
def test_restoration_and_memory(mnist, dtype):
    X = mnist[0][:42000].astype(dtype)
    PCA(2).fit(X)  # so that no compiler is counted
    tracemalloc.start()
    pca = PCA(100).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6
    np.testing.assert_allclose(pca.cumulative_variance_ratio_[[69, 99]], [0.87445309, 0.91490521])
    pca = pca.truncate(70)
    error = np.square(pca.inverse_transform(pca.transform(X)) - X).mean()
    assert error == pytest.approx(550.37898, abs=1e-5)


@pytest.mark.parametrize(
    ("classifier", "folds", "accuracy", "tolerance"),
    [
        ("knn", [0.97190476, 0.96880952, 0.97488095, 0.96797619, 0.97130952], 0.9715, 1e-8),
        ("svm", [0.98380952, 0.98380952, 0.98321429, 0.98047619, 0.98154762], 0.9841, 5e-4),
    ],
)
def test_classifiers_at_70(mnist, classifier, folds, accuracy, tolerance):
    X, y = mnist[0][:42000], mnist[1][:42000]
    np.testing.assert_allclose(sweep(X, y, [70], classifier).scores[0], folds, atol=tolerance)
    correct = predict(X, y, mnist[2], 70, classifier) == mnist[3]
    assert correct.mean() == pytest.approx(accuracy, abs=tolerance)
