"""Reading a table: block by block, or whole as the join of the same blocks."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache, cached_property, partial, reduce
from pathlib import Path

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io.assembly import Assembly, concatenated, missing_codes, with_group_note
from eigenlens.io.finishing import Finish, TablePiece, leaking_columns
from eigenlens.io.inputs import STDIN, reading
from eigenlens.io.matching import match_roles
from eigenlens.io.missing_codes import (
    Extremes,
    may_hold_codes,
    suspect_extremes,
    with_gaps,
)
from eigenlens.io.opening import open_data, open_sheet
from eigenlens.io.options import ReadOptions, check_keywords
from eigenlens.io.paths import expand, is_paths
from eigenlens.io.roles import assign_roles
from eigenlens.io.samples import Descriptions
from eigenlens.io.sheet import NoRowsError, Sheet, check_finite
from eigenlens.io.target import Lacking
from eigenlens.io.transposing import oriented
from eigenlens.messages import option


def read(source: Data, **options: Data) -> Table:
    """Read a file, several files, an array or a data frame, and give its columns roles.

    Parameters
    ----------
    source
        A path, a glob, a list of paths, "-" for standard input, or the data itself.
    **options
        The fields of `ReadOptions`, such as `label="species"` and `drop=["year"]`.
    """
    check_keywords(options)
    return read_table(source, ReadOptions(**options))


def read_table(
    source: Data, options: ReadOptions | None = None, like: Schema | None = None
) -> Table:
    """The whole table. The parameters are those of `open_stream`."""
    if options is None and like is not None and _is_features_alone(source, like):
        return _array_as_table(source, like)
    stream = open_stream(source, options, like)
    with reading(stream.head.origin):
        return concatenated(stream.blocks())


def open_stream(
    source: Data, options: ReadOptions | None = None, like: Schema | None = None, test: Data = None
) -> TableStream:
    """Open a table to be read in blocks.

    Parameters
    ----------
    source
        As for `read`.
    options
        What the user has said about it.
    like
        A model's schema, if this is new data for it: the table is then read as its training rows
        were, and has its features in its order.
    test
        The test data that goes with `source`. The column that it lacks is the label.
    """
    return TableStream(source, options or ReadOptions(), like, test)


def _is_features_alone(source: Data, trained: Schema) -> bool:
    return (
        type(source) is np.ndarray
        and source.dtype in (np.float64, np.float32, np.uint8)
        and source.shape[1:] == (len(trained.features),)
        and source.size > 0
        and not trained.categorical
    )


def _array_as_table(values: np.ndarray, trained: Schema) -> Table:
    """An array has no columns to give roles to, which matters when it is a single row."""
    check_finite(values, trained.features.__getitem__, lambda row: f"the data, row {row + 1}")
    schema = replace(
        trained, label=None, row_name=None, annotations=(), groups=None, dropped=(), columns=()
    )
    return with_gaps(Table(schema, values))


class TableStream:
    """A table that is read in blocks, each with the columns and roles of `head`, the first.

    A missing-value code may first show in a later block. The schema and notes of `head` then gain
    it; the blocks before do not hold it, so they need no change.
    """

    def __init__(
        self, source: Data, options: ReadOptions, trained: Schema | None, test: Data = None
    ) -> None:
        self._source, self._options, self._trained = source, options, trained
        self._names = expand(source) if is_paths(source) else []
        paths = [Path(name) for name in self._names if name != STDIN]
        self.rereadable = len(paths) == len(self._names) and all(
            path.is_file() or path.is_dir() for path in paths
        )
        sizes = [path.stat().st_size for path in paths if path.is_file()]
        self._sizes = sizes if sizes and len(sizes) == len(self._names) else None
        self.size_bytes: int | None = sum(sizes) if self._sizes else None  # as stored
        self.fraction_read: float | None = None

        self._stored = self._open_first()
        self._later = [self._opener(name, _as_schema(self._stored)) for name in self._names[1:]]
        with reading(self._stored.origin):
            if self._later and self.rereadable:
                self._stored.look_ahead(self._later)
            self._sheet, options = oriented(self._stored, options, trained, test is not None)
            descriptions = Descriptions(self._sheet, options, trained)
            self._assembly = self._assemble(*descriptions.left_to_data(), test)

        blocks = self._assembled(self._sheet)
        first = next(blocks, None)
        if first is None:
            raise InputError(f"{self._sheet.origin} has no rows of data.")
        n_rows = first.n_rows if self.fraction_read == 1 else self._known_rows()
        codes = missing_codes(options, trained)
        is_decided = trained is not None or options.missing_codes is not None
        joins = descriptions.joins(first, source, n_rows)
        self._finish = Finish(joins, codes if is_decided else None)
        if joins and trained is None and not options.encoded_columns:
            self._finish = replace(self._finish, leaks=leaking_columns(self._finish.joined(first)))
        self.head: Table = with_group_note(self._finished(first))
        self._started: Iterator[Table] | None = blocks

    def blocks(self) -> Iterator[Table]:
        """Every block, from the first. None is empty, and their dtypes may differ."""
        blocks, self._started = self._started, None
        n_rows = 0
        if blocks is None:
            self._require_files()
            blocks = self._assembled(self._sheet)
        else:
            n_rows = self.head.n_rows
            yield self.head
        for block in blocks:
            n_rows += block.n_rows
            yield self._finished(block)
        for join in self._finish.joins:
            join.check_count(n_rows, self.head.origin)

    def pieces(self) -> list[Callable[[], Table]]:
        """Picklable readers of consecutive parts, for other processes. A part may have no rows."""
        self._require_files()
        n_rows = self._known_rows()
        if n_rows is None and any(join.is_by_position for join in self._finish.joins):
            raise InputError(
                f"Workers cannot tell which rows of {self.head.origin} they hold, so "
                f"{option('labels')} needs names. Add them, put the labels in a column, or work "
                "without Dask."
            )
        pieces = [
            TablePiece(assembly, piece, sheet.origin, n_rows, self._finish)
            for sheet, assembly in self._sheets(self._sheet)
            for piece in sheet.pieces(assembly.selection)
        ]
        # Workers cannot confer, so a late code is looked for here, in the middle and at the end.
        if self._finish.codes is None and may_hold_codes(self.head):
            for number in {len(pieces) // 2, len(pieces) - 1} - {0}:
                self._look_for_codes(self._finish.joined(pieces[number].assembled()))
        return [replace(piece, finish=self._finish) for piece in pieces]

    @cached_property
    def is_float32(self) -> bool:
        """Whether every file holds float32, so that a fit in that precision rounds none."""
        if self.head.values.dtype != np.float32 or (self._later and not self.rereadable):
            return False
        return all(
            next(sheet.blocks(assembly.selection)).values.dtype == np.float32
            for sheet, assembly in itertools.islice(self._sheets(self._sheet), 1, None)
        )

    def _opener(self, name: str, like: Schema | None) -> Callable[[], Sheet]:
        member = "train" if self._trained is None else "test"  # of a zip file from Kaggle
        return partial(open_sheet, name, self._options, like, member)

    def _open_first(self) -> Sheet:
        if not self._names:
            return open_data(self._source, self._options, self._trained)
        while True:
            try:
                return self._opener(self._names[0], self._trained)()
            except NoRowsError:
                if len(self._names) == 1:
                    raise
                self._names = self._names[1:]
                self._sizes = self._sizes and self._sizes[1:]

    def _assemble(self, options: ReadOptions, trained: Schema | None, test: Data) -> Assembly:
        sheet = self._sheet
        if trained is None:
            roles = assign_roles(sheet, options, cache(partial(self._lacking_in, test)))
        else:
            roles = match_roles(sheet, options, trained)
        assembly = Assembly.of(sheet, roles, options, trained)
        if not self._later:
            return assembly
        origin = f"{sheet.origin} and {len(self._later):,} more"
        return replace(assembly, template=replace(assembly.template, origin=origin))

    def _lacking_in(self, test: Data) -> Lacking:
        """Only sources that can be opened twice are compared: a pipe's start would be lost."""
        sheet = self._sheet
        if test is None or not sheet.named or sheet.transposed or isinstance(test, Iterator):
            return Lacking()
        options = replace(self._options, sheet=None, labels=None)
        if not is_paths(test):
            is_frame = hasattr(test, "collect_schema") or hasattr(test, "columns")
            return Lacking.of(sheet, open_data(test, options)) if is_frame else Lacking()
        name = expand(test)[0]
        if not Path(name).is_file():
            return Lacking()
        return Lacking.of(sheet, open_sheet(name, options, _as_schema(self._stored), "test"))

    def _known_rows(self) -> int | None:
        return None if self._later else self._sheet.n_rows or None

    def _require_files(self) -> None:
        if not self.rereadable:
            raise InputError(
                f"{self._sheet.origin} can be read only once, and this needs more. "
                "Save it to a file first."
            )

    def _sheets(self, first: Sheet) -> Iterator[tuple[Sheet, Assembly]]:
        yield first, self._assembly
        options = replace(self._options, transpose=first.transposed)
        for opener in self._later:
            try:
                sheet = opener()
            except NoRowsError:
                continue
            sheet.follow(self._stored)
            sheet = oriented(sheet, options, None)[0]
            yield sheet, self._assembly.moved(first, sheet)

    def _assembled(self, first: Sheet) -> Iterator[Table]:
        """The blocks as the files hold them."""
        n_rows = 0
        for number, (sheet, assembly) in enumerate(self._sheets(first)):
            with reading(sheet.origin):
                for block in sheet.blocks(assembly.selection):
                    self.fraction_read = self._fraction(number, block.fraction)
                    table = replace(assembly.table(block), first_row=n_rows)
                    n_rows += table.n_rows
                    if table.n_rows:
                        yield table
        self.fraction_read = 1.0

    def _fraction(self, file: int, within: float | None) -> float | None:
        if within is None:
            return None
        sizes = self._sizes or [1] * max(len(self._names), 1)
        return (sum(sizes[:file]) + within * sizes[file]) / sum(sizes)

    def _finished(self, block: Table) -> Table:
        block = self._finish.joined(block, is_last=self.fraction_read == 1)
        self._look_for_codes(block)
        return self._finish.with_gaps(block)

    def _look_for_codes(self, block: Table) -> None:
        """Settle the missing-value codes on the whole input, once a block gives cause to."""
        if self._finish.codes is not None or (extremes := suspect_extremes(block)) is None:
            return
        is_whole = block.first_row == 0 and self.fraction_read == 1
        if self.rereadable and not is_whole:
            # The first pass may be under way, so this one opens the files for itself.
            first = self._sheet if self._sheet.transposed else self._reopened()
            fraction, blocks = (
                self.fraction_read,
                map(deepcopy(self._finish).joined, self._assembled(first)),
            )
            extremes = reduce(Extremes.merge, map(Extremes.of, filter(may_hold_codes, blocks)))
            self.fraction_read = fraction
        codes = extremes.codes(block)
        if codes or self.rereadable:  # a pipe's next block may tell more
            self._finish = replace(self._finish, codes=codes, are_found=True)
        if codes and hasattr(self, "head"):
            self.head = self._finish.with_gaps(self.head)

    def _reopened(self) -> Sheet:
        sheet = self._open_first()
        if self._later:
            sheet.look_ahead(self._later)
        return sheet


def _as_schema(sheet: Sheet) -> Schema:
    """What the first file settles for the files that are opened after it."""
    return Schema(
        tuple(filter(None, sheet.names)),
        named=sheet.named,
        image_shape=sheet.image_shape,
        image_bits=sheet.image_bits,
        decimal=sheet.decimal,
        units=sheet.units,
    )
