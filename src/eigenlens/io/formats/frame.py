"""Columns that have types of their own: a Polars frame, or a file's batches."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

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
    take_columns,
)
from eigenlens.io.text.cells import column_kinds, read_features
from eigenlens.io.text.numbers import find_decimal

# Gives the rows from start to stop, as frames of any height up to about `step`.
Batches = Callable[[int, int, int], Iterator[pl.DataFrame]]
BLOCKS_AT_ONCE = 6  # where a file is costly to enter, this many blocks are read for each entry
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
            first = nested.flattened(_head(rows, min(n_rows, _FIRST_ROWS)))
            elements = sum(nested.vector_lengths(first).values())
            limits.check_columns(first.width + elements, origin)
            # A column counts twice, since its reader holds pages of it beside the block.
            self._step = limits.rows_per_block(2 * first.width + elements)
            top = _head(rows, min(n_rows, self._step, SAMPLE_ROWS))
        saved = SavedFrame(pandas_metadata, top.schema, self.n_rows) if pandas_metadata else None
        if saved:
            self.named, self.attached = saved.named, saved.attached
        top = saved(top, 0) if saved else top
        is_nested = nested.is_nested(top)
        top = nested.flattened(top) if is_nested else top
        lengths = nested.vector_lengths(top) if is_nested else None
        self._columns = _Columns(origin, saved, lengths)
        self._top = self._columns.spread(top, 0)

        names: list[str] = []
        vectors = []
        for name in top.columns:
            if lengths and name in lengths:
                vectors.append((name, len(names), len(names) + lengths[name]))
                names += [f"{name}_{i}" for i in range(lengths[name])]
            else:
                names.append(name)
        own = len(names) - self.attached
        self.names, self.vectors = distinct([*column_names(names[:own]), *names[own:]]), vectors
        self.index = own if self.attached else None
        self.sampled_whole = top.height == self.n_rows
        self.kinds = [_kind(column, origin) for column in self._top]
        if "number" not in self.kinds[:own]:  # a table of yes and no is one of ones and zeros
            self.kinds = ["number" if _is_boolean(column) else "text" for column in self._top]

    def sample(self, column: int) -> np.ndarray:
        return _carried(self._top[column])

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


def _head(rows: Batches, count: int) -> pl.DataFrame:
    """A copy of the first rows, which lets go of the batch that they came from."""
    return pl.concat(rows(0, count, count)).reverse().reverse()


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


class _Element(NamedTuple):
    """One of the columns that a column of vectors stands for."""

    vectors: np.ndarray
    position: int


def _series(column: pl.Series | _Element) -> pl.Series:
    if isinstance(column, _Element):
        return pl.Series(column.vectors[:, column.position])
    return column


@dataclass(frozen=True)
class _Columns:
    """How the stored columns become the sheet's, as the first rows have settled."""

    origin: str
    saved: SavedFrame | None
    lengths: dict[str, int] | None  # of the vectors, if any column is nested

    def of(self, frame: pl.DataFrame, start: int) -> list[pl.Series | _Element]:
        frame = self.saved(frame, start) if self.saved else frame
        return self.spread(frame if self.lengths is None else nested.flattened(frame), start)

    def spread(self, frame: pl.DataFrame, start: int) -> list[pl.Series | _Element]:
        columns: list[pl.Series | _Element] = []
        for column in frame.get_columns():
            if length := self.lengths and self.lengths.get(column.name):
                vectors = nested.vector_matrix(column, length, partial(self.place, start))
                columns += (_Element(vectors, i) for i in range(length))
            else:
                columns.append(column)
        return columns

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
        columns, features = self.columns.of(frame, self.start), self.selection.features
        runs = []  # the features of each vector column, and those between them
        for _, run in groupby(features, lambda i: id(getattr(columns[i], "vectors", None))):
            chosen = [(self.names[i], columns[i]) for i in run]
            if elements := [column for _, column in chosen if isinstance(column, _Element)]:
                runs.append(take_columns(elements[0].vectors, [e.position for e in elements]))
            else:
                runs.append(_matrix([self._numbers(_series(c), name) for name, c in chosen]))
        values = runs[0] if len(runs) == 1 else np.hstack(runs or [np.empty((frame.height, 0))])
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


def _matrix(columns: Sequence[pl.Series]) -> np.ndarray:
    frame = pl.DataFrame(columns)
    types = set(frame.dtypes)
    is_narrow = len(types) == 1 and types <= nested.NARROW
    if types != {pl.Float32} and types != {pl.Float64}:
        keep_type = is_narrow and not any(frame.null_count().row(0))
        frame = frame if keep_type else frame.cast(pl.Float64)
    return frame.to_numpy(writable=True)  # so that it is never a view of a mapped file


def _kind(column: pl.Series | _Element, origin: str) -> Kind:
    if isinstance(column, _Element):
        return "number"
    dtype = column.dtype
    if dtype == pl.String:  # perhaps numbers that one stray word has turned into text
        kind = column_kinds(column, 1, find_decimal(column, ".", origin))[0]
        is_code = column.str.contains(r"^0\d+$").any()
        return "number" if kind == "number" and not is_code else "text"
    return "number" if dtype.is_numeric() or dtype == pl.Null else "text"


def _is_boolean(column: pl.Series | _Element) -> bool:
    return isinstance(column, pl.Series) and column.dtype == pl.Boolean


def _carried(cells: pl.Series | _Element) -> np.ndarray:
    column = _series(cells)
    dtype = column.dtype
    if dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128) and not column.has_nulls():
        return typed(column.to_numpy())
    if dtype.is_numeric():
        numbers = column.cast(pl.Float64).to_numpy()
        if not dtype.is_integer() or not (np.abs(numbers) > 2.0**53).any():
            return typed(numbers)
    return nested.as_text(column).to_numpy()
