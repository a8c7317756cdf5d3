"""transform and restore, rules for k, imputation and interpretation."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import eigenlens
from benchmarks import data
from benchmarks.fitting import PEERS, digits
from benchmarks.harness import Case, optional
from eigenlens.core.rules import RULE_TITLES


def method_case(make, k, method):
    """The error is in the result's length, which no sign or rotation within the axes changes."""
    X = make()
    classes = {"ours": eigenlens.PCA, **{name: PCA for name, PCA in PEERS.items() if PCA}}
    if method == "fit_transform":
        calls = {name: (lambda PCA=PCA: PCA(k).fit_transform(X)) for name, PCA in classes.items()}
    else:
        fitted = {name: PCA(k).fit(X) for name, PCA in classes.items()}
        given = {n: X if method == "transform" else pca.transform(X) for n, pca in fitted.items()}
        calls = {name: partial(getattr(pca, method), given[name]) for name, pca in fitted.items()}
    exact = PEERS["scikit-learn"](k, svd_solver="arpack" if min(X.shape) > 1000 else "full")
    expected = exact.fit(X[:].astype(float)).transform(X[:100].astype(float))
    if method == "inverse_transform":
        expected = exact.inverse_transform(expected)
    return Case(
        calls.pop("ours"),
        calls,
        lambda found: abs(np.linalg.norm(found[:100]) / np.linalg.norm(expected) - 1),
        1e-4 if X.dtype == np.float32 else 1e-8,
    )


def rule_case(rule, p=784):
    random = np.random.default_rng(data.SEED)
    X = random.normal(size=(8000, 12)) @ random.normal(size=(12, p)) + random.normal(size=(8000, p))
    return Case(
        lambda: eigenlens.PCA(rule).fit(X),
        {
            name: PCA and (lambda PCA=PCA: PCA(rule).fit(X))
            for name, PCA in PEERS.items()
            if p < 784
        },
        lambda pca: abs(pca.n_components_ - 12),
        note="error: distance from the planted rank",
    )


def imputation_case(n, p):
    X = data.table(n, p)
    hidden = np.random.default_rng(data.SEED).random(X.shape) < 0.1
    gappy = np.where(hidden, np.nan, X)
    by_means = np.linalg.norm((np.nanmean(gappy, axis=0) - X)[hidden])
    peers = {"KNNImputer": KNNImputer, "IterativeImputer": p < 50 and IterativeImputer}
    return Case(
        lambda: eigenlens.PCA(5, missing="impute").fit(gappy).impute(gappy),
        {
            name: peer and (lambda peer=peer: peer().fit_transform(gappy))
            for name, peer in peers.items()
        },
        lambda filled: np.linalg.norm((filled - X)[hidden]) / by_means,
        0.9,
        note="error: as a share of mean filling's",
    )


def interpretation_case():
    frame, prince = pd.DataFrame(data.table(20_000, 60)).add_prefix("x"), optional("prince")
    truth = np.linalg.eigvalsh(np.corrcoef(frame.T))[-1]

    def ours():
        pca = eigenlens.PCA(5, scale=True).fit(frame)
        pca.row_cos2(frame), pca.row_contributions(frame), pca.variable_contributions()
        return pca.variable_correlations()

    def theirs():
        pca = prince.PCA(n_components=5).fit(frame)
        pca.row_cosine_similarities(frame), pca.row_contributions_, pca.column_contributions_
        return pca.column_correlations

    def error(correlations):
        return abs(np.square(correlations.to_numpy()[:, 0]).sum() / truth - 1)

    return Case(ours, {"prince": prince and theirs}, error, 1e-9)


def cases():
    table = partial(partial, data.table)
    for method in ("transform", "fit_transform", "inverse_transform"):
        for name, make, k in [
            ("150 x 4, k=2", table(150, 4), 2),
            ("MNIST 30,000 x 784 uint8, k=70", lambda: digits("u1")[:30_000], 70),
            ("30,011 x 503, k=40", table(30_011, 503), 40),
            ("1,000,000 x 20 float32, k=5", table(1_000_000, 20, dtype="f4"), 5),
            ("300 x 20,000, k=20", table(300, 20_000), 20),
        ]:
            yield f"{method}, {name}", partial(method_case, make, k, method)
    for rule in RULE_TITLES:
        yield f'fit with "{rule}", 8,000 x 784', partial(rule_case, rule)
    # scikit-learn takes minutes over this rule at 784 columns.
    yield 'fit with "mle", 8,000 x 256', partial(rule_case, "mle", 256)
    yield "impute 10% of 300 x 12", partial(imputation_case, 300, 12)
    yield "impute 10% of 5,000 x 100", partial(imputation_case, 5000, 100)
    yield "fit, cos² and contributions, 20,000 x 60", interpretation_case
