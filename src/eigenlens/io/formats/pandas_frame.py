"""A pandas frame in memory, and any other columns that are NumPy arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import typed
from eigenlens.core.names import distinct, made_up_names
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.sheet import Sheet, column_names


def open_pandas(frame: Data, origin: str) -> Sheet:
    """Columns are converted here because Polars would need PyArrow, and refuses mixed objects."""
    named = not np.array_equal(frame.columns, np.arange(frame.shape[1]))
    names = [_flat(name) for name in frame.columns] if named else None
    index = _index_columns(frame.index)
    types = set(frame.dtypes)
    is_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in types)
    sheet: Sheet
    # As floats, the longest ids would lose their last digits.
    if is_numbers and (
        len(types) == 1 or not (frame.select_dtypes("integer") > 2**53).any(axis=None)
    ):
        sheet = MatrixSheet(origin, frame.to_numpy(), None, names and column_names(names))
        sheet.attach(index)
    else:
        columns = [pandas_column(column) for _, column in frame.items()]
        categories = [i for i, dtype in enumerate(frame.dtypes) if dtype.name == "category"]
        sheet = open_columns(origin, names, columns, categories, index)
    sheet.index = len(sheet.names) - len(index) if index else None
    return sheet


def _index_columns(index: Data) -> dict[str, np.ndarray]:
    """The row names, as text, and then each named level if there are several."""
    # What is left of 0, 1, 2, ... after filtering or shuffling names nothing.
    if index.name is None and index.dtype.kind in "iu":
        return {}
    levels = [i for i, name in enumerate(index.names) if name is not None and index.nlevels > 1]
    row_names = np.array([_flat(name) for name in index], dtype=object)
    columns = {"" if index.name is None else str(index.name): row_names}
    for level in map(index.get_level_values, levels):
        columns[str(level.name)] = pandas_column(level.to_series())
    return columns


def _flat(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def pandas_column(column: Data) -> np.ndarray:
    """A pandas column as NumPy numbers, or as objects with None for its gaps."""
    if column.dtype.kind in "biufc":
        has_gaps = column.dtype.kind != "f" and column.hasnans
        dtype = float if has_gaps else getattr(column.dtype, "numpy_dtype", None)
        return column.to_numpy(dtype, **({"na_value": np.nan} if column.hasnans else {}))
    if column.dtype.name == "category":  # codes such as batch 10 are words
        words = [*map(str, column.cat.categories), None]
        return np.array(words, dtype=object)[column.cat.codes.to_numpy()]
    cells = column.to_numpy(object, copy=True)
    cells[column.isna().to_numpy()] = None
    return cells


def open_columns(
    origin: str,
    names: Sequence[str] | None,
    columns: list[np.ndarray],
    categories: Sequence[int] = (),
    index: Mapping[str, np.ndarray] | None = None,
) -> Sheet:
    import polars as pl

    from eigenlens.io.formats.frame import FrameSheet

    def series(i: int, column: np.ndarray) -> pl.Series:
        if column.dtype.kind == "c" or (column.ndim > 1 and column.dtype.kind not in "biuf"):
            raise InputError(f"{origin}, column {i + 1}: a PCA needs real numbers.")
        if column.dtype.kind in "biuf":
            return pl.Series(column.astype(column.dtype.newbyteorder("="), copy=False))
        if (vectors := _vectors(column)) is not None:
            return pl.Series([None if v is None else pl.Series(v) for v in vectors])
        column = typed(column) if i not in categories else column
        if column.dtype.kind != "O":
            return pl.Series(column)
        text = pl.Series(column.tolist(), dtype=pl.String)
        return text.cast(pl.Categorical) if i in categories or i >= len(columns) else text

    index = index or {}
    titles = made_up_names(len(columns)) if names is None else column_names(names)
    every = zip(distinct([*titles, *index]), [*columns, *index.values()], strict=True)
    frame = pl.DataFrame({title: series(i, column) for i, (title, column) in enumerate(every)})
    return FrameSheet(origin, frame, named=names is not None, attached=len(index))


def _vectors(column: np.ndarray) -> list[np.ndarray | None] | None:
    """The cells as flat arrays of one type, if each is a list or an array of numbers."""
    first = next((cell for cell in column if cell is not None), None)
    if not isinstance(first, list | tuple | np.ndarray):
        return None
    try:
        vectors = [None if cell is None else _flattened(cell) for cell in column]
    except (TypeError, ValueError):
        return None
    dtype = np.result_type(*{vector.dtype for vector in vectors if vector is not None})
    return [None if vector is None else vector.astype(dtype, copy=False) for vector in vectors]


def _flattened(cell: Data) -> np.ndarray:
    vector = np.ravel(cell)
    if vector.dtype.kind == "O":  # arrays in an array, or numbers with None among them
        vector = np.array(vector.tolist(), dtype=np.float64).ravel()
    if vector.dtype.kind not in "iuf":
        raise TypeError("not numbers")
    return vector
