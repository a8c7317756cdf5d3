"""Columns that have types of their own: a Polars frame, or a file that is read as slices of one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.carried import typed
from eigenlens.io.sheet import (
    SAMPLE_ROWS,
    Block,
    Kind,
    NoRowsError,
    Piece,
    Selection,
    Sheet,
    check_finite,
    column_names,
)
from eigenlens.io.text.cells import column_kinds, read_features
from eigenlens.io.text.numbers import find_decimal

RowReader = Callable[[int, int], pl.DataFrame]


class FrameSheet(Sheet):
    """`rows` is the frame itself, or a picklable function from (start, stop) to those rows."""

    def __init__(self, origin: str, rows: pl.DataFrame | RowReader, n_rows: int = 0) -> None:
        self.origin, self._rows = origin, rows
        if isinstance(rows, pl.DataFrame):
            self.n_rows = self._step = rows.height
            top = _spread(rows.head(SAMPLE_ROWS))
        else:
            width = _spread(rows(0, 1)).width
            limits.check_columns(width, origin)
            self.n_rows, self._step = n_rows, limits.rows_per_block(width)
            top = _spread(rows(0, min(self._step, SAMPLE_ROWS)))
        if not self.n_rows:
            raise NoRowsError(f"{origin} has no rows of data.")
        self.names = column_names(top.columns)
        self.sampled_whole = top.height == self.n_rows
        self._top = top
        self.kinds = [_kind(column, origin) for column in top.get_columns()]
        if "number" not in self.kinds:  # a table of yes and no is one of ones and zeros
            self.kinds = ["number" if dtype == pl.Boolean else "text" for dtype in top.dtypes]

    def sample(self, column: int) -> np.ndarray:
        return _carried(self._top.to_series(column))

    def pieces(self, selection: Selection) -> list[Piece]:
        return list(self.parts(selection))

    def parts(self, selection: Selection) -> list[FramePart]:
        return [
            FramePart(
                self.origin,
                self.names,
                self._rows,
                selection,
                start,
                min(start + self._step, self.n_rows),
                self.n_rows,
            )
            for start in range(0, self.n_rows, self._step)
        ]


@dataclass(frozen=True, eq=False)
class FramePart:
    origin: str
    names: tuple[str, ...]
    rows: pl.DataFrame | RowReader
    selection: Selection
    start: int
    stop: int
    n_rows: int  # of the whole sheet

    def __call__(self) -> Block:
        rows = self.rows
        frame = _spread(rows if isinstance(rows, pl.DataFrame) else rows(self.start, self.stop))
        columns, features = frame.get_columns(), self.selection.features
        numbers = [self._numbers(columns[i], self.names[i]) for i in features]
        values = _matrix(numbers, frame.height)
        check_finite(values, lambda column: self.names[features[column]], self._place)
        return Block(
            values,
            {i: _carried(columns[i]) for i in self.selection.carried},
            self.stop / self.n_rows,
        )

    def _place(self, row: int) -> str:
        return f"{self.origin}, row {self.start + row + 1}"

    def _numbers(self, column: pl.Series, name: str) -> pl.Series:
        dtype = column.dtype
        if dtype.is_numeric() or dtype == pl.Null:
            return column
        if dtype == pl.Boolean:
            return column.cast(pl.UInt8)
        text = _text(column)
        decimal = find_decimal(text, None, f"{self.origin}, column {quoted(name)}")
        parsed = read_features(text, 1, decimal, lambda _: name, self._place)
        return pl.Series(column.name, parsed.values.ravel())


def _matrix(columns: Sequence[pl.Series], n_rows: int) -> np.ndarray:
    frame = pl.DataFrame(columns)
    types = set(frame.dtypes)
    is_narrow = len(types) == 1 and types <= {pl.UInt8, pl.Int8, pl.UInt16, pl.Int16, pl.Int32}
    if types != {pl.Float32} and types != {pl.Float64}:
        keep_type = is_narrow and not any(frame.null_count().row(0))
        frame = frame if keep_type else frame.cast(pl.Float64)
    return frame.to_numpy() if columns else np.empty((n_rows, 0))


def _spread(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with a column for each element of its vectors, as embeddings are stored."""
    vectors = [
        name
        for name, dtype in frame.schema.items()
        if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric()
    ]
    for name in vectors:
        lists = frame[name].cast(pl.List(frame[name].dtype.inner))  # type: ignore[attr-defined]
        lengths = lists.list.len().drop_nulls().unique()
        if len(lengths) > 1:
            raise InputError(f"The vectors in column {quoted(name)} differ in length.")
        fields = [f"{name}_{i}" for i in range(lengths[0] if len(lengths) else 1)]
        frame = frame.with_columns(lists.list.to_struct(fields=fields)).unnest(name)
    return frame


def _kind(column: pl.Series, origin: str) -> Kind:
    dtype = column.dtype
    if dtype == pl.String:  # perhaps numbers that one stray word has turned into text
        kind = column_kinds(column, 1, find_decimal(column, ".", origin))[0]
        is_code = column.str.contains(r"^0\d+$").any()
        return "number" if kind == "number" and not is_code else "text"
    return "number" if dtype.is_numeric() or dtype == pl.Null else "text"


def _text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(cells, dtype=pl.String)
    return column.cast(pl.String)


def _carried(column: pl.Series) -> np.ndarray:
    dtype = column.dtype
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128) and not column.has_nulls():
        return typed(column.to_numpy())
    if dtype.is_numeric():
        numbers = column.cast(pl.Float64).to_numpy()
        if not dtype.is_integer() or not (np.abs(numbers) > 2.0**53).any():
            return typed(numbers)
    return _text(column).to_numpy()
