from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from eigenlens import sweep
from eigenlens.fitting.nearest import product_search
from eigenlens.kernels import native
from eigenlens.selection.knn_search import leaf_search, plain_search


def pipeline_scores(X, y, ks, estimator, **options):
    pipelines = (make_pipeline(PCA(k, svd_solver="full"), estimator) for k in ks)
    return [cross_val_score(pipeline, X, y, **options) for pipeline in pipelines]


@given(
    st.integers(7, 300),
    st.integers(1, 20),
    st.integers(1, 7),
    st.sampled_from(["normal", "tied", "graded"]),
    st.integers(0, 1000),
)
def test_every_search_finds_the_nearest_rows(n, dims, count, kind, seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(n + 37, dims)) / 8
    if kind == "tied":
        points = np.round(points * 8) / 8
    if kind == "graded":  # differences far below float32's resolution
        points = points * 1e-9 + 0.5
    train, queries = points[:n], points[n:]
    ks = sorted({dims, *random.integers(1, dims + 1, 4).tolist()})
    distances = np.cumsum((queries[:, None] - train) ** 2, axis=2)[:, :, np.subtract(ks, 1)]
    expected = np.argsort(distances, axis=1, kind="stable")[:, :count].transpose(0, 2, 1)
    for search in (plain_search, leaf_search):
        np.testing.assert_array_equal(search(train, ks, count)(queries), expected)
    np.testing.assert_array_equal(product_search(train, count)(queries), expected[:, -1])


def test_the_search_loop_runs_on_a_processor_without_cached_code(monkeypatch):
    monkeypatch.setattr(native, "instruction_set", lambda: None)
    for cached in ("_load", "_function"):
        monkeypatch.setattr(native, cached, cache(getattr(native, cached).__wrapped__))
    train, queries = np.split(np.random.default_rng(0).normal(size=(340, 9)) / 8, [300])
    expected = np.argsort(((queries[:, None] - train) ** 2).sum(axis=2), axis=1)[:, :3]
    np.testing.assert_array_equal(leaf_search(train, [2, 9], 3)(queries)[:, 1], expected)


@pytest.mark.parametrize("n", [120, 2500])
@pytest.mark.parametrize("text", [False, True])
def test_fold_scores_equal_the_pipeline(n, text):
    X, y = make_classification(n, 30, n_informative=12, n_classes=4, random_state=0)
    y = np.array(["pear", "apple", "fig", "10"], object)[y] if text else y
    result, ks = sweep(X, y), [1, 2, 9, 30]
    assert result.ks.tolist() == list(range(1, 31))
    expected = pipeline_scores(X, y, ks, KNeighborsClassifier())
    np.testing.assert_allclose(result.scores[np.subtract(ks, 1)], expected, atol=1e-12)


def test_an_instance_keeps_its_settings():
    X, y = load_digits(return_X_y=True)
    for estimator, name in [
        (KNeighborsClassifier(8), "KNN"),
        (KNeighborsClassifier(weights="distance"), "KNeighborsClassifier"),
        (KNeighborsClassifier(p=1), "KNeighborsClassifier"),
    ]:
        result = sweep(X, y, [3, 12], estimator, cv=3)
        assert result.classifier == name
        np.testing.assert_allclose(result.scores, pipeline_scores(X, y, [3, 12], estimator, cv=3))


@pytest.mark.parametrize("whole", [False, True])
def test_a_continuous_label_is_regressed(whole):
    X, y = make_regression(150, 8, random_state=0)
    y = np.round(y).astype(int) if whole else y
    result = sweep(X, y, [2, 8])
    assert (result.metric, result.confusion) == ("R²", None)
    np.testing.assert_allclose(result.scores, pipeline_scores(X, y, [2, 8], KNeighborsRegressor()))


@pytest.mark.parametrize("regresses", [False, True])
def test_a_list_of_neighbour_counts_keeps_the_best(regresses):
    X, y = make_classification(300, 8, n_informative=5, n_classes=3, flip_y=0.3, random_state=0)
    y, kind = (X[:, 0] + 2.5 * y, KNeighborsRegressor) if regresses else (y, KNeighborsClassifier)
    counts = [4, 1, 22, 9]
    each = np.array([pipeline_scores(X, y, [2, 6], kind(count)) for count in counts])
    best = each.mean(axis=2).max(axis=1).argmax()
    result = sweep(X, y, [2, 6], neighbors=counts)
    assert best > 0 and result.settings == {"neighbors": counts[best]}
    np.testing.assert_allclose(result.scores, each[best])


def test_blas_alone_gives_the_same_scores(monkeypatch):
    X, y = make_classification(1500, 12, n_informative=6, n_classes=3, random_state=0)
    expected = sweep(X, y, [1, 5, 12]).scores
    monkeypatch.setenv("EIGENLENS_BLAS_ONLY", "1")
    monkeypatch.setattr("eigenlens.selection.knn._MOST_PLAIN_ROWS", 100)
    np.testing.assert_array_equal(sweep(X, y, [1, 5, 12]).scores, expected)
