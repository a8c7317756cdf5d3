"""Findings from a plain NumPy SVD, so that the views are tested apart from the solvers."""

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.results import Confusion, Findings, Sweep
from eigenlens.core.table import Table


def svd_model(X, scale=False, features=None):
    X = np.asarray(X, float)
    spread = X.std(axis=0, ddof=1)
    centred = (X - X.mean(axis=0)) / (np.where(spread > 0, spread, 1) if scale else 1)
    _, singular, axes = np.linalg.svd(np.linalg.qr(centred, mode="r"), full_matrices=False)
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    deviations = np.where(singular > 1e-10 * singular[0], singular, 0) / np.sqrt(len(X) - 1)
    return Model(
        X.mean(axis=0),
        spread,
        axes,
        deviations,
        0.0,
        len(X),
        len(X) - 1.0,
        "svd",
        scaled=scale,
        feature_names=features,
    )


def made_up_sweep(labels, most):
    ks = np.arange(1, most + 1)
    noise = np.random.default_rng(0).normal(0, 0.002, (most, 5))
    classes, counts = np.unique(labels, return_counts=True)
    mistakes = np.roll(np.diag(counts // 20), 1, axis=1)
    confusion = Confusion(classes, np.diag(counts - counts // 20) + mistakes)
    scores = 0.97 - 0.7 / ks[:, None] ** 1.5 + noise
    return Sweep(ks, scores, "KNN", "accuracy", len(labels), confusion=confusion)


def findings_of(X, k=2, scale=False, features=None, sweep=None, **table):
    features = tuple(features or (f"x{j + 1}" for j in range(X.shape[1])))
    dense = X.toarray() if hasattr(X, "toarray") else X
    model = svd_model(dense, scale)
    scores = (dense - model.mean) / model.scale @ model.components[: max(k, 10)].T
    return Findings(
        Table(X, features, **table),
        model,
        scores,
        k,
        f"Kept {k} components, as asked.",
        {"Broken stick": 1, "Minka": min(k + 1, model.n_components)},
        sweep,
    )
