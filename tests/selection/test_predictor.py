import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import load, save
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.metrics import balanced_accuracy_score, f1_score, r2_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from eigenlens import InputError
from eigenlens.selection.predictor import load_predictor, train_predictor
from eigenlens.selection.validation import Validation

X, CODES = make_classification(1600, 6, n_informative=4, n_classes=3, random_state=0)
NAMES = np.array(["10", "2", "=pear"], object)[CODES]
MEASURED = 100 * X[:, 0] + 30 * CODES
NEW = X[1000:]


def trained(classifier, labels, n=300, **options):
    return train_predictor(X[:n], labels[:n], Validation(classifier, **options), None, print)


def reloaded(predictor, damage=lambda record, arrays: None):
    record, arrays = predictor.state()
    record, arrays = json.loads(json.dumps(record)), load(save(arrays))
    damage(record, arrays)
    return load_predictor(record, arrays, X.shape[1])


@pytest.mark.parametrize(
    ("classifier", "labels", "n", "reference"),
    [
        ("knn", NAMES, 300, KNeighborsClassifier()),
        ("linear", NAMES, 300, LinearDiscriminantAnalysis(solver="lsqr")),
        ("svm", NAMES, 300, SVC(C=200)),
        ("svm", CODES, 1000, SVC(C=200)),
        ("svm", CODES > 0, 300, SVC(C=200)),
    ],
)
def test_a_saved_classifier_answers_as_scikit_learn(classifier, labels, n, reference):
    first = trained(classifier, labels, n)
    again, answers = reloaded(first), reference.fit(X[:n], labels[:n]).predict(NEW)
    for predictor in (first, again, pickle.loads(pickle.dumps(first))):
        assert predictor.predict(NEW).tolist() == answers.tolist()
    assert again.predict(NEW[:1]).tolist() == answers[:1].tolist()
    assert again.predict(NEW[:0]).shape == (0,)
    chances = again.probabilities(NEW)
    np.testing.assert_array_equal(chances, first.probabilities(NEW))
    np.testing.assert_array_equal(again.classes[chances.argmax(axis=1)], answers)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    right = np.mean(answers == labels[1000:])
    assert again.score(labels[1000:], answers) == ("accuracy", right)
    if classifier == "svm":
        assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.1)
    elif classifier == "knn":
        np.testing.assert_allclose(chances, reference.predict_proba(NEW))
    else:
        np.testing.assert_allclose(chances, reference.predict_proba(NEW), atol=1e-6)


@pytest.mark.parametrize(
    ("classifier", "reference"),
    [
        ("knn", KNeighborsRegressor()),
        ("linear", LinearRegression()),
        ("svm", TransformedTargetRegressor(SVR(C=200), transformer=StandardScaler())),
    ],
)
def test_a_saved_regressor_answers_as_scikit_learn(classifier, reference):
    first = trained(classifier, MEASURED)
    answers = reloaded(first).predict(NEW)
    np.testing.assert_array_equal(answers, first.predict(NEW))
    wanted = reference.fit(X[:300], MEASURED[:300]).predict(NEW)
    np.testing.assert_allclose(answers, wanted, atol=2 if classifier == "svm" else 1e-9)
    assert first.score(MEASURED[1000:], answers)[1] == pytest.approx(
        r2_score(MEASURED[1000:], answers)
    )
    with pytest.raises(InputError, match="no classes"):
        first.probabilities(NEW)


def test_both_searches_of_a_fitted_knn_agree(monkeypatch):
    rows, answers = np.round(X), []  # full of ties
    for compiles in (False, True):
        monkeypatch.setattr(
            "eigenlens.selection.knn.worth_assembling", lambda _, on_any_cpu, c=compiles: c
        )
        predictor = train_predictor(rows[:1000], MEASURED[:1000], Validation("knn"), None, print)
        answers.append(predictor.predict(rows[1000:]))
    np.testing.assert_array_equal(*answers)


@pytest.mark.parametrize("classifier", ["knn", "svm", "linear"])
def test_far_rows_get_an_answer(classifier):
    predictor = trained(classifier, CODES)
    assert np.isfinite(predictor.probabilities(NEW[:3] * 1e100)).all()


def test_a_test_set_is_scored_by_the_chosen_metric():
    labels = np.where(X[:, 0] > 2, "fraud", "fine").astype(object)
    truth = labels[1000:].copy()
    truth[0] = None
    for metric, score in [
        (None, balanced_accuracy_score),
        ("f1", lambda *both: f1_score(*both, pos_label="fraud")),
    ]:
        predictor = reloaded(trained("linear", labels, 1000, metric=metric))
        answers = predictor.predict(NEW)
        assert predictor.score(truth, answers)[1] == pytest.approx(score(truth[1:], answers[1:]))


@pytest.mark.parametrize("classifier", ["knn", "svm", "linear"])
def test_damage_is_noticed(classifier):
    predictor = trained(classifier, CODES, 60)
    damages = [
        lambda record, _: record["classes"].pop(),
        lambda record, _: record.update(learner="os.system"),
        lambda record, _: record.update(classes=[1, 1, 2]),
    ]
    for name in predictor.state()[1]:
        damages += [
            lambda _, arrays, name=name: arrays.pop(name),
            lambda _, arrays, name=name: arrays.update({name: arrays[name] * np.nan}),
            lambda _, arrays, name=name: arrays.update({name: np.ravel(arrays[name])[:-1]}),
        ]
    for damage in damages:
        with pytest.raises((ValueError, KeyError, TypeError)):
            reloaded(predictor, damage)


def test_an_outside_estimator_predicts_but_is_not_saved():
    predictor, reference = trained(GaussianNB(), CODES), GaussianNB().fit(X[:300], CODES[:300])
    np.testing.assert_array_equal(predictor.probabilities(NEW), reference.predict_proba(NEW))
    with pytest.raises(InputError, match="pickle"):
        predictor.state()
