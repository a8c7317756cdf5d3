"""Reading a table: block by block, or whole as the join of the same blocks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io.assembly import Assembly, concatenated
from eigenlens.io.inputs import STDIN, reading
from eigenlens.io.label_file import with_labels
from eigenlens.io.matching import has_columns_of, match_roles
from eigenlens.io.opening import open_data, open_sheet
from eigenlens.io.options import ReadOptions, check_keywords
from eigenlens.io.paths import expand, is_paths
from eigenlens.io.roles import assign_roles
from eigenlens.io.sheet import NoRowsError, Piece, Sheet
from eigenlens.io.transposing import transposed


def read(source: Any, **options: Any) -> Table:
    """Read a file, several files, an array or a data frame, and give its columns roles.

    `source` is a path, a glob, a list of paths, "-" for standard input, or the data itself.
    The options are the fields of `ReadOptions`, such as `label="species"` and `drop=["year"]`.
    """
    check_keywords(options)
    return read_table(source, ReadOptions(**options))


def read_table(
    source: Any, options: ReadOptions | None = None, like: Schema | None = None
) -> Table:
    """The whole table. With `like`, its features are that layout's, in that order."""
    stream = open_stream(source, options, like)
    with reading(stream.head.origin):
        return concatenated(stream.blocks())


def open_stream(
    source: Any, options: ReadOptions | None = None, like: Schema | None = None, test: Any = None
) -> TableStream:
    return TableStream(source, options or ReadOptions(), like)


class TableStream:
    """A table that is read in blocks, each with the columns and roles of `head`, the first."""

    def __init__(self, source: Any, options: ReadOptions, like: Schema | None) -> None:
        self._options = options
        self._usual_member = "train" if like is None else "test"  # of a zip file from Kaggle
        self._names = expand(source) if is_paths(source) else []
        if options.labels is not None and len(self._names) > 1:
            raise InputError("--labels goes with one file of data, not with several.")
        paths = [Path(name) for name in self._names if name != STDIN]
        self.rereadable = len(paths) == len(self._names) and all(
            path.is_file() or path.is_dir() for path in paths
        )
        sizes = [path.stat().st_size for path in paths if path.is_file()]
        self._sizes = sizes if sizes and len(sizes) == len(self._names) else None
        self.size_bytes: int | None = sum(sizes) if self._sizes else None  # as stored
        self.fraction_read: float | None = None
        self._later: list[Callable[[], Sheet]] = []

        self._sheet = sheet = (
            self._open_first(like)
            if self._names
            else _arranged(open_data(source, _bare(options), like), options, like)
        )
        with reading(sheet.origin):
            options = replace(options, drop=[c for c in options.drop if c not in sheet.dropped])
            roles = match_roles(sheet, options, like) if like else assign_roles(sheet, options)
            self._assembly = Assembly.of(sheet, roles, options, like)
        if len(self._names) > 1:
            origin = f"{sheet.origin} and {len(self._names) - 1:,} more"
            template = replace(self._assembly.template, origin=origin)
            self._assembly = replace(self._assembly, template=template)
        self._started: Iterator[Table] | None = self._read()
        head = next(self._started, None)
        if head is None:
            raise InputError(f"{sheet.origin} has no rows of data.")
        self.head: Table = head

    def blocks(self) -> Iterator[Table]:
        """Every block, from the first. None is empty, and their dtypes may differ."""
        started, self._started = self._started, None
        if started is not None:
            yield self.head
            yield from started
        else:
            self._require_files()
            yield from self._read()

    def pieces(self) -> list[Callable[[], Table]]:
        """Picklable readers of consecutive parts, for other processes. A part may have no rows."""
        self._require_files()
        return [
            partial(_read_piece, assembly, piece, sheet.origin)
            for sheet, assembly in self._sheets()
            for piece in sheet.pieces(assembly.selection)
        ]

    @cached_property
    def is_float32(self) -> bool:
        """Whether every file holds float32, so that a fit in that precision rounds none."""
        if self.head.values.dtype != np.float32:
            return False
        if len(self._names) > 1 and not self.rereadable:
            return False
        return all(
            next(sheet.blocks(assembly.selection)).values.dtype == np.float32
            for sheet, assembly in itertools.islice(self._sheets(), 1, None)
        )

    def _open_first(self, like: Schema | None) -> Sheet:
        while True:
            try:
                sheet = open_sheet(self._names[0], _bare(self._options), like, self._usual_member)
                self._stored = sheet
                model = Schema(
                    tuple(filter(None, sheet.names)),
                    named=sheet.named,
                    decimal=sheet.decimal,
                    units=sheet.units,
                    image_shape=sheet.image_shape,
                    image_bits=sheet.image_bits,
                )
                self._later = [
                    partial(open_sheet, name, _bare(self._options), model, self._usual_member)
                    for name in self._names[1:]
                ]
                if self._later and self.rereadable:
                    sheet.look_ahead(self._later)
                return _arranged(sheet, self._options, like)
            except NoRowsError:
                if len(self._names) == 1:
                    raise
                self._names = self._names[1:]
                self._sizes = self._sizes and self._sizes[1:]

    def _require_files(self) -> None:
        if not self.rereadable:
            raise InputError(
                f"{self.head.origin} can be read only once, and this needs more. "
                "Save it to a file first."
            )

    def _sheets(self) -> Iterator[tuple[Sheet, Assembly]]:
        first, options = self._sheet, self._options
        yield first, self._assembly
        options = replace(options, transpose=first.transposed)
        for opener in self._later:
            try:
                sheet = opener()
            except NoRowsError:
                continue
            sheet.follow(self._stored)
            sheet = _arranged(sheet, options, None)
            yield sheet, self._assembly.moved(first, sheet)

    def _read(self) -> Iterator[Table]:
        rows = 0
        for number, (sheet, assembly) in enumerate(self._sheets()):
            with reading(sheet.origin):
                for block in sheet.blocks(assembly.selection):
                    self.fraction_read = self._fraction(number, block.fraction)
                    if block.values.shape[0]:
                        yield (table := replace(assembly.table(block), first_row=rows))
                        rows += table.n_rows
        self.fraction_read = 1.0

    def _fraction(self, file: int, within: float | None) -> float | None:
        if within is None:
            return None
        sizes = self._sizes or [1] * max(len(self._names), 1)
        return (sum(sizes[:file]) + within * sizes[file]) / sum(sizes)


def _read_piece(assembly: Assembly, piece: Piece, origin: str) -> Table:
    with reading(origin):
        return replace(assembly.table(piece()), first_row=None)


def _bare(options: ReadOptions) -> ReadOptions:
    return replace(options, transpose=False, labels=None)


def _arranged(sheet: Sheet, options: ReadOptions, like: Schema | None) -> Sheet:
    """The sheet turned the right way round, with its file of labels."""
    turn = options.transpose or (like and like.transposed and not has_columns_of(sheet, like))
    if options.transpose is None and like is None:
        turn = sheet.variables_in_rows
    if turn and not sheet.transposed:
        sheet = transposed(sheet, options)
    labels = sheet.label_file if options.labels is None else options.labels
    return sheet if labels is None else with_labels(sheet, labels)
