"""Delimited text: the first rows settle how it is laid out, and then it is read in chunks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.io.text import chunks
from eigenlens.io.text.cells import by_row, column_kinds
from eigenlens.io.text.chunks import Chunk
from eigenlens.io.text.dialect import SPACES, Row, find_separator, split_rows
from eigenlens.io.text.encoding import Decoder
from eigenlens.io.text.grid import Grid, Part
from eigenlens.io.text.header import Heading, find_heading
from eigenlens.io.text.notation import Notation
from eigenlens.io.text.numbers import is_unclear, is_word, shown_decimal
from eigenlens.io.text.parser import Parser, as_utf8
from eigenlens.io.text.typed_sheet import SAMPLE_CELLS, TypedSheet

_SAMPLE_LEAST_ROWS = 60  # more than any title takes
_SAMPLE_MOST_CELLS = 400_000
_MANY_UNCLEAR = 200  # so many cells like 1.234, and no comma, have three decimals each
_LEAST_DIMENSIONS = 25  # of word vectors that do not state their size


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    return DelimitedSheet(source, options, like)


class DelimitedSheet(TypedSheet):
    def __init__(self, source: Input, options: ReadOptions, like: Schema | None) -> None:
        self._source, self.origin = source, source.name
        decoder = Decoder(source.name, options.encoding)
        self._rest: Iterator[Chunk] | None = chunks.chunks(source, decoder)
        first = _first_chunk(self._rest)
        self._first = [first]  # kept for a pipe, which cannot give it again
        self._has_line_feeds = b"\n" in first.data

        text = as_utf8(first.data, decoder)
        if b"\0" in text[:8]:  # as in UTF-16 with no byte-order mark
            raise decoder.refusal()
        self._separator = separator = options.separator or find_separator(text)
        below = split_rows(text, separator, self.origin)
        rows, self.sampled_whole = self._first_rows(below)
        has_quotes = b'"' in text
        decimal = options.decimal or _first_decimal(rows, separator, has_quotes)
        heading = self._heading(rows, decimal, options, like)

        notation = Notation(self.origin, decimal, likely="," if separator == ";" else None)
        grid, ends_file = Grid(self.origin, heading, notation), first.fraction == 1
        reopen = partial(type(self), source, options, like) if source.rereadable else None
        super().__init__(grid, list(grid.body(ends_file).rows(rows)), like, reopen)
        values = self._parsed.values
        is_bytes = (values == values.clip(0, 255).round()).all(axis=0)
        quote = None if self.variables == "vector" else '"'
        self._parser = Parser(grid, separator, decoder, is_bytes, quote)
        self.notes = (*decoder.notes, *self.notes)
        if self.sampled_whole:
            self.sampled_whole = ends_file
        else:
            self._survey(first)

    def _first_rows(self, rows: Iterator[Row]) -> tuple[list[Row], bool]:
        """Enough rows to judge the table by, and whether they are all that there are."""
        first: list[Row] = []
        cells = 0
        for row in rows:
            enough = cells > SAMPLE_CELLS and len(first) >= _SAMPLE_LEAST_ROWS
            if enough or (cells > _SAMPLE_MOST_CELLS and len(first) >= 3):
                return first, False
            first.append(row)
            cells += len(row.cells)
        return first, True

    def _heading(
        self, rows: list[Row], decimal: str | None, options: ReadOptions, like: Schema | None
    ) -> Heading:
        is_spaced = self._separator == SPACES
        if is_spaced and options.header is None and (vectors := _word_vectors(rows)):
            self.variables, self.index = "vector", 0
            return vectors
        return find_heading(rows, decimal, options.header, like, self.origin, is_spaced)

    def _survey(self, chunk: Chunk) -> None:
        """Judge the columns that start empty, or with text, on the whole first chunk."""
        doubtful = [i for i, kind in enumerate(self.kinds) if kind != "number" and i != self.index]
        if not doubtful:
            return
        self._surveyed = self._parser.read(chunk, ()).text.select(map(str, doubtful))
        self.sampled_whole = chunk.fraction == 1
        found = column_kinds(by_row(self._surveyed), len(doubtful), self.decimal)
        judged = dict(zip(doubtful, found, strict=True))
        self.kinds = [judged.get(i, kind) for i, kind in enumerate(self.kinds)]
        self.filler = frozenset(i for i in self.filler if self.kinds[i] == "empty")

    def parts(self, features: Sequence[int]) -> Iterator[Part]:
        rest, self._rest = self._rest or chunks.chunks(self._source, self._parser.decoder), None
        while self._first:
            yield self._parser.read(self._first.pop(), features)
        for chunk in rest:
            yield self._parser.read(chunk, features)

    def part_readers(self, features: Sequence[int]) -> list[Callable[[], Part]]:
        path = self._source.plain_path
        if path is None or self._parser.decoder.is_wide or not self._has_line_feeds:
            return [partial(self._parser.whole_file, self._source, features)]
        cuts = chunks.even_cuts(path.stat().st_size)
        may_be_long = self._separator != SPACES and set(self.kinds) != {"number"}
        if len(cuts) > 2 and (may_be_long or self.grid.heading.first_line > _SAMPLE_LEAST_ROWS):
            cuts = self._record_ends
        return [
            partial(self._parser.byte_range, path, start, stop, features)
            for start, stop in itertools.pairwise(cuts)
        ]

    @cached_property
    def _record_ends(self) -> list[int]:
        """Any cell of text may span lines, and only a scan from the start tells which do."""
        scan = chunks.chunks(self._source, self._parser.decoder)
        sizes = [len(_first_chunk(scan).data), *(len(chunk.data) for chunk in scan)]
        return [0, *itertools.accumulate(sizes)]


def _first_chunk(rest: Iterator[Chunk]) -> Chunk:
    """A chunk with a header and some rows, even where each takes megabytes."""
    first = next(rest)
    for _ in range(2):
        if first.fraction != 1 and chunks.count_lines(first.data) < 3:
            more = next(rest)
            first = replace(more, data=first.data + more.data, line=1)
    return first


def _first_decimal(rows: list[Row], separator: str, has_quotes: bool) -> str | None:
    """The decimal mark, if the first rows leave no doubt of it."""
    if separator == "," and not has_quotes:  # then no cell holds a comma
        return "." if any("." in "".join(row.cells) for row in rows) else None
    cells = pl.Series([cell for row in rows for cell in row.cells], dtype=pl.String)
    if mark := shown_decimal(cells):
        return mark
    return "." if separator != ";" and is_unclear(cells, ".").sum() > _MANY_UNCLEAR else None


def _word_vectors(rows: list[Row]) -> Heading | None:
    """A word and its numbers on each line, under a line that counts both as word2vec writes it."""
    if len(rows) < 2 or len({len(row.cells) for row in rows[1:]}) > 1:
        return None
    top, width = rows[0].cells, len(rows[1].cells)
    is_counted = len(top) == 2 and top[0].isdecimal() and top[1] == str(width - 1) and width > 2
    is_bare = len(top) == width > _LEAST_DIMENSIONS and all(
        "." in cell and not is_word(cell) for cell in top[1:_LEAST_DIMENSIONS]
    )
    has_words = len({row.cells[0] for row in rows if is_word(row.cells[0])}) > len(rows) / 2
    if not (is_counted or (is_bare and has_words and top[0].islower())):
        return None
    return Heading(None, width, width, rows[is_counted].line, tuple(range(1, width)))
