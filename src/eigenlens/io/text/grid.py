"""Rows of text cells as numbers: the careful reading that text files and workbooks share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from eigenlens.core.names import made_up_names
from eigenlens.io.sheet import Block, Selection, column_names, narrowed
from eigenlens.io.text.body import Body
from eigenlens.io.text.cells import read_carried, read_features, read_names, read_text
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.header import Heading, flat_cells
from eigenlens.io.text.notation import Notation, key
from eigenlens.io.text.summary_rows import summary_names, summary_note, without_named
from eigenlens.messages import Note, option

_BATCH_CELLS = 250_000  # Python's strings take ten times the room of the numbers


@dataclass(frozen=True, eq=False)
class Part:
    """Consecutive rows of one file, with their features read."""

    values: np.ndarray
    text: pl.DataFrame  # every other column, named by its index
    fraction: float | None = 1.0
    notes: tuple[Note, ...] = ()

    def summary_names(self) -> np.ndarray | None:
        return summary_names(self.values, self.text, self.fraction == 1)


@dataclass
class Grid:
    origin: str
    heading: Heading
    notation: Notation
    row_word: str = "line"
    gap: str | None = None  # the file's spelling of "missing", once one has been met
    is_bare: np.ndarray = field(init=False)  # which columns start with numbers that have no unit

    def __post_init__(self) -> None:
        header = self.heading.header
        self.names = made_up_names(self.heading.width) if header is None else column_names(header)

    def body(self, ends_file: bool) -> Body:
        return Body(self.heading, self._place, ends_file)

    def units(self, columns: Iterable[int]) -> dict[int, str]:
        """The units that are settled, by position among the columns."""
        units = self.notation.units
        keys = (key(self.names[i]) for i in columns) if units else ()
        return {at: units[name] for at, name in enumerate(keys) if name in units}

    def read(self, rows: Iterable[Row], features: Sequence[int], fraction: float | None) -> Part:
        """Any rows of the file, of which those that hold data are read."""
        body = self.body(fraction == 1)
        part = self.read_data(body.rows(rows), features)
        return replace(part, fraction=fraction, notes=(*part.notes, *body.notes))

    def read_data(self, rows: Iterable[Row], features: Sequence[int]) -> Part:
        width, chosen = self.heading.width, np.asarray(features, dtype=np.intp)
        others = np.setdiff1d(np.arange(width), chosen).tolist()
        names = [self.names[i] for i in features]
        notes: list[Note] = []
        values, texts = [], []
        for batch in self._batches(rows):
            if 0 in chosen:  # "Total" where a number belongs needs no further proof
                batch, called = without_named(batch)
                notes += map(summary_note, called)
            cells = flat_cells(batch, width)
            starts = np.arange(len(batch))[:, None] * width
            numbers = self._numbers(cells.gather((starts + chosen).ravel()), chosen, names, batch)
            values.append(narrowed(numbers.reshape(len(batch), len(chosen))))
            texts.append(pl.DataFrame({str(i): cells.gather_every(width, i) for i in others}))
        return Part(np.concatenate(values), pl.concat(texts), notes=tuple(notes))

    def block(self, part: Part, selection: Selection) -> Block:
        carried = {}
        for i in selection.carried:
            cells, name = part.text[str(i)], self.names[i]
            if i == selection.verbatim:
                carried[i] = read_names(cells)
            elif i in selection.text:
                carried[i] = read_text(cells)
            else:
                decimal = self.notation.decimal_for(cells, [name])
                carried[i] = read_carried(cells, decimal, self.notation.levels.get(key(name), ()))
        return Block(part.values, carried, part.fraction, notes=(*part.notes, *self.notation.notes))

    def _numbers(
        self, cells: pl.Series, features: np.ndarray, names: list[str], rows: list[Row]
    ) -> np.ndarray:
        known = self.units(features)
        parsed = read_features(
            cells,
            len(features),
            self.notation.decimal_for(cells, names),
            names.__getitem__,
            lambda row: self._place(rows[row]),
            known,
        )
        self.gap = parsed.gap or self.gap
        for at in (new := parsed.units.keys() - known.keys()):
            if self.is_bare[features[at]]:
                self.notation.units[key(names[at])] = ""
            else:
                self.notation.settle_units([names[at]], cells.gather_every(len(features), at))
        return self._numbers(cells, features, names, rows) if new else parsed.values

    def _place(self, row: Row) -> str:
        is_first = self.heading.header is None and row.line == self.heading.first_line
        doubt = f" (read as data; {option('header', 'yes')} makes it the header)"
        return f"{self.origin}, {self.row_word} {row.line}{doubt if is_first else ''}"

    def _batches(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        batch: list[Row] = []
        for row in rows:
            batch.append(row)
            if len(batch) * self.heading.width >= _BATCH_CELLS:
                yield batch
                batch = []
        yield batch
