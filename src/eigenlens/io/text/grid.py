"""Rows of text cells as a block: the careful reading that text files and workbooks share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.names import made_up_names
from eigenlens.errors import InputError
from eigenlens.io.sheet import Block, Selection, Sheet, column_names, narrowed
from eigenlens.io.text.cells import read_carried, read_features, read_names
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.header import Heading, flat_cells
from eigenlens.io.text.numbers import find_decimal

_COMMENT = re.compile(r"[#!](?!\d)|```|\x1a")  # "#3" names a row
_BATCH_CELLS = 250_000  # Python's strings take ten times the room of the numbers


@dataclass
class Grid:
    origin: str
    heading: Heading
    decimal: str | None  # None until a number has shown it
    likely_decimal: str | None = None
    row_word: str = "line"
    gap: str | None = None  # the file's spelling of "missing", once one has been met

    def __post_init__(self) -> None:
        header = self.heading.header
        self.names = made_up_names(self.heading.width) if header is None else column_names(header)

    def describe(self, sheet: Sheet) -> None:
        """Tell a sheet what the heading says, once it knows the kinds of its columns."""
        header = self.heading.header
        sheet.origin, sheet.names, sheet.named = self.origin, self.names, header is not None
        sheet.subheaders, sheet.notes = self.heading.subheaders, self.heading.notes
        sheet.nameless = frozenset(i for i, name in enumerate(header or ()) if not name)
        sheet.filler = frozenset(i for i in sheet.nameless if sheet.kinds[i] == "empty")

    def read(self, rows: Iterable[Row], selection: Selection) -> tuple[np.ndarray, pl.DataFrame]:
        """The features, and the text of the carried columns under their indices."""
        width, features = self.heading.width, np.asarray(selection.features, dtype=np.intp)
        values, texts = [], []
        for batch in self._batches(rows):
            cells = flat_cells(batch, width)
            starts = np.arange(len(batch))[:, None] * width
            numbers = self._numbers(cells.gather((starts + features).ravel()), features, batch)
            values.append(narrowed(numbers.reshape(len(batch), len(features))))
            texts.append({i: [row.cells[i] for row in batch] for i in selection.carried})
        text = {str(i): [cell for part in texts for cell in part[i]] for i in selection.carried}
        return np.concatenate(values), pl.DataFrame(text, schema=dict.fromkeys(text, pl.String))

    def block(
        self, values: np.ndarray, text: pl.DataFrame, selection: Selection, fraction: float | None
    ) -> Block:
        carried = {
            i: read_names(text[str(i)])
            if i == selection.verbatim
            else read_carried(text[str(i)], self.decimal, i in selection.text)
            for i in selection.carried
        }
        return Block(values, carried, fraction, ends_typed_file=fraction == 1)

    def _numbers(self, cells: pl.Series, features: np.ndarray, rows: list[Row]) -> np.ndarray:
        self.decimal = self.decimal or find_decimal(cells, self.likely_decimal, self.origin)
        parsed = read_features(
            cells,
            len(features),
            self.decimal,
            lambda column: self.names[features[column]],
            lambda row: self._place(rows[row]),
        )
        self.gap = parsed.gap or self.gap
        return parsed.values

    def _place(self, row: Row) -> str:
        is_first = self.heading.header is None and row.line == self.heading.first_line
        doubt = " (read as data; --header yes makes it the header)" if is_first else ""
        return f"{self.origin}, {self.row_word} {row.line}{doubt}"

    def _batches(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        batch: list[Row] = []
        for row in self._data_rows(rows):
            batch.append(row)
            if len(batch) * self.heading.width >= _BATCH_CELLS:
                yield batch
                batch = []
        yield batch

    def _data_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows without comments, a footnote, or the header again as in joined files."""
        width, header = self.heading.width, self.heading.header
        repeated = header if header and any(name[:1].isalpha() for name in header) else None
        footnote, last_line = None, None
        for row in rows:
            cells = row.cells
            if len(cells) >= width and not any(map(str.strip, cells[width:])):
                if footnote:  # the table goes on, so it was none
                    raise self._ragged(footnote)
                if cells != repeated:
                    yield row
            elif not _COMMENT.match(cells[0]):
                stands_apart = footnote or (last_line and row.line > last_line + 1)
                if not (stands_apart and len(cells) < width and _is_prose(cells)):
                    raise self._ragged(row)
                footnote = footnote or row
            last_line = row.line

    def _ragged(self, row: Row) -> InputError:
        count = len(row.cells)
        return InputError(
            f"{self._place(row)} has {count:,} cell{'s' * (count != 1)} where the table has "
            f"{self.heading.width:,} columns. Correct or remove the {self.row_word}; if the table "
            "was misjudged, give --separator or --header."
        )


def _is_prose(cells: list[str]) -> bool:
    return all(any(map(str.isalpha, cell)) for cell in cells if cell)
