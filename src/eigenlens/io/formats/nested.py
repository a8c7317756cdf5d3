"""Columns of structs, vectors and tensors, as plain columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

import polars as pl

from eigenlens.core.names import distinct, quoted
from eigenlens.errors import InputError

_USUAL_SHARE = 0.9  # of one length, for lists to be vectors and any other length a mistake


def is_nested(frame: pl.DataFrame) -> bool:
    return any(dtype.is_nested() or isinstance(dtype, pl.BaseExtension) for dtype in frame.dtypes)


def without_extension(column: pl.Series) -> pl.Series:
    return column.ext.storage() if isinstance(column.dtype, pl.BaseExtension) else column


def as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    if isinstance(dtype, pl.Datetime):  # as Python prints it, with no nine zeros
        return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
    return column.cast(pl.String)


def unnested(frame: pl.DataFrame) -> pl.DataFrame:
    """A column for each field of a struct, named outer.inner, and each tensor as one list."""
    columns = [leaf for column in frame for leaf in _leaves(column)]
    return pl.DataFrame(dict(zip(distinct(c.name for c in columns), columns, strict=True)))


def _leaves(column: pl.Series) -> Iterator[pl.Series]:
    column = without_extension(column)
    if isinstance(column.dtype, pl.Struct):
        for field in column.struct.unnest():
            yield from _leaves(field.alias(f"{column.name}.{field.name}"))
        return
    inner, depth = column.dtype, 0
    while isinstance(inner, pl.List | pl.Array):
        inner, depth = inner.inner, depth + 1  # type: ignore[assignment]
    if depth and inner.is_numeric():
        column = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
        for _ in range(depth - 1):
            column = column.list.eval(pl.element().explode())
    yield column


def vector_lengths(frame: pl.DataFrame) -> dict[str, int]:
    """The columns of an `unnested` frame that hold vectors, unlike lists of any length."""
    found = {}
    for column in frame:
        if isinstance(column.dtype, pl.List) and column.dtype.inner.is_numeric():
            lengths = column.list.len().drop_nulls()
            usual = max(lengths.mode(), default=0)
            if usual and (lengths != usual).sum() <= max((1 - _USUAL_SHARE) * len(lengths), 1):
                found[column.name] = usual
    return found


def spread(
    frame: pl.DataFrame, lengths: Mapping[str, int], place: Callable[[int], str]
) -> pl.DataFrame:
    """An `unnested` frame with a column for each element of its vectors."""
    names: list[str] = []
    columns: list[pl.Series] = []
    for column in frame:
        if (length := lengths.get(column.name)) is None:
            names.append(column.name)
            columns.append(column)
            continue
        if len(odd := (column.list.len() != length).arg_true()):
            raise InputError(
                f"{place(odd[0])}, column {quoted(column.name)}: the vector has "
                f"{len(column[odd[0]]):,} values, where the others have {length:,}. Correct it."
            )
        fields = [f"{column.name}_{i}" for i in range(length)]
        names += fields
        columns += column.list.to_struct(fields=fields).struct.unnest().get_columns()
    return pl.DataFrame(dict(zip(distinct(names), columns, strict=True)))
