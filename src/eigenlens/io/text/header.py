"""Where a table starts among its first rows, and whether one of them names the columns."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.sheet import NoRowsError
from eigenlens.io.text.cells import read_names
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.numbers import UNITS, is_word, looks_like_number, parse_numbers
from eigenlens.io.text.numeric_header import numbers_are_names
from eigenlens.io.vocabulary import is_usual_name
from eigenlens.messages import Note, option

_UNIT = re.compile(rf"[(\[].*[)\]]|.{{0,8}}[%°/$€].{{0,8}}|{UNITS}|units?")
_LEAST_TABLE_ROWS = 4  # fewer rows of numbers above a table are details of the export
_MOST_CLAUSES = 4  # that the commas of a title may cut it into
_RIVAL_TABLE = 10  # and so is a table above one that is this many times as long


@dataclass(frozen=True)
class Heading:
    header: list[str] | None  # as many cells as the table has columns
    width: int  # without the empty columns at the end
    fields: int  # how many cells a row usually has
    first_line: int  # of the data
    numeric: tuple[int, ...]  # the columns that hold mostly numbers
    subheaders: tuple[list[str], ...] = ()
    notes: tuple[Note, ...] = ()


def flat_cells(rows: Sequence[Row], width: int) -> pl.Series:
    """The cells row by row, with each row cut or padded to the width."""
    cells: list[str] = []
    for row in rows:
        cells += row.cells if len(row.cells) == width else (row.cells + [""] * width)[:width]
    return pl.Series(cells, dtype=pl.String)


def find_heading(
    rows: list[Row],
    decimal: str | None,
    header: bool | int | str | None,
    like: Schema | None,
    origin: str,
    is_spaced: bool = False,
) -> Heading:
    """`is_spaced` says that spaces separate the cells, so that a title can pass for a header."""
    if not rows:
        raise InputError(f"{origin} is empty. Check that it was saved or exported in full.")
    is_given = not (header is None or isinstance(header, bool))
    if is_given:
        if not any(row.line == header for row in rows):
            raise InputError(f"{origin} has no header on line {header}. Check {option('header')}.")
        rows = list(itertools.dropwhile(lambda row: row.line != header, rows))
    rows = _first_table(rows)
    widths = Counter(len(row.cells) for row in rows[min(len(rows) // 2, 30) :] if _is_content(row))
    fields = max(widths, key=lambda n: (widths[n], n == len(rows[0].cells), n), default=1)
    top = _Top(rows, fields, decimal)
    at = 0 if is_given else top.header_candidate(is_spaced)
    is_header = top.is_header(at, like, origin) if header is None else bool(header)
    start = top.end_of_header(at) if is_header else at
    if start == len(rows):
        raise NoRowsError(f"{origin} has a header but no rows of data.")

    width = 0
    for row in rows[start:]:
        if (width := max(width, _filled_width(row.cells[:fields]))) == fields:
            break
    names, notes = None, []
    if is_header:
        names = _names(rows[at].cells, width, fields)
        if len(rows[at].cells) == width - 1:
            _check_row_names(rows[at], rows[start:], origin)
        width = len(names)
    else:
        notes.append(("No header was found, so columns are x1, x2, ....", option("header", "yes")))
    if is_header and header is None and top.numbers[at].any() and not top.words[at].any():
        notes.append(("The first row's numbers were taken as names.", option("header", "no")))
    if at:
        notes.append((f"The table starts on line {rows[at].line}.", option("header")))
    between = rows[at + is_header : start]
    return Heading(
        names,
        width,
        fields,
        rows[start].line,
        tuple(top.number_columns.tolist()),
        tuple(_names(row.cells, width, fields)[:width] for row in between),
        (
            *(Note("header", *note) for note in notes),
            *(Note("header", f"Line {row.line} is text under the header.") for row in between),
        ),
    )


def _first_table(rows: list[Row]) -> list[Row]:
    """The rows, without the text or the second table that may follow the first table."""
    has_header, count = False, 0
    if not any(row.after_gap for row in rows[1:]):
        return rows
    for i, row in enumerate(rows):
        numbers = sum(map(looks_like_number, row.cells[:50]))
        if count >= _LEAST_TABLE_ROWS and row.after_gap and numbers < 2:
            below = sum(any(map(looks_like_number, other.cells[:50])) for other in rows[i:])
            return rows[:i] if below < _RIVAL_TABLE * count else rows
        if has_header and numbers > 1:
            count += 1
        elif count < _LEAST_TABLE_ROWS:
            has_header, count = sum(map(is_word, row.cells[:50])) > 1, 0
    return rows


def _check_row_names(header: Row, rows: list[Row], origin: str) -> None:
    """A header that is one name short is R's, unless the first column cannot name the rows."""
    if len({row.cells[0] for row in rows}) < 0.9 * len(rows):
        raise InputError(
            f"{origin}, line {header.line}: the header has {len(header.cells):,} names, but the "
            f"rows have one more cell. Add the missing name, or check {option('separator')}."
        )


def _names_a_column(cell: str, below: list[Row]) -> bool:
    """True for "gene" and "Sample name", but not "Mexico City", nor "id_a" above "id_b"."""
    word = re.split(r"[ _-]", cell)[0]
    is_name = is_usual_name(word) and is_usual_name(cell.split(" (")[0])
    start = cell[: len(word) + 1]
    return is_name and all(row.cells[0].strip()[: len(word) + 1] != start for row in below)


def _is_content(row: Row) -> bool:
    return len(row.cells) > 3 or not row.cells[0].startswith(("#", "```"))


def _filled_width(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def _names(cells: list[str], width: int, fields: int) -> list[str]:
    if cells[0] == "#" and len(cells) > fields:  # NumPy's savetxt writes the header as a comment
        cells = cells[1:]
    names = read_names([cells[0].removeprefix("# "), *cells[1:]]).tolist()
    if len(names) == width - 1:  # R leaves out the cell above the row names
        return ["", *names]
    return (names + [""] * width)[: max(width, _filled_width(names))]


class _Top:
    """The first rows, seen through the columns in which the lower ones have numbers."""

    def __init__(self, rows: list[Row], fields: int, decimal: str | None) -> None:
        self.rows, self.fields = rows, fields
        parsed = parse_numbers(flat_cells(rows, fields), fields, decimal)
        is_number = ~np.isnan(parsed.values)
        lower = slice(len(rows) // 2, None)
        numeric = is_number[lower].sum(axis=0) >= parsed.words[lower].sum(axis=0).clip(min=1)
        self.text_columns = np.flatnonzero(~numeric & parsed.words[lower].any(axis=0))
        self.number_columns = np.flatnonzero(numeric)
        self.values = parsed.values[:, numeric]
        self.numbers, self.words = is_number[:, numeric], parsed.words[:, numeric]
        self.filled = (is_number | parsed.words).sum(axis=1)
        self.usual_fill = float(np.median(self.filled[lower]))

    def header_candidate(self, is_spaced: bool) -> int:
        """The row that names the columns if any does; otherwise the first row of data."""
        rows = self.rows
        fits = np.array([len(row.cells) >= self.fields - 1 for row in rows])
        # The cell above the row names is often empty, and counts all the same.
        corner = np.array([not row.cells[0].strip() for row in rows])
        is_full = fits & (self.filled > self.usual_fill / 2)
        is_data = is_full & (self.numbers.sum(axis=1) > self.words.sum(axis=1))
        first = int(is_data.argmax() if is_data.any() else is_full.argmax())
        # Where only the row names are numbers, the header has nothing above numbers.
        has_names = (self.words | self.numbers).any(axis=1)
        has_names |= corner & (self.number_columns.tolist() == [0])
        may_head = fits & has_names & (self.filled + corner > self.usual_fill / 2)
        above = np.flatnonzero(may_head[:first]).tolist()
        if not above:  # rows of data with many gaps may come before the first full one
            while first and self._is_bare(first - 1):
                first -= 1
            return first

        def merit(i: int) -> tuple[bool, bool, int]:
            """A title, a comment, or a row of groups or units scores less than the header."""
            cells = rows[i].cells
            variety = len({cell.strip() for cell in cells} - {""}) + int(corner[i])
            is_comment = cells[0] == "#" or cells[0].startswith("# ")
            return not is_comment, _filled_width(cells) <= self.fields + is_comment, variety

        best = max(reversed(above), key=merit)
        while best - 1 in above and not rows[best].after_gap:  # of several, the first has the names
            (*upper, names), (*lower, most) = merit(best - 1), merit(best)
            if upper != lower or names < 0.9 * most or self._is_title(best - 1, is_spaced):
                break
            best -= 1
        if merit(first) > merit(best) and numbers_are_names(
            self.values[first], self.values[first + 1 :]
        ):
            return first
        return best

    def _is_title(self, row: int, is_spaced: bool) -> bool:
        """Whether a row with as many cells as the next is a title, or a detail and its value."""
        if self._is_units(row + 1) or self.numbers[row + 1].any():
            return False
        upper, lower = ([cell.count(" ") for cell in self.rows[i].cells] for i in (row, row + 1))
        has_number = self.numbers[row].any()
        is_prose = len(upper) <= _MOST_CLAUSES and max(upper) > 1 and not any(lower)
        return bool(is_spaced or has_number or is_prose or (len(upper) == 2 and not all(lower)))

    def end_of_header(self, row: int) -> int:
        """The first row of data under the header."""
        start, last = row + 1, len(self.rows) - 1
        for i in range(start + 1, min(start + 4, last)):
            if self.numbers[start : i + 1].any() or self.words[i - 1].sum() < 2:
                break
            if self.filled[i] == 1 and not self.words[i].any():
                return i + 1  # under several rows of names, pandas gives the index's name a row
        while start < last and self._is_subheader(start):
            start += 1
        return start

    def _is_bare(self, row: int) -> bool:
        """Whether a row has no word that data would not have."""
        words = self.filled[row] - self.numbers[row].sum()
        cells = self.rows[row].cells
        if len(cells) != self.fields:  # a ragged row of data must not pass for a title
            return bool(words == 0 and len(cells) > 1)
        expected = sum(bool(cells[i].strip()) for i in self.text_columns)
        has_gaps = len(cells) - cells.count("") > self.filled[row]
        return bool(words == 0 or (words == expected and (self.numbers[row].any() or has_gaps)))

    def _is_units(self, row: int) -> bool:
        units = sum(bool(_UNIT.fullmatch(cell.strip())) for cell in self.rows[row].cells)
        return bool(units > self.words[row].sum() / 2)

    def _is_subheader(self, row: int) -> bool:
        """Whether a row under the header gives units or groups."""
        cells = self.rows[row].cells
        if not "".join(cells).strip("-= "):  # no units, or a rule
            return True
        if self.numbers[row].any() or not self.words[row].any() or len(cells) > self.fields:
            return False
        words = [cells[i] for i in self.number_columns[self.words[row]]]
        if self._is_units(row):
            return True
        is_full = len(words) >= min(3, len(self.number_columns) - 1)
        return is_full and len(set(words)) > 1 and any(map(is_word, words))

    def is_header(self, row: int, like: Schema | None, origin: str) -> bool:
        cells = [cell.strip() for cell in self.rows[row].cells]
        if like is not None and like.named and set(like.features) <= set(cells):
            return True
        below = self.rows[row + 1 :]
        if _names_a_column(cells[0], below):
            return True
        numbers = self.values[row][self.numbers[row]]
        n_words = int(self.words[row].sum())
        if len(cells) == self.fields - 1 and 0 in self.text_columns:  # as R writes it
            return all(other.cells[-1].strip() for other in below) or n_words > 0
        if not below and self.filled[row] - len(numbers) >= max(len(numbers), 2):
            return True
        if not len(numbers):
            return bool(n_words or not self.words.shape[1] or self._has_name(cells, below))
        hinted = n_words > 0 or self._has_name(cells, below)
        verdict = numbers_are_names(self.values[row], self.values[row + 1 :], hinted)
        if verdict is None and like is None:
            raise InputError(
                f"{origin}, line {self.rows[row].line}: these numbers may be column names or "
                f"data. Give {option('header', 'yes')} if they are names, or "
                f"{option('header', 'no')}."
            )
        return bool(verdict) or n_words >= max(len(numbers), 2)

    def _has_name(self, cells: list[str], below: list[Row]) -> bool:
        """Whether a cell that is no number reads as a column's name rather than as its value."""
        starts = [row.cells[0].strip() for row in below]
        if not cells[0] and starts and all(starts) and len(set(starts)) == len(starts):
            return 0 in self.text_columns or starts[0] in ("0", "1")
        for i in self.text_columns[self.text_columns < len(cells)]:
            values = {row.cells[i].strip() for row in below if i < len(row.cells)}
            has_classes = len(values) <= len(below) / 5
            if cells[i] and cells[i] not in values and (has_classes or is_usual_name(cells[i])):
                return True
        return False
