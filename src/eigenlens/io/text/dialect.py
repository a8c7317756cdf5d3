"""Which character separates the cells, and the rows that it gives."""

from __future__ import annotations

import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from eigenlens.errors import InputError
from eigenlens.io import limits

SPACES = " "  # any run of spaces and tabs
_BY_PRIORITY = ("\t", ";", "|", ",", SPACES)  # commas and spaces also occur inside cells
_NUMBER = re.compile(
    r"\s*[-+$€£]?(\d+|\d{1,3}([.,]\d{3})+|(?=[.,]\d))(\.\d*|,\d+)?([eE][-+]?\d+)?%?\s*|NA|NaN|nan"
)
_QUOTED = re.compile(r'(?<![^\s,;|])"((?:[^"]+|"")*+)"(?![^\s,;|])')
# Between spaces a quote is often a word's own, so it counts only where it wraps a whole cell.
_SPACED_CELL = re.compile(r'"((?:[^"]+|"")*+)"(?![^ ])|([^ ]+)')
_SPACED = re.compile("[^ ]+")
_JUDGED_LINES, _JUDGED_CHARACTERS = 200, 60_000


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]
    after_gap: bool = False  # whether an empty row is above it


def split_rows(text: bytes, separator: str, origin: str, first_line: int = 1) -> Iterator[Row]:
    """The rows of UTF-8 text that hold anything.

    The csv module refuses a cell of 131,072 characters, unless that is lifted process-wide.
    """
    mark = re.escape(separator)
    cell = re.compile(rf'{mark} *(?:(")((?:[^"]+|"")*+)("?))?([^{mark}]*)')
    lines, after_gap = enumerate(_lines(text), first_line), False
    for number, line in lines:
        if len(line) > limits.MAX_COLUMNS and separator != SPACES:
            limits.check_columns(line.count(separator) + 1, origin)
        if separator == SPACES:
            cells = _split_at_spaces(line)
        elif '"' not in line and f"{separator} " not in line:
            cells = line.rstrip("\r\n").lstrip(" ").split(separator)
        else:
            while True:
                found = cell.findall(separator + line.rstrip("\r\n"))
                opens, _, closes, _ = found[-1]
                if opens == closes:
                    break
                more = _through_next_quote(lines)
                if more is None:
                    raise InputError(
                        f"{origin}, line {number}: a quote is not closed. Close or remove it."
                    )
                line += more
            cells = [inside.replace('""', '"') + bare for _, inside, _, bare in found]
        if any(map(str.strip, cells)):
            yield Row(number, cells, after_gap)
            after_gap = False
        else:
            after_gap = True


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _through_next_quote(lines: Iterator[tuple[int, str]]) -> str | None:
    taken = []
    for _, line in lines:
        taken.append(line)
        if '"' in line.replace('""', ""):
            return "".join(taken)
    return None


def _split_at_spaces(line: str) -> list[str]:
    line = line.replace("\t", " ").rstrip("\r\n")
    if '"' not in line:
        return _SPACED.findall(line)
    return [inside.replace('""', '"') + bare for inside, bare in _SPACED_CELL.findall(line)]


def find_separator(text: bytes) -> str:
    """The separator that cuts the header and the rows alike, and the rows into numbers."""
    if hint := re.match(rb'"?sep=(.)"?[\r\n]', text):  # Excel's own way to say it
        return hint[1].decode()
    lines, size = [], 0
    for line in itertools.islice(filter(str.strip, _lines(text)), _JUDGED_LINES):
        lines.append(line)
        size += len(line)
        if size > _JUDGED_CHARACTERS and len(lines) >= 3:
            break
    # A quoted cell may hold any separator, and line ends too.
    masked = _QUOTED.sub(lambda cell: "0" if _NUMBER.fullmatch(cell[1]) else "a", "".join(lines))
    lines = [line for line in re.split(r"[\r\n]+", masked.replace('"', "")) if line]
    cuts = [_Cut(lines, mark) for mark in _BY_PRIORITY if mark in masked or mark == SPACES]
    cuts = [cut for cut in cuts if cut.width > 1]
    if not cuts:
        return ","
    best = max(cuts, key=lambda cut: (cut.numbers > 0, cut.regularity))
    return next((cut for cut in cuts if cut is not best and cut.beats(best)), best).mark


class _Cut:
    """The first lines of a file, cut at one mark."""

    def __init__(self, lines: list[str], mark: str) -> None:
        self.mark = mark
        rows = [line.split(None if mark == SPACES else mark) for line in lines]
        self.widths = [len(row) for row in rows]
        body = self.widths[len(rows) // 2 :]  # below any title
        self.width, count = Counter(body).most_common(1)[0] if body else (0, 0)
        self.regularity = count / max(len(body), 1)
        usual = [i for i, width in enumerate(self.widths) if width == self.width]
        self.start = usual[0] if usual else 0
        self.first_row = rows[self.start] if usual else []
        shown = usual[len(usual) // 2 :]
        self.cells = [
            c for i in shown[:: len(shown) // 10 + 1] for c in rows[i][:25] + rows[i][25:][-25:]
        ]
        self.words = [cell for cell in self.cells if not _NUMBER.fullmatch(cell)]
        self.numbers = 1 - len(self.words) / max(len(self.cells), 1)

    def beats(self, other: _Cut) -> bool:
        """Whether this mark separates, and the other, though as regular, lies inside cells."""
        if self.regularity < 0.8 * other.regularity:
            return False
        may_be_decimals = (self.mark, other.mark) == (SPACES, ",") and self.numbers > other.numbers
        if may_be_decimals and not any("," in word for word in self.words):  # 1,5 2,5
            return True
        only_this_has_header = (
            other.start > 0
            and self.widths[other.start - 1] == self.widths[other.start] == self.width
            and any(character.isdigit() for character in "".join(other.first_row))
        )
        return only_this_has_header and any(self.mark in word for word in other.words)
