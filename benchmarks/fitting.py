"""The first fit_transform in a new process, then a repeated fit on every shape.

The error is the worst relative one among the variances.
"""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse
import scipy.sparse.linalg
import sklearn.decomposition

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, FirstCall, optional

PEERS = {
    "scikit-learn": sklearn.decomposition.PCA,
    "intelex": optional("sklearnex.decomposition:PCA"),
}


def true_variances(X, k, weights=None):
    """By LAPACK on the explicitly centred float64 data's smaller Gram matrix."""
    if scipy.sparse.issparse(X):
        return sklearn.decomposition.PCA(k, svd_solver="arpack").fit(X).explained_variance_
    weights = np.ones(len(X)) if weights is None else weights
    centred = np.asarray(X, np.float64)
    centred = (centred - weights @ centred / weights.sum()) * np.sqrt(weights)[:, None]
    square = centred.T @ centred if len(X) > X.shape[1] else centred @ centred.T
    return np.linalg.eigvalsh(square)[::-1][: min(k or len(X), len(X) - 1)] / (weights.sum() - 1)


def variance_error(truth):
    truth = truth[truth > 1e-4 * truth[0]]
    return lambda pca: np.abs(np.asarray(pca.explained_variance_)[: len(truth)] / truth - 1).max()


def fit_case(make, k, frame=None, limit=False):
    X = make()
    given = frame(X) if frame else X
    # intelex hands sparse input to scikit-learn, and takes many minutes over all of a wide table.
    alone = scipy.sparse.issparse(X) or (k is None and X.shape[1] > X.shape[0])
    peers = {"scikit-learn": PEERS["scikit-learn"]} if alone else PEERS
    return Case(
        lambda: eigenlens.PCA(k).fit(given),
        {name: PCA and (lambda PCA=PCA: PCA(k).fit(given)) for name, PCA in peers.items()},
        variance_error(true_variances(X, k)),
        1e-4 if X.dtype == np.float32 else 1e-9,
        limit=(lambda: X.T @ X if len(X) > X.shape[1] else X @ X.T) if limit else None,
    )


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def first_call_case(make, k):
    """The error is in the variances of the scores."""
    X, path = make(), Path(scratch().name, "X.npy")
    np.save(path, X)
    truth = true_variances(X, None)

    def call(module):
        return FirstCall(["-m", "benchmarks.first_call", module, path, k])

    modules = {"scikit-learn": "sklearn.decomposition", "intelex": "sklearnex.decomposition"}
    return Case(
        call("eigenlens"),
        {name: PEERS[name] and call(module) for name, module in modules.items()},
        lambda variances: np.abs(variances / truth[: len(variances)] - 1).max(),
        1e-4 if X.dtype == np.float32 else 1e-9,
    )


def standardised(X):
    return (X - X.mean(axis=0)) / np.where(X.any(axis=0), X.std(axis=0), 1)


def digits(dtype):
    return data.mnist()[0].astype(dtype)


def weighted():
    X, weights = data.table(40_000, 200), np.random.default_rng(data.SEED).integers(1, 4, 40_000)
    return Case(
        lambda: eigenlens.PCA(20).fit(X, sample_weight=weights),
        {n: P and (lambda P=P: P(20).fit(np.repeat(X, weights, axis=0))) for n, P in PEERS.items()},
        variance_error(true_variances(X, 20, weights)),
        1e-9,
        note="peers repeat the rows",
    )


def batches(make, peers):
    X = make()

    def feed(PCA):
        pca = PCA(n_components=70)
        for start in range(0, len(X), 1000):
            pca.partial_fit(X[start : start + 1000])
        assert len(pca.components_) == 70
        return pca

    found = {name: optional(path) for name, path in peers.items()}
    return Case(
        partial(feed, eigenlens.PCA),
        {name: PCA and partial(feed, PCA) for name, PCA in found.items()},
        variance_error(true_variances(X, 70)),
        1e-9,
    )


def against_faiss():
    X, faiss = data.table(100_000, 384, dtype="f4"), optional("faiss")

    def train():
        matrix = faiss.PCAMatrix(384, 64)
        matrix.max_points_per_d = len(X)
        matrix.train(X)

    case = fit_case(lambda: X, 64, limit=True)
    case.peers["faiss"] = faiss and train
    return case


def cases():
    table = partial(partial, data.table)
    for name, make, k in [
        ("150 x 4, k=2", table(150, 4), 2),
        ("2,000 x 60, k=10", table(2000, 60), 10),
        ("5,000 x 300, k=20", table(5000, 300), 20),
        ("30,000 x 100, k=10", table(30_000, 100), 10),
        ("MNIST 60,000 x 784 uint8, k=70", partial(digits, "u1"), 70),
        ("MNIST / 255 float32, 95%", lambda: digits("f4") / 255, 0.95),
        ("MNIST standardised float32, k=70", lambda: standardised(digits("f4")), 70),
        ("50,000 x 700, k=60", table(50_000, 700), 60),
        ("100,000 x 768 float32, k=128", table(100_000, 768, dtype="f4"), 128),
        ("400 x 24,000, k=20", table(400, 24_000), 20),
    ]:
        yield f"first fit_transform, {name}", partial(first_call_case, make, k)
    for dtype in ("uint8", "int64", "float64"):
        yield f"MNIST 60,000 x 784 {dtype}, k=70", partial(fit_case, partial(digits, dtype), 70)
    yield "MNIST 60,000 x 784 uint8, all", partial(fit_case, partial(digits, "u1"), None)
    for name, make, k, limit in [
        ("MNIST / 255 float32, k=154", lambda: digits("f4") / 255, 154, False),
        ("MNIST / 127.5 - 1 float32, k=154", lambda: digits("f4") / 127.5 - 1, 154, False),
        ("150 x 4, k=2", table(150, 4), 2, False),
        ("1,797 x 64, k=10", table(1797, 64), 10, False),
        ("60,000 x 784, k=70", table(60_000, 784), 70, True),
        ("60,000 x 784, k=10", table(60_000, 784), 10, True),
        ("60,000 x 784, k=2", table(60_000, 784), 2, True),
        ("1,000,000 x 20, k=5", table(1_000_000, 20), 5, True),
        ("123,457 x 131 Fortran order, k=17", table(123_457, 131, order="F"), 17, True),
        ("500 x 20,000, k=20", table(500, 20_000), 20, True),
        ("500 x 20,000, all", table(500, 20_000), None, False),
        ("50,000 x 1,536 float32, k=128", table(50_000, 1536, dtype="f4"), 128, True),
        ("10,000 x 4,000, k=50", table(10_000, 4000), 50, False),
        ("10,000 x 4,000 pure noise, k=50", table(10_000, 4000, "flat"), 50, False),
        ("2,003 x 1,999, k=30", table(2003, 1999), 30, False),
        ("3,001 x 9,001, k=10", table(3001, 9001), 10, False),
        ("sparse 50,000 x 2,000 at 5%, k=50", partial(data.sparse, 50_000, 2000, 0.05), 50, False),
        (
            "sparse 50,000 x 30,000 at 1%, k=50",
            partial(data.sparse, 50_000, 30_000, 0.01),
            50,
            False,
        ),
        ("sparse 3,000 x 20,000 at 3%, k=20", partial(data.sparse, 3000, 20_000, 0.03), 20, False),
    ]:
        yield name, partial(fit_case, make, k, limit=limit)
    yield "100,000 x 384 float32, k=64", against_faiss
    for name, frame in (("pandas", pd.DataFrame), ("Polars", optional("polars:DataFrame"))):
        yield f"{name} frame 200,000 x 100, k=10", partial(fit_case, table(200_000, 100), 10, frame)
    yield "weights, 40,000 x 200, k=20", weighted
    own = {"scikit-learn": "sklearn.decomposition:IncrementalPCA"}
    intel = {"intelex": "sklearnex.preview.decomposition:IncrementalPCA"}
    yield "partial_fit, MNIST in 60 batches", partial(batches, partial(digits, "u1"), own)
    yield "partial_fit, the same as float64", partial(batches, partial(digits, "f8"), intel)
    yield "partial_fit, general 60,000 x 784", partial(batches, table(60_000, 784), intel)
