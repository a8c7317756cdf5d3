import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from eigenlens import predict, sweep
from eigenlens.selection import svm_pair
from eigenlens.selection.svm import Svm
from eigenlens.selection.svm_fitted import kernel_rows
from eigenlens.selection.svm_path import OneAgainstOne


def problem(n, classes, separation, seed, **options):
    return make_classification(
        n, 10, n_informative=8, n_redundant=0, n_classes=classes, n_clusters_per_class=1,
        class_sep=separation, random_state=seed, **options,
    )  # fmt: skip


def disagreement(X, y, ks, **settings):
    half = len(X) // 2
    svm = Svm(settings.get("C", 200), class_weights=settings.get("class_weight"))
    found = []
    for k, fitted in zip(ks, svm.path(X[:half], y[:half], ks), strict=True):
        found.append(fitted.vote(kernel_rows(X[half:, :k], fitted.factor)))
        exact = [fitted.predict(X[i : i + 15, :k]) for i in range(half, len(X), 15)]
        np.testing.assert_array_equal(found[-1], np.concatenate(exact))
    svc = SVC(**{"C": 200, **settings})
    expected = [svc.fit(X[:half, :k], y[:half]).predict(X[half:, :k]) for k in ks]
    return (np.array(found) != expected).mean()


@given(
    st.integers(2, 6),
    st.sampled_from([0.3, 1.0, 3.0]),
    st.sampled_from([0.01, 1.0, 200.0, 1e4]),
    st.sampled_from([None, "balanced"]),
    st.integers(0, 1000),
)
def test_small_random_problems_agree_with_libsvm(classes, separation, C, weights, seed):
    X, y = problem(500, classes, separation, seed)
    # With every multiplier at its bound and the classes weighing the same, the bias is not unique.
    assume(not (weights and C < 0.1))
    assert disagreement(X, y, [4, 5, 6, 10], C=C, class_weight=weights) <= 0.004


@pytest.mark.parametrize("case", ["fifty", "overlapping", "repeated", "unbalanced", "outlier"])
def test_hard_cases_agree_with_libsvm(case):
    X, y = {
        "fifty": lambda: problem(2000, 50, 2.0, 0),
        "overlapping": lambda: problem(2400, 2, 0.1, 0, flip_y=0.3),
        "unbalanced": lambda: problem(2000, 3, 1.0, 0, weights=[0.96, 0.03]),
    }.get(case, lambda: problem(1500, 3, 1.0, 0))()
    if case == "repeated":
        X[100:400] = X[400:700]  # with labels that often contradict each other
    if case == "outlier":
        X[:6] += 300
    assert disagreement(X, y, [2, 3, 9, 10]) <= 0.002


@pytest.mark.parametrize(
    ("n_rows", "C", "cramped"),
    [(900, 200.0, False), (900, 1e5, False), (900, 1.0, True)]
    + [(250, C, False) for C in (200.0, 1e5, 1.0)],
)
def test_every_training_row_meets_the_optimality_test(monkeypatch, n_rows, C, cramped):
    if cramped:
        monkeypatch.setattr(svm_pair, "_MOST_WORKING", 200)
        monkeypatch.setattr(svm_pair, "_CACHE_CELLS", 50_000)
    X, y = problem(n_rows, 2, 0.4, 1, flip_y=0.1)
    pairs = OneAgainstOne(y, np.full(2, C), 1e-3)
    for k in (8, 9):
        pairs.solve(kernel_rows(X[:, :k], np.sqrt(0.1 / np.log(2))))
        weights = pairs.against.sum(axis=1)
        gradient = 1 - 2 * y - rbf_kernel(X[:, :k], gamma=0.05) @ weights
        gap = gradient[weights < C * (1 - y)].max() - gradient[weights > -C * y].min()
        assert gap < 1.3e-3
        assert abs(weights.sum()) < 1e-9 * C


def test_a_stalled_solver_hands_over(monkeypatch):
    monkeypatch.setattr(svm_pair, "_MOST_ROUNDS", 1)
    assert disagreement(*problem(1200, 2, 0.5, 0), [5, 6]) == 0


@pytest.mark.parametrize("classifier", ["svm", SVC(C=3, gamma=0.002, class_weight={8: 4.0})])
def test_fold_scores_equal_the_pipeline(classifier):
    X, y = load_digits(return_X_y=True)
    result = sweep(X, y, [10, 11, 30], classifier)
    svc = SVC(C=200) if classifier == "svm" else classifier
    expected = [cross_val_score(make_pipeline(PCA(k), svc), X, y) for k in result.ks]
    assert result.classifier == "SVM"
    np.testing.assert_allclose(result.scores, expected, atol=5e-4)


def test_predict_returns_the_labels_as_given():
    X, y = load_digits(return_X_y=True)
    y = np.array(list("jihgfedcba"))[y]
    expected = make_pipeline(PCA(20), SVC(C=200)).fit(X[:1200], y[:1200]).predict(X[1200:])
    np.testing.assert_array_equal(predict(X[:1200], y[:1200], X[1200:], 20, "svm"), expected)


def test_a_list_of_costs_keeps_the_best():
    X, y = problem(200, 2, 0.8, 0, flip_y=0.3)
    costs = [1000, 0.5, 1e-3]
    each = [cross_val_score(make_pipeline(PCA(6), SVC(C=cost)), X, y) for cost in costs]
    result = sweep(X, y, [6], "svm", C=costs)
    assert result.settings == {"C": 0.5} and np.argmax(np.mean(each, axis=1)) == 1
    np.testing.assert_allclose(result.scores[0], each[1])
