"""Which character separates the cells, and the rows that it gives."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eigenlens.errors import InputError
from eigenlens.io import limits

SPACES = " "  # any run of spaces and tabs
_BY_PRIORITY = ("\t", ";", "|", ",", SPACES)  # commas and spaces also occur inside cells
_NUMBER = re.compile(r"\s*[-+$€£]?([\d.,]*\d|\d++\.)([eE][-+]?\d+)?%?\s*|NA|NaN|nan")
_QUOTED = re.compile(r'(?<![^\s,;|])"((?:[^"]+|"")*+)"(?![^\s,;|])')
_END = "\uffff"  # not a character, so in no file


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]


def split_rows(text: str, separator: str, origin: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that hold anything."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))
    lines = _checked(_lines(text), separator, origin)
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # An unclosed quote swallows the marker at the end, and so gives itself away.
    reader = csv.reader(itertools.chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    line = first_line
    for cells in reader:
        if cells == [_END]:
            return
        if cells and cells[-1].endswith(_END):
            raise InputError(f"{origin}, line {line}: a quote is not closed. Close or remove it.")
        if any(map(str.strip, cells)):
            yield Row(line, cells)
        line = first_line + reader.line_num


def _lines(text: str) -> Iterable[str]:
    # StringIO would hold four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")


def _checked(lines: Iterable[str], separator: str, origin: str) -> Iterator[str]:
    for line in lines:
        if len(line) > limits.MAX_COLUMNS and separator != SPACES:
            limits.check_columns(line.count(separator) + 1, origin)
        yield line


def find_separator(text: str, origin: str) -> str:
    """The separator that cuts lines into numbers, and into as many cells on each line."""
    if hint := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's own way to say it
        return hint[1]
    lines, size = [], 0
    for line in filter(str.strip, _lines(text)):
        lines.append(line)
        size += len(line)
        if len(lines) >= 400 or (size > 60_000 and len(lines) >= 3):
            break
    # A quoted cell may hold any separator, and line ends too.
    masked = _QUOTED.sub(lambda cell: "0" if _NUMBER.fullmatch(cell[1]) else "a", "".join(lines))
    lines = list(_lines(masked.replace('"', "")))
    body = "".join(lines[len(lines) // 2 :])  # below any title
    scores = {mark: _score(body, mark, origin) for mark in _BY_PRIORITY}
    best = max(_BY_PRIORITY, key=lambda mark: (scores[mark][0] > 0, scores[mark][1]))
    if best == "," and scores[SPACES] > scores[","] and scores[SPACES][1] >= scores[","][1]:
        return SPACES  # with decimal commas: 1,5 2,5
    return best if scores[best][1] else ","


def _score(text: str, separator: str, origin: str) -> tuple[float, float]:
    """The share of cells that are numbers, and the share of rows of the usual width."""
    if separator not in text and not (separator == SPACES and "\t" in text):
        return 0.0, 0.0
    rows = [row.cells for row in split_rows(text, separator, origin)]
    width, count = next(iter(Counter(map(len, rows)).most_common(1)), (0, 0))
    if width < 2:
        return 0.0, 0.0
    cells = [cell for row in rows for cell in row[:25] + row[25:][-25:]]
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) / len(cells), count / len(rows)
