"""Whatever a caller passes as X, made a numeric matrix once, at the boundary."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from eigenlens.core.arrays import (
    Data,
    Matrix,
    has_float64,
    is_device_array,
    is_instance,
    is_sparse_tensor,
    namespace,
    on_host,
)
from eigenlens.core.names import distinct
from eigenlens.core.schema import match_columns
from eigenlens.errors import InputError
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.sources import is_sparse


def is_dask(data: Data) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


def is_pandas(data: Data) -> bool:
    return is_instance(data, "pandas", "DataFrame")


def is_anndata(data: Data) -> bool:
    return hasattr(type(data), "obs_names") and hasattr(type(data), "var_names")


def column_labels(data: Data) -> list[Hashable] | None:
    """A frame's column labels as they are, or None for anything else."""
    if is_anndata(data):
        return list(distinct(list(map(str, data.var_names))))  # gene symbols often repeat
    labels = getattr(data, "column_names", None) or getattr(data, "columns", None)
    if labels is None:
        return None
    return labels.tolist() if hasattr(labels, "tolist") else list(labels)


def column_names(data: Data) -> tuple[str, ...] | None:
    """None also for the 0, 1, 2, ... that pandas gives to columns with no name."""
    labels = column_labels(data)
    if labels is None or labels == list(range(len(labels))):
        return None
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"X has two columns named {twice!r}. Give each column its own name.")
    return names


def select_columns(frame: Data, names: Sequence[str]) -> Data:
    """The frame's columns of these names, in this order."""
    labels = column_labels(frame) or []
    found = match_columns(names, list(map(str, labels)))
    absent = [name for name in names if name not in found]
    if absent:
        more = f" and {len(absent) - 5:,} more" if len(absent) > 5 else ""
        raise InputError(
            "The feature names should match those that were passed during fit. "
            f"X lacks {', '.join(map(repr, absent[:5]))}{more}. Add or rename those columns."
        )
    if is_anndata(frame):
        return frame[:, [found[name] for name in names]]
    chosen = [labels[found[name]] for name in names]
    return frame[chosen] if is_pandas(frame) or is_dask(frame) else frame.select(chosen)


def as_matrix(data: Data) -> Matrix:
    """A 2-D real NumPy, SciPy sparse or Array API array, with NaN for each missing value."""
    if type(data) is np.ndarray or is_sparse(data):
        matrix = data
    elif is_anndata(data):
        if (cells := (data.to_memory() if data.isbacked else data).X) is None:
            raise InputError("This AnnData object has no X. Pass one of its layers.")
        return as_matrix(cells)
    elif column_labels(data) is not None:
        matrix = _frame_values(data)
    elif isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        matrix = np.ma.filled(data.astype("f4" if data.dtype == np.float32 else "f8"), np.nan)
    elif is_device_array(data):
        _check_shape(data)
        if namespace(data).isdtype(data.dtype, "complex floating"):
            raise InputError("Complex data not supported. Pass real numbers.")
        # Without float64 a device cannot meet the accuracy contract, so the host does the work.
        if is_sparse_tensor(data) or not has_float64(data):
            return on_host(data)
        return data.detach() if hasattr(data, "detach") else data
    else:
        try:
            matrix = np.asarray(data)
        except ValueError as error:
            raise InputError("X has rows of different lengths. Pass a full table.") from error
    _check_shape(matrix)
    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass real numbers.")
    if matrix.dtype.kind in "mMV":
        raise InputError(f"X holds {matrix.dtype} values. Convert them to numbers.")
    if matrix.dtype.kind in "OUST":
        return _parsed(matrix, range(matrix.shape[1]))
    if matrix.dtype.itemsize > 8 or not matrix.dtype.isnative:
        return matrix.astype(np.float32 if matrix.dtype.char == "f" else np.float64)
    return matrix


def as_weights(weights: Data, n_rows: int) -> np.ndarray | None:
    if weights is None:
        return None
    given = np.array(on_host(weights), np.float64)
    if given.ndim == 0:
        given = np.full(n_rows, given)
    if given.shape != (n_rows,):
        raise InputError(
            f"sample_weight has shape {given.shape}, but X has {n_rows:,} rows. "
            "Give one weight for each row."
        )
    valid = (given >= 0) & (given < np.inf)
    if not valid.all():
        row = np.argmin(valid)
        raise InputError(f"sample_weight[{row}] is {given[row]}. Use finite weights of 0 or more.")
    return given


def _check_shape(matrix: Matrix) -> None:
    shape = tuple(matrix.shape)
    if len(shape) != 2:
        raise InputError(
            f"Expected 2D array, got {len(shape)}D array of shape {shape} instead. Reshape your "
            "data to one row per sample: X.reshape(len(X), -1), or X.reshape(1, -1) for one row."
        )


def _frame_values(frame: Data) -> np.ndarray:
    if is_pandas(frame):
        kinds = set(frame.dtypes)
        if all(isinstance(kind, np.dtype) and kind.kind in "fiu" for kind in kinds):
            return np.asarray(frame.to_numpy())
        if all(kind.kind in "fiub" for kind in kinds):
            return np.asarray(frame.to_numpy(np.float64, na_value=np.nan))
        return _parsed(frame.to_numpy(object, na_value=None), frame.columns)
    with holding_off_forks():
        import narwhals

    if is_instance(frame, "pyarrow", "RecordBatch"):
        import pyarrow

        frame = pyarrow.table(frame)
    table = narwhals.from_native(frame)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    schema = table.schema
    for name, kind in schema.items():
        if not (kind.is_numeric() or kind == narwhals.Boolean):
            raise InputError(f"Column {name!r} holds {kind}, not numbers. Drop or encode it.")
    kinds = set(schema.values())
    if len(kinds) > 1 or not all(kind.is_float() or kind.is_integer() for kind in kinds):
        table = table.select(narwhals.all().cast(narwhals.Float64))
    values = table.to_numpy()
    # Polars widens small integers with nulls to float32, which would halve the precision.
    widened = values.dtype == np.float32 and kinds != {narwhals.Float32}
    return values.astype(np.float64) if widened else values


def _parsed(cells: np.ndarray, columns: Sequence[Hashable]) -> np.ndarray:
    try:
        return cells.astype(np.float64)
    except (ValueError, TypeError) as error:
        for (row, column), cell in np.ndenumerate(cells):
            try:
                float(0 if cell is None else cell)
            except (ValueError, TypeError):
                if isinstance(cell, dict | list | set):
                    break
                raise InputError(
                    f"X holds {str(cell)!r}, not a number, at row {row}, column "
                    f"{columns[column]!r} (counting from 0). Correct it, or drop that column."
                ) from error
        raise
