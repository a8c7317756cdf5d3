"""What an .xlsx file's XML says and the workbook library does not pass on."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

_EXTENT = re.compile(rb'dimension ref="\w+:([A-Z]+\d+)"')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_FORMULA = re.compile(
    rb'<c r="([A-Z]+\d+)"([^>]*)>\s*<f\b(?:[^>]*/>|[^<]*</f>)\s*(?:<v[^>/]*>([^<]*))?'
)


class Marks(NamedTuple):
    merged: list[tuple[str, str]]  # the first and last cell of each range
    unsolved: list[str]  # the cells whose formula has no stored result


def position(reference: str) -> tuple[int, int]:
    """The row and column, from 0, of a cell such as "AB12"."""
    letters = reference.rstrip("0123456789")
    column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters)))
    return int(reference[len(letters) :]) - 1, column - 1


def extents(data: bytes) -> Iterator[tuple[str, int]]:
    """For each sheet, its last cell and the number of cells up to there."""
    if archive := _archive(data):
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as part:
                found = _EXTENT.search(part.read(4096))
            if found:
                row, column = position(found[1].decode())
                yield found[1].decode(), (row + 1) * (column + 1)


def marks(data: bytes, sheet: str) -> Marks:
    """The marks of one sheet. Other kinds of workbook have none."""
    archive = _archive(data)
    if archive is None:
        return Marks([], [])
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    link = next(value for name, value in entry.items() if name.endswith("}id"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    xml = archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))

    formulas = _FORMULA.findall(xml) if b"</f>" in xml else []
    # XlsxWriter stores 0 for every formula, and asks for them to be worked out on loading.
    is_pending = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    all_zero = is_pending and all(value == b"0" for *_, value in formulas)
    return Marks(
        [(first.decode(), last.decode()) for first, last in _MERGED.findall(xml)],
        [
            reference.decode()
            for reference, attributes, value in formulas
            if all_zero or not (value or b't="str"' in attributes)
        ],
    )


def _archive(data: bytes) -> zipfile.ZipFile | None:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    return archive if archive and "xl/workbook.xml" in archive.namelist() else None
