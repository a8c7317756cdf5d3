"""A sheet whose cells are text, and whose reading is settled for the whole input."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from eigenlens.core.schema import Schema, match_columns
from eigenlens.io.sheet import SAMPLE_ROWS, Block, NoRowsError, Piece, Selection, Sheet
from eigenlens.io.text.cells import MOST_CODES, by_row, kinds_of, read_sample, read_text
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.grid import Grid, Part
from eigenlens.io.text.header import flat_cells
from eigenlens.io.text.notation import key
from eigenlens.io.text.numbers import Parsed, parse_numbers
from eigenlens.io.text.summary_rows import Tally, is_sum, summary_note, without_named

SAMPLE_CELLS = 30_000
Opener = Callable[[], Sheet]


class TypedSheet(Sheet):
    """A text file or a worksheet, judged by its first `rows` of data. A pipe has no `reopen`."""

    def __init__(
        self,
        grid: Grid,
        rows: list[Row],
        like: Schema | None,
        reopen: Opener | None,
    ) -> None:
        heading, self.grid = grid.heading, grid
        self.origin, self.names, self.named = grid.origin, grid.names, heading.header is not None
        self.subheaders, self.notes = heading.subheaders, heading.notes
        self.nameless = frozenset(i for i, name in enumerate(heading.header or ()) if not name)
        self._whole = _WholeInput([reopen] if reopen else [])
        self._trained_units = {key(name): unit for name, unit in like.units} if like else {}
        grid.notation.usual = like.decimal if like else None
        grid.notation.look_up = self._whole.columns if reopen else None

        if 0 in heading.numeric:  # a last "Total" must not turn a column of years to text
            rows = without_named(rows)[0]
        self._surveyed = pl.DataFrame()  # longer samples of some columns
        self._judge(flat_cells(rows, heading.width))

    @abstractmethod
    def parts(self, features: Sequence[int]) -> Iterator[Part]:
        """The file from its start."""

    @abstractmethod
    def part_readers(self, features: Sequence[int]) -> list[Callable[[], Part]]:
        """Picklable readers of consecutive parts."""

    def check(self, selection: Selection) -> None:
        """Refuse columns that the file does not hold in full."""

    def _judge(self, cells: pl.Series) -> None:
        """Take the columns' kinds and units from the first cells, which come row by row."""
        grid, self._cells = self.grid, cells
        self._samples: dict[int, np.ndarray] = {}
        self._parsed: Parsed = parse_numbers(cells, len(self.names), grid.notation.decimal)
        parsed = self._parsed
        self.kinds = kinds_of(cells, parsed)
        self.filler = frozenset(i for i in self.nameless if self.kinds[i] == "empty")
        grid.gap, grid.is_bare = parsed.gap, (np.abs(parsed.values) > 0).any(axis=0)
        grid.is_bare[list(parsed.units)] = False
        units = {self.names[i]: unit for i, unit in sorted(parsed.units.items())}
        self.units, self.decimal = tuple(units.items()), grid.notation.decimal
        # New data may leave a unit out, but must not have another than the model's.
        grid.notation.units = {
            key(name): self._trained_units.get(key(name), unit) for name, unit in units.items()
        }

    def sample(self, column: int) -> np.ndarray:
        if column not in self._samples:
            cells, decimal = self._sample_cells(column), self.grid.notation.decimal
            is_words = self.kinds[column] == "text" and self._parsed.words[:, column].any()
            self._samples[column] = read_text(cells) if is_words else read_sample(cells, decimal)
        return self._samples[column]

    def _sample_cells(self, column: int) -> pl.Series:
        cells = self._surveyed.get_column(str(column), default=None)
        if cells is None:
            cells = self._cells.gather_every(len(self.names), column)
        return cells.head(SAMPLE_ROWS)

    def look_ahead(self, later: Sequence[Opener]) -> None:
        """Fill the sample from the later files, so that it is what one long file would give."""
        self._whole.openers += later
        notation, batches = self.grid.notation, [self._cells]
        is_complete, self.sampled_whole = self.sampled_whole, False
        sheets = _opened(later)
        while is_complete and not self._surveyed.width and sum(map(len, batches)) < SAMPLE_CELLS:
            sheet = next(sheets, None)
            if not isinstance(sheet, TypedSheet):
                self.sampled_whole = sheet is None
                break
            found = match_columns(self.names, sheet.names)
            if len(found) < len(self.names) or len({notation.decimal, sheet.decimal} - {None}) > 1:
                break
            starts = np.arange(0, len(sheet._cells), len(sheet.names))[:, None]
            batches.append(sheet._cells.gather((starts + [found[n] for n in self.names]).ravel()))
            notation.decimal, is_complete = notation.decimal or sheet.decimal, sheet.sampled_whole
        if len(batches) > 1:
            self._judge(pl.concat(batches))

    def follow(self, first: Sheet) -> None:
        if isinstance(first, TypedSheet):
            shared = first.grid.notation
            # A file whose own numbers prove another decimal mark keeps it.
            own = replace(shared, decimal=self.decimal)
            self.grid.notation, self._whole = own if self.decimal else shared, first._whole

    def blocks(self, selection: Selection) -> Iterator[Block]:
        finish = self._finisher(selection)
        for number, part in enumerate(self.parts(selection.features)):
            yield finish(part, not number and part.fraction == 1)

    def pieces(self, selection: Selection) -> list[Piece]:
        finish, readers = self._finisher(selection), self.part_readers(selection.features)
        if not self._whole.is_prepared:  # what many workers would each look up, look up once
            self._whole.is_prepared = True
            is_empty = np.isnan(self._parsed.values).all(axis=0)
            empty = [self.names[i] for i in selection.features if is_empty[i]]
            if empty and not self.sampled_whole:
                self.grid.notation.settle_units(empty, self._cells.clear())
            if len(readers) > 1 and "text" in self.kinds:  # each file may end in a total
                finish(readers[-1](), False)
        return [partial(_read_piece, finish, read, len(readers) == 1) for read in readers]

    def _finisher(self, selection: Selection) -> Callable[[Part, bool], Block]:
        self.check(selection)
        levels = self.grid.notation.levels
        is_all_seen = self.sampled_whole and not self._surveyed.width
        for i in () if is_all_seen else set(selection.carried) - selection.text:
            if (name := key(self.names[i])) not in levels:
                spellings = self._sample_cells(i).str.strip_chars().unique().drop_nulls()
                levels[name] = spellings.to_list() if len(spellings) <= MOST_CODES else []
        return partial(_finish, self.grid, self._whole, selection)


def _read_piece(
    finish: Callable[[Part, bool], Block], read: Callable[[], Part], alone: bool
) -> Block:
    return finish(read(), alone)


def _finish(grid: Grid, whole: _WholeInput, selection: Selection, part: Part, alone: bool) -> Block:
    """The part as a block, without its summary rows. `alone` says that it is all of its file."""
    names = part.summary_names() if selection.features else None
    summaries = whole.judged(grid, selection.features, part, names, alone)
    if names is not None and (found := [n for n in dict.fromkeys(names) if n in summaries]):
        kept = ~np.isin(names, found)
        notes = (*part.notes, *map(summary_note, found))
        text = part.text.filter(kept) if part.text.width else part.text
        part = Part(part.values[kept], text, part.fraction, notes)
    return grid.block(part, selection)


@dataclass
class _WholeInput:
    """All the files of one table, to be read again where one block cannot decide alone."""

    openers: list[Opener]  # none for a pipe
    summaries: frozenset[str] | None = None  # the names of the summary rows, once they are known
    is_prepared: bool = False
    tally: Tally = field(default_factory=Tally)  # of a pipe, so far

    def columns(self, names: Sequence[str]) -> Iterator[pl.Series]:
        """The cells of the named columns, part by part and row by row."""
        for sheet in _opened(self.openers):
            found = match_columns(names, sheet.names)
            if isinstance(sheet, TypedSheet) and len(found) == len(names):
                for part in sheet.parts(()):
                    yield by_row(part.text.select([str(found[name]) for name in names]))

    def judged(
        self, grid: Grid, features: Sequence[int], part: Part, names: np.ndarray | None, alone: bool
    ) -> frozenset[str]:
        """The names of the summary rows. Only a block that may hold one costs a pass."""
        if self.summaries is not None:
            return self.summaries
        if not self.openers and not alone and features and part.text.width:
            self.tally.add(part.values, names, part.fraction == 1)
            return frozenset() if names is None else self.tally.verdict()
        if names is None or not any(map(is_sum, set(names))):
            return frozenset()
        tally = Tally()
        if alone and len(self.openers) < 2:
            tally.add(part.values, names, ends_file=True)
        else:
            self._add_all(tally, grid, [grid.names[i] for i in features])
        self.summaries = tally.verdict()
        return self.summaries

    def _add_all(self, tally: Tally, grid: Grid, features: list[str]) -> None:
        for sheet in _opened(self.openers):
            found = match_columns(features, sheet.names)
            if isinstance(sheet, TypedSheet) and len(found) == len(features):
                decimal = sheet.decimal or grid.notation.decimal
                sheet.grid.notation = replace(grid.notation, decimal=decimal)
                for part in sheet.parts([found[name] for name in features]):
                    tally.add(part.values, part.summary_names(), part.fraction == 1)


def _opened(openers: Sequence[Opener]) -> Iterator[Sheet]:
    for opener in openers:
        try:
            yield opener()
        except NoRowsError:
            continue
