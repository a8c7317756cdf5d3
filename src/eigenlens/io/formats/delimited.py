"""Delimited text. Polars reads each chunk; one that it cannot read exactly is read with care."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.io.inputs import Input
from eigenlens.io.layout import Layout
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import SAMPLE_ROWS, Block, Piece, Selection, Sheet
from eigenlens.io.text import chunks
from eigenlens.io.text.cells import column_kinds, read_carried
from eigenlens.io.text.chunks import Chunk
from eigenlens.io.text.dialect import SPACES, Row, find_separator, split_rows
from eigenlens.io.text.encoding import decoded, undecodable
from eigenlens.io.text.grid import Grid
from eigenlens.io.text.header import find_heading, flat_cells
from eigenlens.io.text.numbers import find_decimal, parse_numbers

_SAMPLE_CELLS = 30_000
_SAMPLE_LEAST_ROWS = 60  # more than any title takes
_SAMPLE_MOST_CELLS = 400_000
_WIDEST_FOR_POLARS = 5_000  # its cost for each column of each chunk then outweighs the parsing


def open_sheet(source: Input, options: ReadOptions, like: Layout | None) -> Sheet:
    return DelimitedSheet(source, options, like)


class DelimitedSheet(Sheet):
    def __init__(self, source: Input, options: ReadOptions, like: Layout | None) -> None:
        self._source = source
        self._wide = chunks.wide_encoding(source.start, options.encoding)
        encoding = "utf-8" if self._wide else options.encoding
        self._rest: Iterator[Chunk] | None = chunks.chunks(source, self._wide)
        self._first = list(itertools.islice(self._rest, 1)) or [Chunk(b"", 1)]
        if chunks.count_lines(self._first[0].data[:1_000_000]) < 3:  # very long lines
            self._first += itertools.islice(self._rest, 2)
        first = Chunk(b"".join(c.data for c in self._first), 1, self._first[-1].fraction)
        self._first = [first]

        text = decoded(first.data, encoding, source.name).lstrip("\ufeff")
        if text.count("\0", 0, 1000) > len(text[:1000]) / 20:
            raise undecodable(source.name, options.encoding)
        separator = options.separator or find_separator(text, source.name)
        rows, self.sampled_whole = _first_rows(split_rows(text, separator, source.name))
        self.sampled_whole &= first.fraction == 1
        self._plain_lines = "\n" in text and not any("\n" in "".join(row.cells) for row in rows)
        del text

        likely = "," if separator == ";" else None
        every_cell = pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
        decimal = options.decimal or find_decimal(every_cell, likely, source.name)
        heading = find_heading(rows, decimal, options.header, like, source.name)
        grid = Grid(source.name, heading, decimal, likely)
        self._cells = flat_cells([r for r in rows if r.line >= heading.first_line], heading.width)
        self.kinds = kinds = column_kinds(self._cells, heading.width, decimal)
        parsed = parse_numbers(self._cells, heading.width, decimal)
        grid.gap = parsed.gap
        is_byte = (parsed.values >= 0) & (parsed.values <= 255) & (parsed.values % 1 == 0)
        self._parser = _Parser(grid, separator, encoding, is_byte.all(axis=0))

        # A column that starts empty, or with text, is judged on the whole first chunk.
        self._surveyed = pl.DataFrame()
        doubtful = [i for i, kind in enumerate(kinds) if kind != "number"]
        if doubtful and not self.sampled_whole:
            self._surveyed = self._parser.read(first, Selection(carried=doubtful))[1]
            self.sampled_whole = first.fraction == 1
            by_column = pl.concat(self._surveyed.get_columns())
            by_row = np.arange(len(by_column)).reshape(len(doubtful), -1).T.ravel()
            found = column_kinds(by_column.gather(by_row), len(doubtful), decimal)
            for i, kind in zip(doubtful, found, strict=True):
                kinds[i] = kind
        grid.describe(self)

    def sample(self, column: int) -> np.ndarray:
        cells = self._surveyed.get_column(str(column), default=None)
        if cells is None:
            cells = self._cells.gather_every(len(self.names), column)
        return read_carried(cells.head(SAMPLE_ROWS), self._parser.grid.decimal)

    def blocks(self, selection: Selection) -> Iterator[Block]:
        for chunk in self._chunks():
            yield self._parser.block(chunk, selection)

    def _chunks(self) -> Iterator[Chunk]:
        rest, self._rest = self._rest, None
        if rest is None:
            rest = chunks.chunks(self._source, self._wide)
        while self._first:
            yield self._first.pop()
        yield from rest

    def pieces(self, selection: Selection) -> list[Piece]:
        path = self._source.plain_path
        if path is None or self._wide:
            return [partial(self._parser.whole_file, self._source, self._wide, selection)]
        if self._plain_lines:
            ends = [*range(0, path.stat().st_size, chunks.CHUNK_BYTES), path.stat().st_size]
        elif b"\n" in self._first_bytes(path):  # only a reading from the start finds the records
            ends = [0, *itertools.accumulate(len(chunk.data) for chunk in self._chunks())]
        else:
            return [partial(self._parser.whole_file, self._source, None, selection)]
        return [
            partial(self._parser.byte_range, path, start, stop, selection)
            for start, stop in itertools.pairwise(ends)
        ]

    @staticmethod
    def _first_bytes(path: Path) -> bytes:
        with path.open("rb") as file:
            return file.read(chunks.CHUNK_BYTES)


def _first_rows(rows: Iterator[Row]) -> tuple[list[Row], bool]:
    """Enough rows to judge the table by, and whether they are all that there are."""
    first: list[Row] = []
    cells = 0
    for row in rows:
        enough = cells > _SAMPLE_CELLS and len(first) >= _SAMPLE_LEAST_ROWS
        if enough or (cells > _SAMPLE_MOST_CELLS and len(first) >= 3):
            return first, False
        first.append(row)
        cells += len(row.cells)
    return first, True


@dataclass
class _Parser:
    """All that it takes to read any chunk of one file."""

    grid: Grid
    separator: str
    encoding: str | None
    byte_columns: np.ndarray  # which have held nothing but 0 to 255 so far

    def block(self, chunk: Chunk, selection: Selection) -> Block:
        return self.grid.block(*self.read(chunk, selection), selection, chunk.fraction)

    def whole_file(self, source: Input, wide: str | None, selection: Selection) -> Block:
        values, texts = zip(
            *(self.read(c, selection) for c in chunks.chunks(source, wide)), strict=True
        )
        return self.grid.block(np.concatenate(values), pl.concat(texts), selection, 1.0)

    def byte_range(self, path: Path, start: int, stop: int, selection: Selection) -> Block:
        data, offset = chunks.read_range(path, start, stop)
        fraction = (offset + len(data)) / path.stat().st_size
        try:
            line = self.grid.heading.first_line if offset else 1
            return self.block(Chunk(data, line, fraction), selection)
        except InputError:  # only now is it worth counting the lines before this part
            return self.block(Chunk(data, chunks.line_at(path, offset), fraction), selection)

    def read(self, chunk: Chunk, selection: Selection) -> tuple[np.ndarray, pl.DataFrame]:
        data, origin, heading = chunk.data, self.grid.origin, self.grid.heading
        if not data.isascii():
            data = decoded(data, self.encoding, origin).lstrip("\ufeff").encode()
        above = max(heading.first_line - chunk.line, 0)
        if heading.width <= heading.fields <= _WIDEST_FOR_POLARS:
            if self.byte_columns[list(selection.features)].all():
                if quick := self._read_quickly(data, above, selection, pl.UInt8()):
                    return quick
                self.byte_columns[:] = False
            if quick := self._read_quickly(data, above, selection, pl.Float64()):
                return quick
        rows = split_rows(data.decode(), self.separator, origin, chunk.line)
        return self.grid.read((row for row in rows if row.line >= heading.first_line), selection)

    def _read_quickly(
        self, data: bytes, above: int, selection: Selection, number: pl.DataType
    ) -> tuple[np.ndarray, pl.DataFrame] | None:
        """The same result as the careful reading, or None where it might differ."""
        grid, heading = self.grid, self.grid.heading
        features = list(map(str, selection.features))
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(heading.fields)), pl.String())
        schema.update(dict.fromkeys(features, number))
        if above:
            *lines, data = data.split(b"\n", above)
            if len(lines) < above or any(b"\r" in line.rstrip(b"\r") for line in lines):
                return None
        if grid.decimal == "," and self.separator == ",":
            return None
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                schema=schema,
                decimal_comma=grid.decimal == ",",
                null_values=dict.fromkeys(features, grid.gap) if grid.gap and features else None,
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        text = frame.drop(features)
        values = frame.select(features).to_numpy() if features else np.empty((frame.height, 0))
        if values.dtype != np.uint8:
            values = values.astype(np.float64, copy=False)
            if np.isinf(values).any():
                return None
        if not self._is_regular(data, frame, text, values):
            return None
        return values, text.select(map(str, selection.carried))

    def _is_regular(
        self, data: bytes, frame: pl.DataFrame, text: pl.DataFrame, values: np.ndarray
    ) -> bool:
        """Whether the chunk is free of what Polars lets pass, such as short and blank rows."""
        heading = self.grid.heading
        cells = pl.concat(text.get_columns()) if text.width else pl.Series(dtype=pl.String)

        def outside_text(mark: str) -> int:
            inside = cells.str.count_matches(mark, literal=True).sum()
            return data.count(mark.encode()) - int(inside)

        if any(frame[str(i)].count() for i in range(heading.width, heading.fields)):
            return False
        if self.grid.decimal == "," and b"." in data and outside_text("."):
            return False  # thousands points
        if cells.str.contains(r'^\s+"|\r').any():
            return False
        if not frame[str(heading.fields - 1)].has_nulls() and not (
            self.separator == SPACES and (b"  " in data or cells.has_nulls())
        ):
            return True
        if self.separator == SPACES or outside_text(self.separator) != frame.height * (
            heading.fields - 1
        ):
            return False
        no_text = cells.str.strip_chars().fill_null("").eq("").to_numpy()
        blank = np.isnan(values).all(axis=1) & no_text.reshape(text.width, frame.height).all(axis=0)
        return not blank.any()
