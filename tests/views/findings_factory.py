"""Findings from a plain NumPy SVD, so that the views are tested apart from the solvers."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import confusion_matrix

from eigenlens.core.model import Model
from eigenlens.core.results import Confusion, Sweep
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.pipeline.findings import Findings
from eigenlens.pipeline.fitted import Fitted

AWKWARD = (
    "</script><img src onerror=alert(1)>",
    "<b>$5 & $6</b>",
    "_under \"double\" 'single'",
    r"$\frac{a}{$ {{ 7*7 }}",
    "<!-- &amp; %{x}",
    "=cmd|' /c',1",
    "Ωμέγα Привет",
)
SPREADS = ("mean", "column_deviations", "deviations")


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
    """Every twentieth row is taken for the next class."""
    ks = np.arange(1, most + 1)
    scores = 0.97 - 0.7 / ks[:, None] ** 1.5 + np.random.default_rng(0).normal(0, 0.002, (most, 5))
    classes, codes = np.unique(labels, return_inverse=True)
    predicted = classes[(codes + (np.arange(len(labels)) % 20 == 0)) % len(classes)]
    confusion = Confusion(classes, confusion_matrix(labels, predicted))
    sweep = Sweep(ks, scores, "KNN", "accuracy", len(labels), confusion=confusion)
    return replace(
        sweep, baseline=0.1, beats_baseline=True, k=sweep.chosen_k, predictions=predicted
    )


def regression_findings():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(40, 5)) * [5, 3, 2, 1, 0.5]
    measured = np.where(np.arange(40) % 7, X[:, 0], np.nan)
    scores, rmse = np.array([[-2.0, -1], [0.3, 0.4], [np.nan, 0.4]]), np.array([9, 1.25, 2])
    sweep = Sweep(np.array([1, 2, 3]), scores, "linear", "R²", 40, 90, rmse=rmse, k=2)
    sweep = replace(sweep, baseline=-0.02, predictions=measured + rng.normal(size=40))
    return findings_of(X, labels=measured, label="y", sweep=sweep)


def findings_of(
    X, k=2, scale=False, features=None, sweep=None, label=None, image_shape=None, **table
):
    features = tuple(features or (f"x{j + 1}" for j in range(X.shape[1])))
    schema = Schema(features, label=label, image_shape=image_shape)
    model = svd_model(X.toarray() if hasattr(X, "toarray") else X, scale)
    return Findings(
        Table(schema, X, **table),
        Fitted(schema, (), model.truncated(k)),
        model,
        f"Kept {k} components, as asked.",
        {"Broken stick": 1, "Cross-validation": min(k + 1, model.n_components)},
        sweep,
    )


def digits_findings(k=20):
    X, y = load_digits(return_X_y=True)
    return findings_of(X.astype(np.uint8), k, sweep=made_up_sweep(y, 40), labels=y, label="digit")


def iris_findings():
    iris = load_iris()
    species = iris.target_names.astype(object)[iris.target]
    return findings_of(iris.data, features=iris.feature_names, labels=species, label="species")


def awkward_findings():
    """Every piece of a user's text is something that a page or a figure could misread."""
    rng = np.random.default_rng(1)
    labels = np.array(AWKWARD, object)[np.arange(70) % len(AWKWARD)]
    return findings_of(
        rng.normal(size=(70, len(AWKWARD))),
        features=AWKWARD,
        sweep=made_up_sweep(labels, 4),
        labels=labels,
        label=AWKWARD[1],
        row_names=labels,
        origin=f"private/{AWKWARD[4]}",
    )


def odd_findings():
    """Analyses at the edges of what the views are given, by name."""
    rng = np.random.default_rng(2)
    X = rng.normal(size=(40, 5)) * [5, 3, 2, 1, 0.5]
    wide = findings_of(sparse.random_array((60, 1500), density=0.05, format="csr", rng=rng), 3)
    colour = rng.integers(0, 256, (30, 48), np.uint8)
    return {
        "one column": findings_of(X[:, :1], 1),
        "two columns": findings_of(X[:, :2], 1),
        "two rows": findings_of(X[:2], 1),
        "all kept": findings_of(X, 5),
        "constant column": findings_of(np.c_[X, np.ones(40)], 6, scale=True),
        "all constant": findings_of(np.ones((20, 3)), 1),
        "huge units": in_units(findings_of(X), 1e200),
        "tiny units": in_units(findings_of(X), 1e-200),
        "regression": regression_findings(),
        "many classes": findings_of(np.tile(X, (5, 1)), labels=np.arange(200) // 2, label="id"),
        "sparse, partly computed": replace(wide, full_model=wide.full_model.truncated(12)),
        "colour images": findings_of(colour, 3, image_shape=(4, 4, 3)),
        "spectra": findings_of(rng.normal(size=(30, 25)), features=map(str, range(700, 750, 2))),
    }


def in_units(findings, unit):
    model = findings.full_model
    spreads = {name: getattr(model, name) * unit for name in SPREADS}
    table = replace(findings.table, values=findings.table.values * unit)
    model = replace(model, **spreads)
    fitted = replace(findings.fitted, model=model.truncated(findings.k))
    return replace(findings, table=table, fitted=fitted, full_model=model)
