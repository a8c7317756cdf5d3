"""Rows of totals, subtotals or means that someone added to the data.

A name alone proves nothing: Total is a company, and Average a grade. So the rows of one name are
left out only where their numbers sum up the other rows of the whole input.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.io.text.dialect import Row
from eigenlens.messages import Note

_TOTAL = (
    r"(?:grand |sub-?)?totals?|sums?|all|(?:zwischen)?summe|(?:ins)?gesamt|totale|totaal|somme|"
    r"suma|razem|итого|всего|合计|合計"
)
_MEAN = r"means?|averages?|avg|mittelwert|moyenne|m[eé]dia|promedio"
_BESIDE_MEAN = (
    r"median|sd|std|stdev|std\.? dev\.?|standard deviation|sem|count|(?:min|max)(?:imum)?"
)
_SUBTOTAL = r"(?:sub-?)?total:? .+|.+ (?:sub-?)?total"  # "Total Asia", "2030 Total"
_NAME = rf"(?i)^ *(?:({_TOTAL}|{_MEAN}|{_BESIDE_MEAN})|{_SUBTOTAL}):? *$"
_MATCH_NAME = re.compile(_NAME).match
_NAMED_TOTAL, _UNNAMED_TOTAL = "... total", "unnamed total"
_SPREAD_CELLS = 100_000
_MOST_TRIED = 100  # rows of one name that are compared with the run above them


def summary_name(cell: str) -> str:
    """What kind of summary a cell announces, or ""."""
    found = _MATCH_NAME(cell)
    return "" if not found else (found[1] or _NAMED_TOTAL).lower()


def without_named(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The rows whose first cell announces no summary, and the names of the others."""
    named = {row.line: summary_name(row.cells[0]) for row in rows if _MATCH_NAME(row.cells[0])}
    return [row for row in rows if row.line not in named], list(dict.fromkeys(named.values()))


def summary_names(values: np.ndarray, text: pl.DataFrame, ends_file: bool) -> np.ndarray | None:
    """The `summary_name` of each row, or None where no row has one."""
    cells = pl.concat(text.get_columns()) if text.width else pl.Series(dtype=pl.String)
    at = cells.str.contains(_NAME).arg_true().to_numpy() if text.width else np.empty(0, int)
    is_unnamed = ends_file and _ends_large(values) and not (text.width and any(text.row(-1)))
    if not len(at) and not is_unnamed:
        return None
    names = np.full(len(values), "", dtype=object)
    names[-1] = _UNNAMED_TOTAL if is_unnamed else ""
    for row, cell in zip(at % len(values), cells.gather(at), strict=True):
        if not is_sum(names[row]):
            names[row] = summary_name(cell)
    return names


def _ends_large(values: np.ndarray) -> bool:
    """Whether the last row is far above those before it, as a total that has no name would be."""
    if len(values) < 6 or values.shape[1] < 2:
        return False
    size = np.abs(values[-50:, :_MOST_TRIED], dtype=float)
    return bool((size[-1] / 1.5 > np.fmax.reduce(size[:-1])).mean() >= 0.5)


def is_sum(name: str) -> bool:
    """Whether rows of this name can be checked: totals and means, but not medians."""
    return bool(name) and not re.fullmatch(_BESIDE_MEAN, name)


def summary_note(name: str) -> Note:
    sentence = f"Rows called {quoted(name.title())} sum up others, and were left out."
    if name == _UNNAMED_TOTAL:
        sentence = "The last row sums up the others, and was left out."
    return Note("summary row", sentence, name=name)


@dataclass
class _Rows:
    """Sums over some rows."""

    count: int = 0
    sums: np.ndarray | float = 0.0
    known: np.ndarray | float = 0.0  # how many values each sum has

    def __add__(self, other: _Rows) -> _Rows:
        return _Rows(self.count + other.count, self.sums + other.sums, self.known + other.known)

    def __sub__(self, other: _Rows) -> _Rows:
        return _Rows(self.count - other.count, self.sums - other.sums, self.known - other.known)

    @classmethod
    def of(cls, values: np.ndarray) -> _Rows:
        return cls(len(values), np.nansum(values, axis=0, dtype=float), (values == values).sum(0))


class Tally:
    """What it takes to judge the summary rows, gathered block by block."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, _Rows] = defaultdict(_Rows)  # by name; "" is the data
        self._above: dict[str, _Rows] = {}  # the data above the last row of each name
        self._above_file = _Rows()
        self._hits: defaultdict[str, int] = defaultdict(int)
        self._first = np.empty((0, 0))  # rows of data, which show each column's spread

    def add(self, values: np.ndarray, names: np.ndarray | None, ends_file: bool) -> None:
        data = values if names is None else values[names == ""]
        if self._first.size < _SPREAD_CELLS:
            more = data[: max(_SPREAD_CELLS // data.shape[1], 10)]
            self._first = np.concatenate([self._first.reshape(-1, data.shape[1]), more])
            self._spread = np.ma.masked_invalid(self._first).std(axis=0).filled(0)
        before = self._rows[""]
        if names is not None:
            for name in set(names) - {""}:
                self._add_named(name, values, names, before)
        self._rows[""] += _Rows.of(data)
        if ends_file:
            self._above_file = self._rows[""]

    def _add_named(self, name: str, values: np.ndarray, names: np.ndarray, above: _Rows) -> None:
        """Count the rows that sum up the run of data above them."""
        at, start = np.flatnonzero(names == name), 0
        seen = self._rows[name].count
        for row in at[: max(_MOST_TRIED - seen, 0)]:
            above += _Rows.of(values[start:row][names[start:row] == ""])
            last = max(self._above.get(name, _Rows()), self._above_file, key=lambda r: r.count)
            self._hits[name] += self._agrees(name, values[row].astype(float), above - last)
            self._above[name], start = above, row
        self._rows[name] += _Rows.of(values[at])

    def verdict(self) -> frozenset[str]:
        """The names whose rows are summaries."""
        names = {name for name in list(self._rows) if is_sum(name) and self._is_summary(name)}
        means = [name for name in names if re.fullmatch(_MEAN, name)]
        beside = {
            name
            for name in self._above
            for mean in means
            if not is_sum(name)
            and self._above[name].count == self._above[mean].count
            and self._rows[name].count <= self._rows[mean].count
        }
        if not any(name.startswith("min") for name in beside):
            beside.discard("max")  # alone, it is someone's name
        return frozenset(names | beside)

    def _is_summary(self, name: str) -> bool:
        own = self._rows[name]
        if self._hits[name] > min(own.count, _MOST_TRIED) / 2:
            return True
        # Rows such as "Total protein" or "SD" (South Dakota) may be data that this name sums.
        place = self._above[name].count
        apart = [other for other, above in self._above.items() if above.count != place]
        beside = [other for other in self._above if other not in apart and not is_sum(other)]
        sums = np.where(own.known, own.sums, np.nan)
        for others in ([], apart, apart + beside):
            data = sum((self._rows[other] for other in others), self._rows[""])
            if own.count == 1 and self._agrees(name, sums, data):
                return True
            # Subtotals add up to the total: twice with a grand total, thrice in a crossed table.
            for times in () if re.fullmatch(_MEAN, name) else (1, 2, 3):
                is_few = times <= own.count <= times * data.count / 2
                if is_few and self._agrees(name, sums / times, data):
                    return True
        return False

    def _agrees(self, name: str, row: np.ndarray, data: _Rows) -> bool:
        """Whether most of a row's numbers are the data's sums or means, but for rounding."""
        if data.count < 2:
            return False
        is_mean = bool(re.fullmatch(_MEAN, name))
        expected = data.sums / np.maximum(data.known, 1) if is_mean else np.asarray(data.sums)
        decimals = sum(np.round(row, digits) != row for digits in range(8))
        slack = np.minimum(0.5 * 10.0**-decimals, 0.15 * self._spread) + 0.01 * self._spread
        slack += np.abs(expected) * (1e-9 if is_mean else 0.005)
        tells = ~np.isnan(row) & ((self._spread > 0) if is_mean else (expected != 0))
        agreed, count = np.sum(tells & (np.abs(row - expected) <= slack)), tells.sum()
        # A year, a share or a price may stand beside the columns that were summed.
        return bool(agreed > count / 2 or (not is_mean and agreed >= max(count / 3, 2)))
