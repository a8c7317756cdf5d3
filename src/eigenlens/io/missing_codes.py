"""Numbers that stand for gaps, as -999 does: finding them, and turning them into NaN."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.schema import MissingCode
from eigenlens.core.table import Table
from eigenlens.kernels.threads import parallel_map
from eigenlens.messages import Note, option

_HUGE = 1e20  # netCDF's and GDAL's fill values lie beyond, and no measurement repeats there
# Codes that hardly occur as measurements: runs of a digit, and the ends of integer types.
_SURE = {
    *(-int(digit * n) for digit in "123456789" for n in range(3, 8)),
    *(int(digit * n) for digit in "789" for n in range(3, 10)),
    *(sign * (10**n - less) for sign in (1, -1) for n in range(3, 10) for less in (1, 2, 3, 4)),
    *(sign * code for sign in (1, -1) for code in (999.9, 999.99, 9999.9, 9999.99, 99999.9)),
    *(-99, -99.9, -99.99, -999.25, -32767, -32768, 32767, -(2**31), 1 - 2**31, 2**31 - 1),
}
# Codes that are everyday numbers too, and need more evidence.
_SHORT = {-7, -8, -9, -9.9, -9.99, -77, -88, -97, -98, -200, 77, 88, 96, 97, 98, 99, 99.9, 99.99}
_ROUND = {-digit * 10**n for digit in range(1, 10) for n in range(2, 7)} - _SHORT


def _in_both_precisions(codes: set[float]) -> set[float]:
    return codes | {float(np.float32(code)) for code in codes if code != int(code)}


_IS_SURE = _in_both_precisions(_SURE)
_CANDIDATES = np.array(sorted(_in_both_precisions(_SURE | _SHORT | _ROUND)))
_ORDINARY = (-7, 77)  # no candidate lies between
_LARGE_BLOCK = 500_000  # cells
_WIDTH_OF_PIXELS = 256  # so many columns of bytes are images or genotypes


@dataclass(frozen=True, eq=False)
class Extremes:
    """What some rows tell of codes. The label, if it is numbers, is the last column."""

    low: np.ndarray  # of each column, the candidates apart; NaN where it holds nothing else
    high: np.ndarray
    counts: Counter[tuple[float, int]]  # of each candidate in each column that has one at an end
    n_rows: int

    @classmethod
    def of(cls, table: Table) -> Extremes:
        parts = [table.values]
        if table.labels is not None:
            numbers = table.labels if table.labels.dtype.kind in "if" else np.zeros(table.n_rows)
            parts.append(numbers[:, None])
        low, high = np.hstack([_column_ends(part) for part in parts])
        counts: Counter[tuple[float, int]] = Counter()
        for i in np.flatnonzero(_is_candidate(low) | _is_candidate(high)).tolist():
            column = parts[0][:, i] if i < len(table.features) else parts[1][:, 0]
            values, times = np.unique(column.astype(np.float64), return_counts=True)
            is_candidate = _is_candidate(values)
            if i == len(table.features):  # a label's 99 may well be a class
                is_candidate &= (values < 0) | (values > 100)
            rest = values[~is_candidate & ~np.isnan(values)]
            low[i], high[i] = (rest[0], rest[-1]) if len(rest) else (np.nan, np.nan)
            for value, count in zip(
                values[is_candidate].tolist(), times[is_candidate], strict=True
            ):
                counts[value, i] = int(count)
        return cls(low, high, counts, table.n_rows)

    def merge(self, other: Extremes) -> Extremes:
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        return Extremes(low, high, self.counts + other.counts, self.n_rows + other.n_rows)

    def lies_outside(self, code: float) -> np.ndarray:
        """In which columns a number is more than twice as far out as any other on its side."""
        reach = np.maximum(self.high if code > 0 else -self.low, 0)
        return np.where(np.isnan(reach), code < 0 or code in _IS_SURE, abs(code) / 2 > reach)

    def is_suspect(self) -> bool:
        """Whether these rows would be changed by some code that more rows might bear out."""
        outside = {code: self.lies_outside(code) for code, _ in self.counts}
        return any(outside[code][i] or np.isnan(self.low[i]) for code, i in self.counts)

    def codes(self, table: Table) -> tuple[MissingCode, ...]:
        names = np.array([*table.features, table.label][: len(self.low)], dtype=object)
        return tuple(
            MissingCode(code, tuple(names[~self.lies_outside(code)]))
            for code in sorted({code for code, _ in self.counts})
            if self._is_code(code)
        )

    def _is_code(self, code: float) -> bool:
        is_sure, outside = code in _IS_SURE or abs(code) >= _HUGE, self.lies_outside(code)
        kinds = Counter(i for _, i in self.counts)
        far = [
            count
            for (value, i), count in self.counts.items()
            if value == code
            and outside[i]
            and _is_far(code, float(self.low[i]), float(self.high[i]), is_sure)
            and (is_sure or count < 0.4 * self.n_rows)
            # Among many such numbers, as in a column of losses by the hundred, it is one of them.
            and kinds[i] <= (4 if is_sure or code % 100 else 1)
        ]
        if code in _ROUND and len(far) < 2:
            return False
        # Among thousands of columns of counts, a few end in 99 by chance.
        is_no_chance = (is_sure and code < 0) or max(far, default=0) > 2
        return sum(far) >= 2 and (is_no_chance or len(far) >= len(self.low) / 50)


def _column_ends(values: np.ndarray) -> np.ndarray:
    """Each column's least and greatest value."""
    if values.size < _LARGE_BLOCK:
        return np.array([np.fmin.reduce(values), np.fmax.reduce(values)], np.float64)
    return np.array(parallel_map(lambda end: end.reduce(values), (np.fmin, np.fmax)), np.float64)


def _is_far(code: float, low: float, high: float, is_sure: bool) -> bool:
    if not low < high:  # one other value makes it a flag, such as 0 or 999
        return False
    if code > 0 and all(end > 9 and f"{end:g}".endswith("9") for end in (low, high)):  # prices
        return False
    if code < 0 and low >= 0 and is_sure:  # the one negative number among amounts
        return True
    distance = max(low - code, code - high)
    return distance > 2 * (high - low) and (code > 0 or code < -10 or low >= 0)


def _is_candidate(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _CANDIDATES) | (np.abs(values) >= _HUGE)


def suspect_extremes(table: Table) -> Extremes | None:
    """The extremes of a block that may hold a code. Most blocks are cleared in two quick passes."""
    values, labels = table.values, table.labels
    if not may_hold_codes(table):
        return None
    numbers = [values] if labels is None or labels.dtype.kind not in "if" else [values, labels]
    if _is_ordinary(values[:64]) and all(map(_is_ordinary, numbers)):
        return None
    extremes = Extremes.of(table)
    return extremes if extremes.is_suspect() else None


def _is_ordinary(values: np.ndarray) -> bool:
    low, high = _ORDINARY
    return (
        not values.size or low < np.fmin.reduce(values, None) <= np.fmax.reduce(values, None) < high
    )


def may_hold_codes(table: Table) -> bool:
    values, schema = table.values, table.schema
    if not isinstance(values, np.ndarray) or not table.n_rows or schema.variables == "vector":
        return False
    is_bytes = values.dtype == np.uint8
    return not is_bytes or (values.shape[1] < _WIDTH_OF_PIXELS and not schema.image_shape)


def code_note(codes: Sequence[MissingCode]) -> Note:
    numbers = " and ".join(f"{code.value:.10g}" for code in codes)
    where = ", where far outside a column's other values"
    text = f"{numbers} {'is' if len(codes) == 1 else 'are'} read as missing"
    text += where if any(code.except_in for code in codes) else ""
    values = tuple(code.value for code in codes)
    return Note("missing code", f"{text}.", option("missing_codes", "none"), codes=values)


def with_gaps(table: Table) -> Table:
    """The table with NaN for its schema's codes. It is copied only if it holds one."""
    values, labels = table.values, table.labels
    for code in table.schema.missing_codes:
        exceptions = set(code.except_in)
        applies = np.array([name not in exceptions for name in table.features], dtype=bool)
        values = _replaced(values, code.value, applies)
        if labels is not None and labels.dtype.kind in "if" and table.label not in exceptions:
            labels = _replaced(labels, code.value, np.True_)
    return replace(table, values=values, labels=labels)


def _replaced(values: Matrix, code: float, columns: np.ndarray | np.bool_) -> Matrix:
    if not isinstance(values, np.ndarray):  # CSR
        data = _replaced(values.data, code, np.asarray(columns)[values.indices])
        return type(values)((data, values.indices, values.indptr), shape=values.shape)
    with np.errstate(over="ignore"):  # a code past the range of float32 is just not found
        is_code = (values == code) & columns
    return np.where(is_code, math.nan, values) if is_code.any() else values
