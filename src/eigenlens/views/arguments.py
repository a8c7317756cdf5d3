"""What users pass to the plots, checked and turned into `Findings` and plain values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from eigenlens.core.arguments import host_matrix, whole_number
from eigenlens.core.arrays import Data
from eigenlens.core.labels import as_column
from eigenlens.core.results import Sweep
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.pipeline.findings import Findings
from eigenlens.pipeline.fitted import Fitted
from eigenlens.screening.residuals import fill_gaps
from eigenlens.sources.inputs import is_dask
from eigenlens.sources.scoring import transform
from eigenlens.views import overview
from eigenlens.views.colours import Colouring, colour_by


class Estimator(Protocol):
    @property
    def fitted_(self) -> Fitted: ...


Plottable = Findings | Estimator


def findings_of(result: Plottable) -> Findings:
    """A Study as it is, and a PCA as findings on no rows."""
    if isinstance(result, Findings):
        return result
    fitted = getattr(result, "fitted_", None)
    if not isinstance(fitted, Fitted):
        raise InputError(
            f"Cannot plot this {type(result).__name__}. Pass a Study from eigenlens.analyze, "
            "or an eigenlens.PCA that has been fitted."
        )
    if not fitted.model.n_components:
        raise InputError("This PCA kept no component. Fit it with n_components of 1 or more.")
    schema = Schema(fitted.features, image_shape=fitted.schema.image_shape)
    return Findings(Table(schema, np.zeros((0, len(fitted.features)))), fitted, fitted.model)


def findings_on(result: Plottable, X: Data) -> Findings:
    """With the rows X, or else with a Study's own."""
    findings = findings_of(result)
    if X is None:
        if not findings.table.n_rows:
            raise InputError("This figure shows rows, and a PCA holds none. Pass the data as X.")
        return findings
    if is_dask(X):
        X = X.compute()
    elif hasattr(X, "__dlpack__") and hasattr(X, "device"):
        X = host_matrix(X)
    table = findings.fitted.prepare(X, fill=False)
    values, gaps = fill_gaps(replace(findings.model, missing="impute"), table.values)
    table = replace(table, values=values)
    return Findings(table, findings.fitted, findings.full_model, gaps=gaps)


def sweep_of(result: Findings | Sweep) -> Sweep:
    sweep = result.sweep if isinstance(result, Findings) else result
    if not isinstance(sweep, Sweep):
        raise InputError(
            "There is no sweep to plot. Pass the result of eigenlens.sweep, "
            "or a Study that was made with labels."
        )
    return sweep


def scores_of(findings: Findings, count: int) -> np.ndarray:
    """On at least so many components, without whitening."""
    if count <= findings.scored_model.n_components:
        return findings.scores
    model = replace(findings.full_model.truncated(count), whiten=False)
    return transform(model, findings.table.values)


def whole_numbers(values: int | Sequence[int], argument: str, low: int, high: int) -> list[int]:
    """One number, or several."""
    items = np.ravel(np.array(values, object)).tolist()
    if not items:
        raise InputError(f"{argument} is empty. Give whole numbers from {low} to {high}.")
    return [whole_number(item, argument, low, high) for item in items]


def component_pair(findings: Findings, components: Sequence[int]) -> tuple[int, int]:
    """Two component numbers, as positions."""
    count = findings.full_model.n_components
    if count < 2:
        raise InputError("This figure needs two components. Fit with n_components=2 or more.")
    numbers = whole_numbers(components, "components", 1, count)
    if len(numbers) != 2 or numbers[0] == numbers[1]:
        raise InputError(f"components is {components!r}. Give two that differ, such as (1, 2).")
    return numbers[0] - 1, numbers[1] - 1


def colouring(findings: Findings, labels: Data) -> Colouring | None:
    """By values, or by the name of the label, an annotation or a variable."""
    table = findings.table
    if labels is None:
        return overview.first_colouring(findings)
    if not isinstance(labels, str):
        title = str(getattr(labels, "name", None) or "")
        return colour_by(title, as_column(labels, "labels", table.n_rows))
    known = {**table.annotations, **overview.annotation_columns(findings)}
    if labels in known:
        return overview.colouring_of(findings, labels, known[labels])
    if labels in table.features:
        cells = np.arange(table.n_rows), np.array([table.features.index(labels)])
        return colour_by(labels, overview.measured_cells(findings, *cells)[:, 0], is_scale=True)
    choices = f"Choose from {', '.join(map(repr, known))}, name" if known else "Name"
    raise InputError(
        f"There is no column {labels!r}. {choices} a variable, or pass the values themselves."
    )


def row_names(findings: Findings, names: Data) -> np.ndarray | None:
    if names is None or names is True:
        return findings.table.row_names
    return None if names is False else as_column(names, "names", findings.table.n_rows).astype(str)


def image_shape(findings: Findings, stated: Sequence[int] | None) -> tuple[int, ...]:
    p = findings.full_model.n_features
    if stated is None:
        stated = findings.table.image_shape or (math.isqrt(p),) * 2
    shape = tuple(whole_numbers(stated, "image_shape", 1, p))
    if math.prod(shape) != p or len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
        raise InputError(
            f"The {p:,} columns do not make an image of shape {shape}. "
            "Pass image_shape=(height, width) or (height, width, 3)."
        )
    return shape[:2] if shape[2:] == (1,) else shape
