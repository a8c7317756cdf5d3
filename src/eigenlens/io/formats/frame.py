"""Columns that have types of their own: a Polars frame, or a file's batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from eigenlens.core.labels import typed
from eigenlens.core.names import distinct, quoted
from eigenlens.io import limits
from eigenlens.io.formats import nested
from eigenlens.io.formats.pandas_metadata import SavedFrame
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

# Gives the rows from start to stop, as frames of any height up to about `step`.
Batches = Callable[[int, int, int], Iterator[pl.DataFrame]]
BLOCKS_AT_ONCE = 4  # where a file is costly to enter, this many blocks are read for each entry
_FIRST_ROWS = 100  # enough to learn how long the vectors are


class FrameSheet(Sheet):
    """`rows` is the frame itself, or a picklable reader of a file's `n_rows` rows."""

    def __init__(
        self,
        origin: str,
        rows: pl.DataFrame | Batches,
        n_rows: int = 0,
        pandas_metadata: str | bytes | None = None,
        named: bool = True,
        attached: int = 0,
    ) -> None:
        self.origin, self._rows, self.named, self.attached = origin, rows, named, attached
        self.n_rows = self._step = rows.height if isinstance(rows, pl.DataFrame) else n_rows
        if not self.n_rows:
            raise NoRowsError(f"{origin} has no rows of data.")
        if isinstance(rows, pl.DataFrame):
            top = rows.head(SAMPLE_ROWS)
        else:
            first = nested.unnested(next(rows(0, min(n_rows, _FIRST_ROWS), _FIRST_ROWS)))
            width = first.width + sum(nested.vector_lengths(first).values())
            limits.check_columns(width, origin)
            self._step = limits.rows_per_block(width)
            top = pl.concat(rows(0, min(n_rows, self._step, SAMPLE_ROWS), self._step))
        saved = SavedFrame(pandas_metadata, top.schema, self.n_rows) if pandas_metadata else None
        if saved:
            self.named, self.attached = saved.named, saved.attached
        self._columns = _Columns(origin, saved)
        if nested.is_nested(top):
            unspread = nested.unnested(saved(top, 0) if saved else top)
            lengths = nested.vector_lengths(unspread)
            self._columns = replace(self._columns, lengths=lengths)
            stops = accumulate(lengths.get(name, 1) for name in unspread.columns)
            self.vectors = [
                (name, stop - lengths[name], stop)
                for name, stop in zip(unspread.columns, stops, strict=True)
                if name in lengths
            ]
        self._top = top = self._columns.plain(top, 0)

        own = top.width - self.attached
        self.names = distinct([*column_names(top.columns[:own]), *top.columns[own:]])
        self.index = own if self.attached else None
        self.sampled_whole = top.height == self.n_rows
        self.kinds = [_kind(column, origin) for column in top.get_columns()]
        if "number" not in self.kinds[:own]:  # a table of yes and no is one of ones and zeros
            self.kinds = ["number" if dtype == pl.Boolean else "text" for dtype in top.dtypes]

    def sample(self, column: int) -> np.ndarray:
        return _carried(self._top.to_series(column))

    def blocks(self, selection: Selection) -> Iterator[Block]:
        part = self._part(selection, 0, self.n_rows)
        if isinstance(self._rows, pl.DataFrame):
            yield part()
            return
        start = 0
        for frame in _regrouped(self._rows(0, self.n_rows, self._step), self._step):
            stop = start + frame.height
            block = replace(part, rows=frame, start=start, stop=stop)()
            start = stop
            del frame  # so that the reader's memory is free before it reads on
            yield block

    def pieces(self, selection: Selection) -> list[Piece]:
        step = BLOCKS_AT_ONCE * self._step
        starts = range(0, self.n_rows, step)
        return [self._part(selection, start, min(start + step, self.n_rows)) for start in starts]

    def _part(self, selection: Selection, start: int, stop: int) -> _Part:
        return _Part(self._columns, self.names, self._rows, selection, start, stop, self.n_rows)


def _regrouped(frames: Iterator[pl.DataFrame], step: int) -> Iterator[pl.DataFrame]:
    """Small batches joined, so that none but the last is under half of `step` rows."""
    waiting: list[pl.DataFrame] = []
    count = 0
    for frame in frames:
        waiting.append(frame)
        count += frame.height
        del frame
        if 2 * count > step:
            yield pl.concat(waiting)
            waiting, count = [], 0
    if waiting:
        yield pl.concat(waiting)


@dataclass(frozen=True)
class _Columns:
    """How the stored columns become the sheet's, as the first rows have settled."""

    origin: str
    saved: SavedFrame | None
    lengths: dict[str, int] | None = None  # of the vectors, if any column is nested

    def plain(self, frame: pl.DataFrame, start: int) -> pl.DataFrame:
        frame = self.saved(frame, start) if self.saved else frame
        if self.lengths is None:
            return frame
        return nested.spread(nested.unnested(frame), self.lengths, partial(self.place, start))

    def place(self, start: int, row: int) -> str:
        return f"{self.origin}, row {start + row + 1}"


@dataclass(frozen=True, eq=False)
class _Part:
    columns: _Columns
    names: tuple[str, ...]
    rows: pl.DataFrame | Batches
    selection: Selection
    start: int
    stop: int
    n_rows: int  # of the whole sheet

    def __call__(self) -> Block:
        frame = self.rows
        if not isinstance(frame, pl.DataFrame):
            frame = pl.concat(frame(self.start, self.stop, self.stop - self.start))
        columns = self.columns.plain(frame, self.start).get_columns()
        features = self.selection.features
        numbers = [self._numbers(columns[i], self.names[i]) for i in features]
        values = _matrix(numbers, frame.height)
        check_finite(values, lambda column: self.names[features[column]], self._place)
        return Block(
            values,
            {i: _carried(columns[i]) for i in self.selection.carried},
            self.stop / self.n_rows,
        )

    def _place(self, row: int) -> str:
        return self.columns.place(self.start, row)

    def _numbers(self, column: pl.Series, name: str) -> pl.Series:
        dtype = column.dtype
        if dtype.is_numeric() or dtype == pl.Null:
            return column
        if dtype == pl.Boolean:
            return column.cast(pl.UInt8)
        text = nested.as_text(column)
        decimal = find_decimal(text, None, f"{self.columns.origin}, column {quoted(name)}")
        parsed = read_features(text, 1, decimal, lambda _: name, self._place)
        return pl.Series(column.name, parsed.values.ravel())


def _matrix(columns: Sequence[pl.Series], n_rows: int) -> np.ndarray:
    frame = pl.DataFrame(columns)
    types = set(frame.dtypes)
    is_narrow = len(types) == 1 and types <= {pl.UInt8, pl.Int8, pl.UInt16, pl.Int16, pl.Int32}
    if types != {pl.Float32} and types != {pl.Float64}:
        keep_type = is_narrow and not any(frame.null_count().row(0))
        frame = frame if keep_type else frame.cast(pl.Float64)
    # Writable, so that it is never a view of a mapped file.
    return frame.to_numpy(writable=True) if columns else np.empty((n_rows, 0))


def _kind(column: pl.Series, origin: str) -> Kind:
    dtype = column.dtype
    if dtype == pl.String:  # perhaps numbers that one stray word has turned into text
        kind = column_kinds(column, 1, find_decimal(column, ".", origin))[0]
        is_code = column.str.contains(r"^0\d+$").any()
        return "number" if kind == "number" and not is_code else "text"
    return "number" if dtype.is_numeric() or dtype == pl.Null else "text"


def _carried(column: pl.Series) -> np.ndarray:
    dtype = column.dtype
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128) and not column.has_nulls():
        return typed(column.to_numpy())
    if dtype.is_numeric():
        numbers = column.cast(pl.Float64).to_numpy()
        if not dtype.is_integer() or not (np.abs(numbers) > 2.0**53).any():
            return typed(numbers)
    return nested.as_text(column).to_numpy()
