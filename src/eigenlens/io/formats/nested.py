"""Columns whose cells are not plain: vectors and tensors as numbers, and the rest as text."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.errors import InputError

NARROW = {pl.UInt8, pl.Int8, pl.UInt16, pl.Int16, pl.Int32}  # kept as they are in a matrix
_USUAL_SHARE = 0.9  # of one length, for lists to be vectors and any other length a mistake


def is_nested(frame: pl.DataFrame) -> bool:
    return any(dtype.is_nested() or isinstance(dtype, pl.BaseExtension) for dtype in frame.dtypes)


def without_extension(column: pl.Series) -> pl.Series:
    return column.ext.storage() if isinstance(column.dtype, pl.BaseExtension) else column


def as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        word = _duration if dtype == pl.Duration else str
        cells = [None if cell is None else word(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    if isinstance(dtype, pl.Datetime):  # as Python prints it, with no nine zeros
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    return column.cast(pl.String)


def _duration(time: timedelta) -> str:
    """As pandas prints it."""
    return f"{time.days} days {time % timedelta(days=1)!s:0>8}"


def flattened(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with each vector or tensor as one list of numbers."""
    return pl.DataFrame([_flattened(without_extension(column)) for column in frame])


def _flattened(column: pl.Series) -> pl.Series:
    inner, depth = column.dtype, 0
    while isinstance(inner, pl.List | pl.Array):
        inner, depth = inner.inner, depth + 1  # type: ignore[assignment]
    if depth and inner.is_numeric():
        column = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
        for _ in range(depth - 1):
            column = column.list.eval(pl.element().explode())
    return column


def vector_lengths(frame: pl.DataFrame) -> dict[str, int]:
    """The columns of a `flattened` frame that hold vectors, unlike lists of any length."""
    found = {}
    for column in frame:
        if isinstance(column.dtype, pl.List) and column.dtype.inner.is_numeric():
            lengths = column.list.len().drop_nulls()
            usual = max(lengths.mode(), default=0)
            if usual and (lengths != usual).sum() <= max((1 - _USUAL_SHARE) * len(lengths), 1):
                found[column.name] = usual
    return found


def vector_matrix(column: pl.Series, length: int, place: Callable[[int], str]) -> np.ndarray:
    """A row for each vector, of gaps where there is none. The values are not rearranged."""
    if len(odd := (column.list.len() != length).arg_true()):
        raise InputError(
            f"{place(odd[0])}, column {quoted(column.name)}: the vector has length "
            f"{len(column[odd[0]]):,}, where the others have {length:,}. Correct it."
        )
    elements = column.drop_nulls().explode(empty_as_null=False)
    if elements.dtype != pl.Float32 and (elements.has_nulls() or elements.dtype not in NARROW):
        elements = elements.cast(pl.Float64)
    matrix = elements.to_numpy(writable=True).reshape(-1, length)
    if not column.has_nulls():
        return matrix
    with_gaps = np.full((len(column), length), np.nan, np.result_type(matrix.dtype, np.float32))
    with_gaps[column.is_not_null().to_numpy()] = matrix
    return with_gaps
