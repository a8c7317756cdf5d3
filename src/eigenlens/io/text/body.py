"""Which rows under the heading are the table: not comments, footnotes or a second table."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from eigenlens.core.names import counted, quoted
from eigenlens.errors import InputError
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.header import Heading
from eigenlens.io.text.numbers import is_word, looks_like_number
from eigenlens.messages import Note, option

_COMMENT = re.compile(r"[#!](?!\d)|```|\x1a")  # "#3" names a row
_SOURCE = re.compile(
    r"(?i)\s*((data )?sources?|(foot)?notes?|quelle|fuente|fonte|last updated)\s*:|\(\d+ rows\)$"
)
_FOOTNOTE = re.compile(r"\s*([*†©]|\(\w\) )|.*\w: \w.* \w+ \w")
_YEAR = re.compile(r"(19|20)\d\d")


class Body:
    """The rows of data in one part of a file. `notes` is complete once they have been read."""

    def __init__(self, heading: Heading, place: Callable[[Row], str], ends_file: bool) -> None:
        self._heading, self._place, self._ends_file = heading, place, ends_file
        header = heading.header
        has_words = header and any(name[:1].isalpha() for name in header)
        self._header = _folded(header) if header and has_words else None
        self.notes: tuple[Note, ...] = ()

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        waiting: list[Row] = []  # rows with no number, which are data only if the table goes on
        is_spaced = False  # whether there is an empty row above every row, so that it means nothing
        for row in rows:
            if row.line < self._heading.first_line:
                continue
            fits = self._fits(row)
            if not fits and _COMMENT.match(row.cells[0]):
                continue
            is_apart = not is_spaced and (row.after_gap or any(r.after_gap for r in waiting[:20]))
            if self._repeats_header(row) and not (is_apart and waiting):
                continue  # as in files that were joined
            if is_apart and self._is_header(row):
                yield from self._end([*waiting, row], is_spaced, second_table=row)
                return
            if self.holds_data(row) and not (is_apart and self._is_detail(row, bool(waiting))):
                if waiting:
                    yield from map(self._checked, waiting)
                    waiting = []
                yield row if fits else self._checked(row)
                is_spaced = row.after_gap
            else:
                waiting.append(row)
        yield from self._end(waiting, is_spaced)

    def holds_data(self, row: Row) -> bool:
        cells, numeric = row.cells, self._heading.numeric
        if ":" in cells[0] and _SOURCE.match(cells[0]):  # which may end in a year
            return self._fits(row) and sum(map(looks_like_number, cells)) > 1
        if not numeric:
            return self._fits(row) and any(map(str.strip, cells[1:] or cells))
        return any(i < len(cells) and looks_like_number(cells[i]) for i in numeric)

    def _is_detail(self, row: Row, has_title: bool) -> bool:
        """Whether a row is a name and one value, such as the date of the export."""
        is_pair = sum(bool(cell.strip()) for cell in row.cells) == 2
        is_unusual = has_title and len(self._heading.numeric) > 2
        return is_pair and (is_unusual or row.cells[0].rstrip().endswith(":"))

    def _fits(self, row: Row) -> bool:
        width = self._heading.width
        return len(row.cells) >= width and not any(map(str.strip, row.cells[width:]))

    def _repeats_header(self, row: Row) -> bool:
        header = self._header
        if not header or row.cells[0].strip().casefold() != header[0]:
            return False
        return _folded(row.cells[: len(header)]) == header

    def _is_header(self, row: Row) -> bool:
        """Whether the row has names where the table has numbers, or starts as the header does."""
        cells = [cell.strip() for cell in row.cells]
        if self._header and self._header[0] and cells[0].casefold() == self._header[0]:
            return True
        if _ends_in_years(cells) and _ends_in_years(self._heading.header or []):
            return True
        names = {cells[i] for i in self._heading.numeric if i < len(cells) and is_word(cells[i])}
        if not self._fits(row):
            names = set(filter(is_word, cells))
        return len(names) > 1 and not any(map(looks_like_number, cells))

    def _end(
        self, rows: list[Row], is_spaced: bool, second_table: Row | None = None
    ) -> Iterator[Row]:
        """The last rows, up to where the footer starts."""
        if second_table:
            is_alike = self._header and set(_folded(second_table.cells)) >= set(self._header)
            if is_alike or not self._ends_file:
                raise InputError(
                    f"{self._place(second_table)} starts a second table. Save each table in a "
                    "file of its own, or join them under one header."
                )
        for row in rows:
            is_apart = row.after_gap and not is_spaced
            if self._ends_file and (
                (is_apart and second_table) or self._is_footnote(row, is_apart)
            ):
                what = "a second table" if second_table else "notes under the table"
                first = next(filter(str.strip, row.cells))
                sentence = f"The rows from {quoted(first)} on were left out as {what}."
                options = [option("header")] if second_table else []
                self.notes = (Note("footer", sentence, *options),)
                return
            yield self._checked(row)

    def _is_footnote(self, row: Row, is_apart: bool) -> bool:
        """A name with only gaps beside it is a row of data, unless it stands apart."""
        filled = [i for i, cell in enumerate(row.cells) if cell.strip()]
        first = row.cells[filled[0]]
        is_alone = len(filled) == 1 and self._heading.width > 1
        if _SOURCE.match(first):
            return True
        if not is_word(first) or not (is_alone or len(filled) < self._heading.width):
            return False
        is_misplaced = is_alone and filled[0] in self._heading.numeric and " " in first.strip()
        return is_apart or is_misplaced or bool(_FOOTNOTE.match(first))

    def _checked(self, row: Row) -> Row:
        if self._fits(row):
            return row
        advice = "If it starts a second table, remove that; if" if row.after_gap else "If"
        raise InputError(
            f"{self._place(row)} has {counted(len(row.cells), 'cell')} where the table has "
            f"{self._heading.width:,} columns. Correct or remove it. {advice} the table was "
            f"misjudged, give {option('separator')} or {option('header')}."
        )


def _ends_in_years(cells: list[str]) -> bool:
    years = [int(cell) for cell in list(filter(None, cells))[-2:] if _YEAR.fullmatch(cell)]
    return len(years) == 2 and years[1] - years[0] in (1, 5, 10)


def _folded(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]
