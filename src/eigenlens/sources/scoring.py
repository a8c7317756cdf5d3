"""A fitted model applied to rows: their scores, and the rows that scores stand for."""

from __future__ import annotations

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of
from eigenlens.core.centring import NEAR_ZERO
from eigenlens.core.memory import require_memory
from eigenlens.core.model import Model
from eigenlens.kernels.products import add_by_blas, choose_product
from eigenlens.kernels.threads import parallel_map, shares, spans
from eigenlens.sources import resident
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import complete, has_gaps


def transform(model: Model, values: Matrix) -> Matrix:
    """The scores of a matrix (or a `Resident`) whose columns are in the model's order."""
    source = _source(model, values)
    matrix = model.components.T
    if model.rescales:
        matrix = matrix / model.scale[:, None]
    if model.whiten:
        matrix = matrix / np.where(model.deviations > 0, model.deviations, np.inf)
    is_float32 = source.is_float32 and model.components.dtype == np.float32
    dtype = np.float32 if is_float32 else np.float64
    require_memory(
        source.n_rows * model.n_components * (4 if is_float32 else 8),
        f"{source.n_rows:,} x {model.n_components:,} scores",
        "Keep fewer components, or transform the rows in batches.",
    )
    # A mean near 0 can come off after the product at no cost in precision, which saves a pass.
    near = (np.abs(model.mean) <= (4 if is_float32 else NEAR_ZERO) * model.column_deviations).all()
    zero = np.zeros(model.n_features)
    origin, offset = (zero, model.mean) if near else (model.mean, zero)
    if is_float32 and (model.rescales or model.whiten) and not np.abs(matrix).max(initial=0) < 1e30:
        scores = source.project(origin, offset, matrix.astype(np.float64))
        return namespace(scores).astype(scores, namespace(scores).float32)
    return source.project(origin, offset, matrix.astype(dtype, copy=False))


def restore_few(model: Model, scores: np.ndarray) -> np.ndarray | None:
    """`restore` for a few sound rows, where its preparations would cost most. Else None."""
    count, width = model.components.shape
    if scores.shape[1:] != (count,) or not 0 < scores.size * width < 500_000:
        return None
    matrix = _in_data_units(model)
    if scores.dtype != matrix.dtype or not np.vdot(scores, scores) < np.inf:
        return None
    restored: np.ndarray = scores.dot(matrix)
    restored += model.mean.astype(restored.dtype, copy=False)
    return restored


def _in_data_units(model: Model) -> np.ndarray:
    matrix = model.components * model.deviations[:, None] if model.whiten else model.components
    return matrix * model.scale if model.rescales else matrix


def restore(model: Model, scores: Matrix) -> Matrix:
    """Rows in the data's own units, from the scores of all the model's components."""
    xp = namespace(scores)
    is_float32 = scores.dtype == xp.float32 and model.components.dtype == np.float32
    matrix = _in_data_units(model)
    if xp is not np:
        rows = xp.astype(scores, xp.float64) @ to_device_of(scores, matrix.astype(np.float64))
        return xp.astype(
            rows + to_device_of(scores, model.mean), xp.float32 if is_float32 else xp.float64
        )
    dtype = np.dtype(np.float32 if is_float32 else np.float64)
    n_rows, width = len(scores), model.n_features
    require_memory(
        n_rows * width * dtype.itemsize,
        f"{n_rows:,} x {width:,} restored values",
        "Restore the rows in batches.",
    )
    restored = np.empty((n_rows, width), dtype)
    matrix, mean = matrix.astype(dtype, copy=False), model.mean.astype(dtype)
    add_product = choose_product(restored.size, width, dtype) if len(matrix) else add_by_blas
    depth = max(min(16 * len(matrix), 2048), 262144 // width)

    def fill(share: slice) -> None:
        for rows in spans(share.stop, depth, share.start):
            add_product(scores[rows].astype(dtype, copy=False), matrix, mean, restored[rows])

    parallel_map(fill, shares(n_rows, 250_000 // width + 1))
    return restored


def squared_distances(model: Model, values: Matrix) -> np.ndarray:
    """Each row's squared distance from the mean, in scaled units."""
    return _source(model, values).squared_norms(model.mean, 1 / model.scale)


def filled(model: Model, values: Matrix) -> Matrix:
    """`values` with each gap set to its expected value given the rest of its row."""
    return complete(model, values) if has_gaps(values) else values


def _source(model: Model, values: Matrix) -> Resident:
    source = values if isinstance(values, Resident) else resident(values, None, model.feature_names)
    if model.missing == "impute" and has_gaps(source.values):
        return type(source)(complete(model, source.values), None, source.place)
    return source
