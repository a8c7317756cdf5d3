"""Delimited text: the first rows settle how it is laid out, and then it is read in chunks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import SAMPLE_ROWS, Block, Piece, Selection, Sheet
from eigenlens.io.text import chunks
from eigenlens.io.text.cells import column_kinds, read_sample
from eigenlens.io.text.chunks import Chunk
from eigenlens.io.text.dialect import Row, find_separator, split_rows
from eigenlens.io.text.encoding import decoded, undecodable
from eigenlens.io.text.grid import Grid
from eigenlens.io.text.header import find_heading, flat_cells
from eigenlens.io.text.numbers import find_decimal, parse_numbers
from eigenlens.io.text.parser import Parser

_SAMPLE_CELLS = 30_000
_SAMPLE_LEAST_ROWS = 60  # more than any title takes
_SAMPLE_MOST_CELLS = 400_000


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    return DelimitedSheet(source, options, like)


class DelimitedSheet(Sheet):
    def __init__(self, source: Input, options: ReadOptions, like: Schema | None) -> None:
        self._source, origin = source, source.name
        self._wide = chunks.wide_encoding(source.start, options.encoding)
        encoding = "utf-8" if self._wide else options.encoding
        self._rest: Iterator[Chunk] | None = chunks.chunks(source, self._wide)
        first = _first_chunk(self._rest)
        self._first = [first]  # kept for a pipe, which cannot give it again

        text = decoded(first.data, encoding, origin).lstrip("\ufeff")
        if text.count("\0", 0, 1000) > len(text[:1000]) / 20:
            raise undecodable(origin, options.encoding)
        separator = options.separator or find_separator(text, origin)
        rows, is_all = _first_rows(split_rows(text, separator, origin))
        self.sampled_whole = is_all and first.fraction == 1
        self._has_line_feeds = "\n" in text
        self._has_long_cells = any("\n" in "".join(row.cells) for row in rows)
        del text

        likely = "," if separator == ";" else None
        every_cell = pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
        decimal = options.decimal or find_decimal(every_cell, likely, origin)
        heading = find_heading(rows, decimal, options.header, like, origin)
        self._cells = flat_cells([r for r in rows if r.line >= heading.first_line], heading.width)
        parsed = parse_numbers(self._cells, heading.width, decimal)
        values = parsed.values
        is_bytes = (values == values.clip(0, 255).round()).all(axis=0)
        grid = Grid(origin, heading, decimal, likely, gap=parsed.gap)
        self._parser = Parser(grid, separator, encoding, is_bytes)
        self.kinds = column_kinds(self._cells, heading.width, decimal)
        self._surveyed = pl.DataFrame()
        if not is_all:
            self._survey(first)
        grid.describe(self)

    def _survey(self, chunk: Chunk) -> None:
        """Judge the columns that start empty, or with text, on the whole first chunk."""
        doubtful = [i for i, kind in enumerate(self.kinds) if kind != "number"]
        if not doubtful:
            return
        self._surveyed = self._parser.read(chunk, Selection(carried=doubtful))[1]
        self.sampled_whole = chunk.fraction == 1
        by_column = pl.concat(self._surveyed.get_columns())
        by_row = by_column.gather(np.arange(len(by_column)).reshape(len(doubtful), -1).T.ravel())
        found = column_kinds(by_row, len(doubtful), self._parser.grid.decimal)
        judged = dict(zip(doubtful, found, strict=True))
        self.kinds = [judged.get(i, kind) for i, kind in enumerate(self.kinds)]

    def sample(self, column: int) -> np.ndarray:
        cells = self._surveyed.get_column(str(column), default=None)
        if cells is None:
            cells = self._cells.gather_every(len(self.names), column)
        return read_sample(cells.head(SAMPLE_ROWS), self._parser.grid.decimal)

    def blocks(self, selection: Selection) -> Iterator[Block]:
        for chunk in self._chunks():
            yield self._parser.block(chunk, selection)

    def _chunks(self) -> Iterator[Chunk]:
        rest, self._rest = self._rest or chunks.chunks(self._source, self._wide), None
        while self._first:
            yield self._first.pop()
        yield from rest

    def pieces(self, selection: Selection) -> list[Piece]:
        path = self._source.plain_path
        if path is None or self._wide or not self._has_line_feeds:
            return [partial(self._parser.whole_file, self._source, self._wide, selection)]
        if self._has_long_cells:  # only a reading from the start tells which line ends end rows
            ends = [0, *itertools.accumulate(len(chunk.data) for chunk in self._chunks())]
        else:
            size = path.stat().st_size
            ends = [*range(0, size, chunks.CHUNK_BYTES), size]
        return [
            partial(self._parser.byte_range, path, start, stop, selection)
            for start, stop in itertools.pairwise(ends)
        ]


def _first_chunk(rest: Iterator[Chunk]) -> Chunk:
    """A chunk with a header and some rows, even where each takes megabytes."""
    first = next(rest, Chunk(b"", 1))
    for _ in range(2):
        if chunks.count_lines(first.data) < 3 and (more := next(rest, None)):
            first = Chunk(first.data + more.data, 1, more.fraction)
    return first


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
