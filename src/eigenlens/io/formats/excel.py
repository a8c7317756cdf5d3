"""Workbooks: .xlsx, .xls, .xlsb and .ods. Their cells get the same reading as a text file's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal

import fastexcel
import polars as pl

from eigenlens.core.names import Finder, listed, quoted
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats import xlsx
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Selection, Sheet
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.grid import Grid, Part
from eigenlens.io.text.header import find_heading
from eigenlens.io.text.notation import Notation
from eigenlens.io.text.numbers import find_decimal, is_unclear, shown_decimal, unclear_mark
from eigenlens.io.text.summary_rows import summary_name
from eigenlens.io.text.typed_sheet import TypedSheet
from eigenlens.messages import Note, option

_BYTES_PER_CELL = 150  # in the library's grid, its two readings and our rows
_HEADING_ROWS = 200


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    return _WorkSheet(source, options, like)


class _WorkSheet(TypedSheet):
    def __init__(self, source: Input, options: ReadOptions, like: Schema | None) -> None:
        file = source.seekable()
        # Given a path, the library would trust its suffix.
        data = file.read_bytes() if isinstance(file, Path) else file.getvalue()
        for corner, n_cells in xlsx.extents(data):  # the library allocates all up to a stray cell
            place = f"{source.name}, whose cells reach {corner},"
            limits.check_fits(n_cells * _BYTES_PER_CELL / 4, place)
        book = fastexcel.read_excel(data)
        name, has_several = _choose(book, options, source.name), len(book.sheet_names) > 1
        origin = f"{source.name}, sheet {quoted(name)}" if has_several else source.name
        with ThreadPoolExecutor(1) as thread:
            pending = thread.submit(xlsx.marks, data, name)
            table, left, decimal = _cells(book, name, options.decimal, like, origin)
        marks = pending.result()
        unsolved = _blank_formulas(table, left, marks.unsolved)
        _fill_merged(table, left, marks.merged)
        is_filled = [any(map(str.strip, cells)) for cells in table]
        rows = [
            Row(i + 1, cells, i > 0 and not is_filled[i - 1])
            for i, cells in enumerate(table)
            if is_filled[i]
        ]
        try:
            heading = find_heading(rows[:_HEADING_ROWS], decimal, options.header, like, origin)
        except InputError as error:
            raise (_no_result(origin, unsolved[0][2]) if unsolved else error) from None
        self._unsolved = {c: ref for r, c, ref in unsolved[::-1] if r + 1 >= heading.first_line}
        grid = Grid(origin, heading, Notation(origin, decimal), row_word="row")
        reopen = partial(open_sheet, source, options, like) if source.rereadable else None
        body = grid.body(ends_file=True)
        self._rows = list(body.rows(rows))
        super().__init__(grid, self._rows, like, reopen)
        self.notes += body.notes
        if has_several:
            note = Note("sheet", f"Read the sheet {quoted(name)}.", option("sheet"), sheet=name)
            self.notes = (note, *self.notes)

    def parts(self, features: Sequence[int]) -> Iterator[Part]:
        return (read() for read in self.part_readers(features))

    def part_readers(self, features: Sequence[int]) -> list[Callable[[], Part]]:
        return [partial(self.grid.read_data, self._rows, features)]

    def check(self, selection: Selection) -> None:
        for column in sorted(self._unsolved.keys() & {*selection.features, *selection.carried}):
            raise _no_result(self.origin, self._unsolved[column])


def _no_result(origin: str, reference: str) -> InputError:
    return InputError(
        f"{origin}, cell {reference}: the formula has no stored result. Open the workbook in a "
        f"spreadsheet program and save it, or leave the column out with {option('drop')}."
    )


def _choose(book: fastexcel.ExcelReader, options: ReadOptions, origin: str) -> str:
    """The sheet asked for, or else the first visible one that holds a table of numbers."""
    names = book.sheet_names
    if options.sheet is not None:
        index = Finder(names).column(options.sheet)
        if index is None:
            asked = option("sheet", options.sheet)
            raise InputError(f"{asked}: the sheets of {origin} are {listed(names)}.")
        return names[index]
    for name in names if len(names) > 1 else ():
        sheet = book.load_sheet(name, header_row=None, n_rows=_HEADING_ROWS, dtypes="string")
        has_digits = sheet.to_polars().select(pl.all().str.contains(r"^[-+]?[\d.,]+$").sum())
        if sheet.visible == "visible" and sheet.width and sum(n > 1 for n in has_digits.row(0)) > 1:
            return name
    return names[0]


def _cells(
    book: fastexcel.ExcelReader, name: str, decimal: str | None, like: Schema | None, origin: str
) -> tuple[list[list[str]], int, str]:
    """Every cell as text, the first used column, and the decimal mark of all that text."""

    def load(
        dtype: Literal["string", "float", "boolean"],
    ) -> tuple[pl.Series, fastexcel.ExcelSheet]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        limits.check_fits(sheet.width * sheet.height * _BYTES_PER_CELL, origin)
        columns = sheet.to_polars().get_columns()
        return pl.concat(columns) if columns else pl.Series(dtype=pl.String), sheet

    (text, sheet), (numbers, _) = load("string"), load("float")
    if not sheet.width:
        return [], 0, "."
    # The library rounds a number as it makes text of it, so its digits come from the other reading.
    rounded = text.cast(pl.Float64, strict=False)
    is_number = rounded.is_not_null() & numbers.is_not_null()
    text = numbers.cast(pl.String).zip_with(is_number & (rounded != numbers), text).fill_null("")
    usual = like.decimal if like else None
    decimal = decimal or find_decimal(text.filter(~is_number), usual or ".", origin)
    first = text.gather_every(len(text) // _HEADING_ROWS + 1)
    in_doubt = not decimal and is_unclear(first, ".").any() and not shown_decimal(first)
    if decimal == "," or in_doubt:
        # The text 3.750 passed for a number, but only real numbers have a truth value.
        is_number &= load("boolean")[0].is_not_null()
        typed = text.filter(~is_number)
        decimal = decimal or shown_decimal(typed) or usual
        if not decimal and len(doubtful := typed.filter(is_unclear(typed, "."))):
            raise unclear_mark(origin, doubtful[0])
    if decimal == ",":
        text = text.str.replace(".", ",", literal=True).zip_with(is_number, text)
    table = text.to_numpy().reshape(sheet.width, -1).T.tolist()
    return table, sheet.selected_columns[0].absolute_index, decimal or "."


def _blank_formulas(
    table: list[list[str]], left: int, references: list[str]
) -> list[tuple[int, int, str]]:
    """Empty the formulas that have no result, and list them. A row of totals goes unmissed."""
    unsolved = []
    for reference in references:
        row, column = xlsx.position(reference)
        cells = table[row] if row < len(table) else []
        if any(map(summary_name, cells[:3])):
            cells[:] = [""] * len(cells)
        elif any(cells) or not cells:
            unsolved.append((row, column - left, reference))
            if 0 <= column - left < len(cells):
                cells[column - left] = ""
    return unsolved


def _fill_merged(table: list[list[str]], left: int, ranges: list[tuple[str, str]]) -> None:
    """Give each merged cell its value, which is stored in the first alone."""
    for first, last in ranges:
        (top, start), (bottom, end) = xlsx.position(first), xlsx.position(last)
        start, stop = start - left, end - left + 1
        if top >= len(table) or not 0 <= start < len(table[top]):
            continue
        if sum(map(bool, table[top])) > 1 or stop - start == 1:  # a title stays one cell
            for cells in table[top : bottom + 1]:
                cells[start:stop] = [table[top][start]] * len(cells[start:stop])
