import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine, make_regression
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from eigenlens import InputError, Sweep, predict, sweep
from eigenlens.selection import trials
from eigenlens.selection.search import narrow
from eigenlens.selection.splits import make_splits
from eigenlens.selection.task import Task

X, y = load_wine(return_X_y=True)
GROUPS = np.arange(len(X)) % 12


def expected(estimator, ks, X=X, y=y, first=(), **options):
    pipelines = (make_pipeline(*first, PCA(k, svd_solver="full"), estimator) for k in ks)
    return [cross_val_score(pipeline, X, y, **options) for pipeline in pipelines]


@given(st.lists(st.integers(6, 30), min_size=2, max_size=6), st.integers(2, 6), st.integers(0, 99))
def test_a_fold_count_gives_scikit_learns_folds(sizes, count, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    for target, splitter in ((labels, StratifiedKFold), (labels + 0.5, KFold)):
        ours = make_splits(count, Task.of(target, splitter is KFold), None)
        for found, theirs in zip(ours, splitter(count).split(target, target), strict=True):
            np.testing.assert_array_equal(np.concatenate(found), np.concatenate(theirs))


@pytest.mark.parametrize(
    ("classifier", "options"),
    [
        (GaussianNB(), {}),
        (GaussianNB(), {"scoring": "neg_log_loss"}),
        (GaussianNB(), {"cv": GroupKFold(3), "groups": GROUPS}),
        (KNeighborsClassifier(), {"scoring": "f1_macro"}),
        (KNeighborsClassifier(), {"scoring": "balanced_accuracy"}),
        (KNeighborsClassifier(), {"scoring": "neg_mean_absolute_error"}),
        (KNeighborsClassifier(), {"scoring": "roc_auc_ovr"}),
        (KNeighborsClassifier(), {"cv": ShuffleSplit(3, test_size=0.3, random_state=0)}),
        (GaussianNB(), {"scoring": lambda fitted, Z, truth: fitted.predict_proba(Z).max()}),
    ],
)
def test_any_classifier_scoring_and_folds(classifier, options):
    result = sweep(X, y, [1, 4], classifier, **options)
    np.testing.assert_allclose(result.scores, expected(classifier, [1, 4], **options), atol=1e-8)


def test_work_is_spread_over_processes(monkeypatch):
    monkeypatch.setattr("eigenlens.selection.estimators._PROCESSES_PAY_AFTER", 0)
    result = sweep(X, y, range(1, 14), GaussianNB())
    np.testing.assert_allclose(result.scores, expected(GaussianNB(), range(1, 14)))


def test_a_fold_count_keeps_groups_together():
    folds = expected(GaussianNB(), [3], cv=StratifiedGroupKFold(4), groups=GROUPS)
    np.testing.assert_allclose(sweep(X, y, [3], GaussianNB(), 4, groups=GROUPS).scores, folds)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_a_regressor_on_wide_sparse_data(scoring):
    wide, target = make_regression(60, 200, random_state=0)
    result = sweep(scipy.sparse.csr_array(wide), target, [2, 20], Ridge(), scoring=scoring)
    np.testing.assert_allclose(
        result.scores, expected(Ridge(), [2, 20], wide, target, scoring=scoring)
    )


def test_scaling_and_the_confusion_matrix():
    result, knn = sweep(X, y, scale=True), KNeighborsClassifier()
    np.testing.assert_allclose(result.scores, expected(knn, result.ks, first=[StandardScaler()]))
    guesses = cross_val_predict(make_pipeline(StandardScaler(), PCA(result.chosen_k), knn), X, y)
    np.testing.assert_array_equal(result.confusion.counts.ravel(), np.bincount(3 * y + guesses))
    np.testing.assert_array_equal(result.predictions, guesses)
    assert result.beats_baseline and result.baseline == pytest.approx(71 / 178, abs=1e-3)


def test_leave_one_out_gives_the_pooled_r2_and_rmse():
    rows, target = X[::4, 1:], X[::4, 0]
    result = sweep(rows, target, [3], cv=LeaveOneOut())
    pipeline = make_pipeline(PCA(3), KNeighborsRegressor())
    guesses = cross_val_predict(pipeline, rows, target, cv=LeaveOneOut())
    np.testing.assert_allclose(result.predictions, guesses)
    assert result.mean[0] == pytest.approx(r2_score(target, guesses))
    assert result.rmse[0] == pytest.approx(np.sqrt(np.mean((guesses - target) ** 2)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_an_answer_that_is_no_class_stays_one(scoring):
    rows, model = StandardScaler().fit_transform(X), RadiusNeighborsClassifier(1, outlier_label=-1)
    wanted = make_pipeline(PCA(5), model).fit(rows[::2], y[::2]).predict(rows[1::2])
    assert -1 in wanted
    np.testing.assert_array_equal(predict(rows[::2], y[::2], rows[1::2], 5, model), wanted)
    result = sweep(rows, y, [5], model, scoring=scoring)
    np.testing.assert_allclose(result.scores, expected(model, [5], rows, scoring=scoring))
    assert result.confusion.counts.sum() == sum(p is not None for p in result.predictions) < len(y)


@pytest.mark.parametrize("gaps", [False, True])
def test_no_fold_learns_from_its_test_rows(monkeypatch, gaps):
    seen, examine = [], trials._evaluate
    monkeypatch.setattr(trials, "_evaluate", lambda *a: seen.append(a[-1][0]) or examine(*a))
    data = np.where(gaps & (np.random.default_rng(0).random(X.shape) < 0.1), np.nan, X)
    train, test = next(StratifiedKFold(5).split(X, y))
    spoilt = data.copy()
    spoilt[test] *= 1000
    for rows in (data, spoilt):
        sweep(rows, y, [4], cv=[(train, test)], scale=True, missing="impute")
    np.testing.assert_array_equal(seen[0].train, seen[1].train)


@pytest.mark.parametrize("classifier", ["knn", "svm"])
@pytest.mark.parametrize("target", [y, X[:, 0]])
def test_the_unit_does_not_matter(classifier, target):
    plain = sweep(X, target, [3], classifier).scores
    for unit in (2.0**600, 2.0**-600):
        np.testing.assert_allclose(
            sweep(X * unit, target, [3], classifier).scores, plain, atol=0.01
        )


def test_the_one_standard_error_rule():
    scores = np.array([[0.5, 0.5], [0.8, 0.82], [0.8, 0.9], [0.9, 0.8], [0.7, 0.7]])
    result = Sweep(np.array([1, 2, 5, 7, 9]), scores, "KNN", "accuracy", 10)
    assert (result.best_k, result.chosen_k) == (5, 2)


@pytest.mark.parametrize("peak", [1, 7, 38, 100])
def test_the_search_narrows_to_the_exact_peak(peak):
    tried = set()

    def run(ks):
        tried.update(ks)
        ks = np.array(sorted(tried))
        return Sweep(ks, -np.abs(ks - peak)[:, None] + [-2.5, 2.5], "SVM", "accuracy", 10)

    result = narrow(run, 100)
    assert (result.best_k, result.chosen_k) == (peak, max(1, peak - 2))
    assert len(tried) <= 25


def test_progress_rises_to_one():
    shares = []
    sweep(X, y, classifier="svm", scale=True, progress=shares.append)
    assert shares == sorted(shares) and len(shares) > 20 and shares[-1] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"ks": range(1, 10**12)}, "too large: there are only 13 columns"),
        ({"ks": [0, 1]}, "from 1 up"),
        ({"y": np.r_[9, y[1:]]}, "Class 9 has only 1 row"),
        ({"y": np.r_[y[:-1], np.nan]}, "row 177"),
        ({"y": y[1:]}, "one value for each row"),
        ({"y": y * 0}, "Every label is 0"),
        ({"y": X[:, 0], "classifier": LogisticRegression()}, "continuous"),
        ({"classifier": "tree"}, "'knn', 'svm' or"),
        ({"classifier": SVC(class_weight={"2": 20.0})}, "key '2', which is no class"),
        ({"C": [1, 10]}, "C= is a setting of classifier='svm' alone"),
        ({"neighbors": [3, 0]}, "whole numbers from 1 up"),
        ({"neighbors": 170}, "needs 170 training rows"),
        ({"metric": "f1_marco"}, "Did you mean 'f1_macro'"),
        ({"metric": "f1"}, "does not suit this label"),
        ({"y": X[:, 0], "metric": "accuracy"}, "is for classes"),
        ({"classifier": "svm", "metric": "neg_log_loss"}, "needs probabilities"),
        ({"task": "cluster"}, "'classify' or 'regress'"),
        ({"X": np.r_[X[:-1], [[np.inf] * 13]]}, "row 177, column 0"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        sweep(**{"X": X, "y": y, **changes})
