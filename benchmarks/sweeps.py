"""Sweeps and predictions. The error is the largest difference in accuracy from scikit-learn.

A peer's whole loop would take hours, so it is given the first fold's scores for free and timed at
evenly spaced values of k; that time is scaled to all folds and all k.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits, load_wine, make_classification
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, optional

PEERS = {
    "knn": {
        "scikit-learn": KNeighborsClassifier,
        "intelex": optional("sklearnex.neighbors:KNeighborsClassifier"),
    },
    "svm": {
        "scikit-learn": partial(SVC, C=200),
        "intelex": (intel := optional("sklearnex.svm:SVC")) and partial(intel, C=200),
    },
}


def sweep_case(make, classifier, ks, sampled):
    X, y = make()
    train, test = next(StratifiedKFold(5).split(X, y))
    scores = PCA(max(ks), svd_solver="covariance_eigh").fit(X[train]).transform(X)
    timed = [ks[int((i + 0.5) * len(ks) / sampled)] for i in range(sampled)]
    expected = {}

    def loop(name, peer):
        for k in timed:
            fitted = peer().fit(scores[train, :k], y[train])
            expected[name, k] = (fitted.predict(scores[test, :k]) == y[test]).mean()

    def error(result):
        if not expected:
            loop("scikit-learn", PEERS[classifier]["scikit-learn"])
        return max(abs(result.scores[ks.index(k), 0] - expected["scikit-learn", k]) for k in timed)

    return Case(
        lambda: eigenlens.sweep(X, y, ks, classifier),
        {name: peer and partial(loop, name, peer) for name, peer in PEERS[classifier].items()},
        error,
        0.0 if classifier == "knn" else max(5e-4, 1.01 / len(test)),
        peer_factor=5 * len(ks) / sampled,
        note=f"peer timed at {sampled} of {len(ks)} k",
    )


def predict_case(classifier):
    (X, y), (test, truth) = (part[:42_000] for part in data.mnist()), data.mnist("t10k")
    published = {"knn": 0.9715, "svm": 0.9841}[classifier]
    return Case(
        lambda: eigenlens.predict(X, y, test, 70, classifier),
        {
            name: peer
            and (lambda peer=peer: make_pipeline(PCA(70), peer()).fit(X, y).predict(test))
            for name, peer in PEERS[classifier].items()
        },
        lambda labels: round(abs((labels == truth).mean() - published), 9),
        5e-4,
    )


def unmatched_case(ks):
    """No peer: at k=1 libsvm takes minutes over a single fold."""
    return Case(partial(eigenlens.sweep, *stand_in(), ks, "svm"))


def outside_case():
    (X, y), ks, estimator = stand_in(8000), [5, 10, 20, 30, 40, 60], LogisticRegression(max_iter=60)
    search = GridSearchCV(
        make_pipeline(PCA(), estimator), {"pca__n_components": ks}, refit=False, n_jobs=-1
    )
    return Case(
        lambda: eigenlens.sweep(X / 255, y, ks, estimator),
        {"GridSearchCV": lambda: search.fit(X / 255, y)},
    )


def linear_case(regresses):
    """The peer is a pipeline for each k, timed at four of them."""
    X, ks = data.table(30_000, 100), [13, 38, 63, 88]
    y = X[:, :10].sum(axis=1) + np.random.default_rng(data.SEED).normal(size=len(X))
    y = y if regresses else np.argsort(np.argsort(y)) * 10 // len(y)
    peer, expected = LinearRegression if regresses else LinearDiscriminantAnalysis, {}

    def loop(ks):
        for k in ks:
            expected[k] = cross_val_score(make_pipeline(PCA(k), peer()), X, y)

    return Case(
        lambda: eigenlens.sweep(X, y, range(1, 101), "linear"),
        {"scikit-learn": partial(loop, ks)},
        lambda result: max(np.abs(result.scores[k - 1] - expected[k]).max() for k in expected),
        1e-9,
        peer_factor=100 / len(ks),
        note=f"peer timed at {len(ks)} of 100 k",
    )


def neighbours_case():
    sweep = partial(eigenlens.sweep, *stand_in(20_000), range(1, 101))
    return Case(
        partial(sweep, neighbors=[1, 3, 5, 7, 9]),
        {"eigenlens with 5 neighbours alone": lambda: sweep(neighbors=5) and None},
    )


def loaded_case(classifier, n_rows):
    """Both sides are fitted beforehand. The error is the share of answers that differ."""
    (X, y), test = stand_in(20_000), data.mnist("t10k")[0][:n_rows]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "predictor.safetensors"
        eigenlens.save(
            eigenlens.analyze(X, y, k=70, ks=[70], classifier=classifier), path, predictor=True
        )
        loaded = eigenlens.load(path)
    peers = PEERS.get(classifier, {"scikit-learn": LinearDiscriminantAnalysis})
    fitted = {
        name: make_pipeline(PCA(70, svd_solver="covariance_eigh"), peer()).fit(X, y)
        for name, peer in peers.items()
        if peer
    }
    expected = fitted["scikit-learn"].predict(test)
    return Case(
        partial(loaded.predict, test),
        {name: partial(pipeline.predict, test) for name, pipeline in fitted.items()},
        lambda labels: np.mean(labels != expected),
        5e-4,
    )


def recall_case():
    return Case(partial(eigenlens.PCA("recall:0.9").fit, data.table(50_000, 384, dtype="f4")))


def stand_in(n=42_000):
    return tuple(part[:n] for part in data.mnist())


def synthetic(n, classes, separation):
    options = {"n_informative": 20, "n_clusters_per_class": 1, "random_state": data.SEED}
    return make_classification(
        n, 30, n_classes=classes, class_sep=separation, flip_y=0.05, **options
    )


def cases():
    small, wine = partial(load_digits, return_X_y=True), partial(load_wine, return_X_y=True)
    for name, *arguments in [
        ("KNN, MNIST 42,000, k=1..100", stand_in, "knn", range(1, 101), 10),
        (
            "KNN, 20,000 x 30 synthetic, k=1..30",
            partial(synthetic, 20_000, 4, 1),
            "knn",
            range(1, 31),
            6,
        ),
        (
            "KNN, 12,000 harder digits, k=1..100",
            partial(data.hard_digits, 12_000),
            "knn",
            range(1, 101),
            10,
        ),
        ("KNN, wine 178 x 13, k=1..13", wine, "knn", range(1, 14), 13),
        ("SVM, MNIST 42,000, k=25..77", stand_in, "svm", range(25, 78), 1),
        (
            "SVM, 12,000 harder digits, k=25..77",
            partial(data.hard_digits, 12_000),
            "svm",
            range(25, 78),
            2,
        ),
        (
            "SVM, 8,000 rows, 2 overlapping classes, k=5..20",
            partial(synthetic, 8000, 2, 0.3),
            "svm",
            range(5, 21),
            2,
        ),
        (
            "SVM, 5,000 rows, 50 classes, k=15..25",
            partial(synthetic, 5000, 50, 1.5),
            "svm",
            range(15, 26),
            2,
        ),
        ("SVM, digits 1,797 x 64, k=1..40", small, "svm", range(1, 41), 20),
        ("SVM, wine 178 x 13, k=1..13", wine, "svm", range(1, 14), 13),
    ]:
        yield name, partial(sweep_case, *arguments)
    for name, ks in (("k=1,11..91", range(1, 92, 10)), ("coarse to fine", None)):
        yield f"SVM, MNIST 42,000, {name}", partial(unmatched_case, ks)
    yield "LogisticRegression, MNIST 8,000, 6 values of k", outside_case
    for classifier in PEERS:
        yield (
            f"predict, {classifier.upper()}, MNIST 42,000, k=70",
            partial(predict_case, classifier),
        )
    for name, regresses in (("least squares", True), ("discriminant, 10 classes", False)):
        yield f"linear, {name}, 30,000 x 100, k=1..100", partial(linear_case, regresses)
    yield "KNN, five neighbour counts, MNIST 20,000, k=1..100", neighbours_case
    for classifier in ("knn", "svm", "linear"):
        for rows, n_rows in (("10,000 rows", 10_000), ("1 row", 1)):
            yield (
                f"loaded {classifier} predictor, MNIST 20,000, {rows}",
                partial(loaded_case, classifier, n_rows),
            )
    yield "recall:0.9, 50,000 x 384 float32", recall_case
