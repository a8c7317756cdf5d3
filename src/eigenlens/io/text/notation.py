"""How one input writes its numbers: the same way in every block, and in every file."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.io.text.numbers import (
    find_decimal,
    has_marks,
    is_unclear,
    parse_numbers,
    unclear_mark,
)
from eigenlens.messages import Note, option


@dataclass
class Notation:
    """What the first rows leave open is looked up in the whole input, once it is needed.

    Each block then gets the same answer, in whatever order or process it is read.
    """

    origin: str
    decimal: str | None  # None until a number has shown it
    likely: str | None = None  # the decimal mark where 1,234 is all there is to go by
    usual: str | None = None  # the decimal mark of the model's data, which also settles 1.234
    units: dict[str, str] = field(default_factory=dict)  # by `key`
    levels: dict[str, list[str]] = field(default_factory=dict)  # of columns that may be codes
    notes: tuple[Note, ...] = ()
    # The cells of the named columns, row by row. None for a pipe, which cannot go back.
    look_up: Callable[[Sequence[str]], Iterable[pl.Series]] | None = None

    def decimal_for(self, cells: pl.Series, names: Sequence[str]) -> str | None:
        if self.decimal is None and has_marks(cells):
            batches = self._from_the_start(names, cells)
            found = find_decimal(batches, self.usual or self.likely, self.origin)
            if not (found or self.usual) and self.likely == ",":
                self._doubt_points(cells, len(names))
            self.decimal = found or self.usual or "."
        return self.decimal

    def settle_units(self, names: Sequence[str], cells: pl.Series) -> None:
        """For columns whose first rows hold no number but 0: their first others set the unit."""
        for batch in self._from_the_start(names, cells):
            parsed = parse_numbers(batch, len(names), self.decimal)
            for i in {*parsed.units, *np.flatnonzero((np.abs(parsed.values) > 0).any(axis=0))}:
                self.units.setdefault(key(names[i]), parsed.units.get(i, ""))
            if all(key(name) in self.units for name in names):
                return

    def _doubt_points(self, cells: pl.Series, width: int) -> None:
        """Between semicolons, 1.500 may be a thousand and a half, above all beside 980."""
        doubtful = is_unclear(cells, ".")
        if not doubtful.any():
            return
        example = cells.filter(doubtful)[0]
        is_bare = cells.str.contains("^ *[1-9][0-9]{0,2} *$")
        points, bare = (
            m.fill_null(False).to_numpy().reshape(-1, width) for m in (doubtful, is_bare)
        )
        if (points.any(axis=0) & bare.any(axis=0)).any():
            raise unclear_mark(self.origin, example)
        sentence = f"The point in {quoted(example)} was taken for the decimal mark."
        self.notes = (Note("decimal", sentence, option("decimal", "comma")),)

    def _from_the_start(self, names: Sequence[str], cells: pl.Series) -> Iterator[pl.Series]:
        return itertools.chain(self.look_up(names) if self.look_up else (), [cells])


def key(name: str) -> str:
    """A column's name in a form that all the files of one table share."""
    return "".join(name.casefold().replace("_", " ").split())
