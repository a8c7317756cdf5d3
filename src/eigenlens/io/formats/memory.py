"""Data that is already in memory: arrays, sparse matrices and data frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenlens.core.names import distinct, made_up_names
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.carried import typed
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.inputs import reading
from eigenlens.io.sheet import Sheet, column_names

_ORIGIN = "the data"


def open_object(data: Any) -> Sheet:
    if hasattr(data, "tocsr"):
        return open_sparse(data, _ORIGIN)
    if hasattr(data, "iloc") and hasattr(data, "to_numpy"):
        return _open_pandas(data.to_frame() if data.ndim == 1 else data)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema"):
        import polars as pl

        from eigenlens.io.formats.frame import FrameSheet

        with reading(_ORIGIN, "a data frame"):
            frame = data.collect() if isinstance(data, pl.LazyFrame) else pl.DataFrame(data)
            return FrameSheet(_ORIGIN, frame)
    try:
        is_masked = np.ma.is_masked(data)
        array = data.astype(np.float64).filled(np.nan) if is_masked else np.asarray(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not a table with rows of one length: {error}") from error
    if not array.ndim:
        raise InputError(
            f"Cannot read a {type(data).__name__}. Give a path, an array or a data frame."
        )
    return open_array(array, _ORIGIN)


def open_sparse(matrix: Any, origin: str, names: Sequence[str] | None = None) -> MatrixSheet:
    from scipy import sparse

    limits.check_fits(8 * matrix.shape[0], origin)
    matrix = sparse.csr_array(matrix)
    with reading(origin, "a sparse matrix"):  # SciPy trusts the indices that a file gives it
        if matrix.nnz and not 0 <= matrix.indices.min() <= matrix.indices.max() < matrix.shape[1]:
            raise ValueError("a column index is out of range")
    return MatrixSheet(origin, matrix, names=names)


def open_array(array: np.ndarray, origin: str) -> Sheet:
    if array.dtype.names:
        return _open_columns(origin, array.dtype.names, [array[n] for n in array.dtype.names])
    if array.dtype.kind in "OUS" and array.ndim <= 2 and array.size:
        return _open_columns(origin, None, list(array.reshape(len(array), -1).T))
    return MatrixSheet(origin, array)


def pandas_column(column: Any) -> np.ndarray:
    """A pandas column as NumPy numbers, or as objects with None for its gaps."""
    if column.dtype.kind in "biufc":
        has_gaps = column.dtype.kind != "f" and column.hasnans
        dtype = float if has_gaps else getattr(column.dtype, "numpy_dtype", None)
        return column.to_numpy(dtype, **({"na_value": np.nan} if column.hasnans else {}))
    cells = column.to_numpy(object, copy=True)
    cells[column.isna().to_numpy()] = None
    return cells


def _open_pandas(frame: Any) -> Sheet:
    """Columns are converted here because Polars would need PyArrow, and refuses mixed objects."""
    named = not np.array_equal(frame.columns, np.arange(frame.shape[1]))
    names = [_flat(name) for name in frame.columns] if named else None
    index = frame.index
    # What is left of 0, 1, 2, ... after filtering or shuffling names nothing.
    is_meaningful = index.name is not None or index.dtype.kind not in "iu"
    row_names = np.array([_flat(name) for name in index], dtype=object) if is_meaningful else None
    title = "" if index.name is None else str(index.name)

    types = set(frame.dtypes)
    is_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in types)
    # As floats, the longest ids would lose their last digits.
    if is_numbers and (
        len(types) == 1 or not (frame.select_dtypes("integer") > 2**53).any(axis=None)
    ):
        sheet: Any = MatrixSheet(_ORIGIN, frame.to_numpy(), names=names and column_names(names))
        sheet = sheet if row_names is None else sheet.attach({title: row_names})
    else:
        columns = [pandas_column(column) for _, column in frame.items()]
        categories = [i for i, dtype in enumerate(frame.dtypes) if dtype.name == "category"]
        beside = {} if row_names is None else {title: row_names}
        sheet = _open_columns(_ORIGIN, names, columns, categories, beside)
    if row_names is not None:
        sheet.index = len(sheet.names) - 1
    return sheet


def _flat(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _open_columns(
    origin: str,
    names: Sequence[str] | None,
    columns: list[np.ndarray],
    categories: Sequence[int] = (),
    beside: dict[str, np.ndarray] | None = None,
) -> Sheet:
    import polars as pl

    from eigenlens.io.formats.frame import FrameSheet

    def series(i: int, column: np.ndarray) -> pl.Series:
        if column.dtype.kind == "c" or column.ndim > 1:
            raise InputError(f"{origin}, column {i + 1}: a PCA needs one real number in each cell.")
        if column.dtype.kind in "biuf":
            return pl.Series(column.astype(column.dtype.newbyteorder("="), copy=False))
        text = pl.Series(typed(column).tolist(), dtype=pl.String)
        return text.cast(pl.Categorical) if i in categories else text

    beside = beside or {}
    titles = made_up_names(len(columns)) if names is None else column_names(names)
    every = zip(distinct([*titles, *beside]), [*columns, *beside.values()], strict=True)
    frame = pl.DataFrame({title: series(i, column) for i, (title, column) in enumerate(every)})
    sheet = FrameSheet(origin, frame)
    sheet.names, sheet.named, sheet.attached = tuple(frame.columns), names is not None, len(beside)
    return sheet
