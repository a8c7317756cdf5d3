"""Workbooks: .xlsx, .xls, .xlsb and .ods. Their cells get the same reading as a text file's."""

from __future__ import annotations

import io
import re
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from eigenlens.core.names import Finder, listed, quoted
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import SAMPLE_ROWS, Block, Piece, Selection, Sheet
from eigenlens.io.text.cells import column_kinds, read_sample
from eigenlens.io.text.dialect import Row
from eigenlens.io.text.grid import Grid
from eigenlens.io.text.header import find_heading, flat_cells
from eigenlens.io.text.numbers import find_decimal

_BYTES_PER_CELL = 150  # in the library's grid, its two readings and our rows
_HEADING_ROWS = 200


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    _check_extent(file, source.name)
    # Given a path, the library would trust its suffix.
    book = fastexcel.read_excel(file.read_bytes() if isinstance(file, Path) else file.getvalue())
    name = _choose(book, options, source.name)
    origin = f"{source.name}, sheet {quoted(name)}" if len(book.sheet_names) > 1 else source.name
    rows, decimal = _rows(book, name, options, origin)
    sheet = _WorkSheet(origin, rows, decimal, options, like)
    if len(book.sheet_names) > 1:
        sheet.notes = (f"Read the sheet {quoted(name)} (--sheet overrides).", *sheet.notes)
    return sheet


def _check_extent(file: Path | io.BytesIO, origin: str) -> None:
    """One stray cell far from the table would make the library allocate all between."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if extent:
                width = sum((c - 64) * 26**i for i, c in enumerate(reversed(extent[1])))
                place = f"{origin}, whose cells reach {(extent[1] + extent[2]).decode()},"
                limits.check_fits(width * int(extent[2]) * _BYTES_PER_CELL / 4, place)


def _choose(book: Any, options: ReadOptions, origin: str) -> str:
    """The sheet asked for, or else the first visible one that holds a table of numbers."""
    names = book.sheet_names
    if options.sheet is not None:
        index = Finder(names).column(options.sheet)
        if index is None:
            raise InputError(
                f"--sheet {options.sheet}: the sheets of {origin} are {listed(names)}."
            )
        return names[index]
    for name in names if len(names) > 1 else ():
        sheet = book.load_sheet(name, header_row=None, n_rows=_HEADING_ROWS, dtypes="string")
        has_digits = sheet.to_polars().select(pl.all().str.contains(r"^[-+]?[\d.,]+$").sum())
        if sheet.visible == "visible" and sheet.width and sum(n > 1 for n in has_digits.row(0)) > 1:
            return name
    return names[0]


def _rows(book: Any, name: str, options: ReadOptions, origin: str) -> tuple[list[Row], str | None]:
    """Every cell as text, and the decimal mark in which all of its numbers are then written."""

    def cells(dtype: str) -> tuple[pl.Series, int]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        limits.check_fits(sheet.width * sheet.height * _BYTES_PER_CELL, origin)
        columns = sheet.to_polars().get_columns()
        return pl.concat(columns) if columns else pl.Series(dtype=pl.String), sheet.width

    (text, width), (numbers, _) = cells("string"), cells("float")
    if not width:
        return [], None
    # The library rounds a number as it makes text of it, so its digits come from the other reading.
    rounded = text.cast(pl.Float64, strict=False)
    is_number = rounded.is_not_null() & numbers.is_not_null()
    text = numbers.cast(pl.String).zip_with(is_number & (rounded != numbers), text).fill_null("")
    decimal = options.decimal or find_decimal(text.filter(~is_number), ".", origin)
    if decimal == ",":
        text = text.str.replace(".", ",", literal=True).zip_with(is_number, text)
    table = text.to_numpy().reshape(width, -1).T.tolist()
    rows = [Row(i, row) for i, row in enumerate(table, 1) if any(map(str.strip, row))]
    return rows, decimal or "."


class _WorkSheet(Sheet):
    def __init__(
        self,
        origin: str,
        rows: list[Row],
        decimal: str | None,
        options: ReadOptions,
        like: Schema | None,
    ) -> None:
        heading = find_heading(rows[:_HEADING_ROWS], decimal, options.header, like, origin)
        self._grid = Grid(origin, heading, decimal, row_word="row")
        self._rows = [row for row in rows if row.line >= heading.first_line]
        self.kinds = column_kinds(flat_cells(self._rows, heading.width), heading.width, decimal)
        self._grid.describe(self)

    def sample(self, column: int) -> np.ndarray:
        cells = [row.cells[column] for row in self._rows[:SAMPLE_ROWS]]
        return read_sample(pl.Series(cells, dtype=pl.String), self._grid.decimal)

    def pieces(self, selection: Selection) -> list[Piece]:
        return [partial(self._read, selection)]

    def _read(self, selection: Selection) -> Block:
        return self._grid.block(*self._grid.read(self._rows, selection), selection, 1.0)
