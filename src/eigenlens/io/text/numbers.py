"""Cells of text as numbers. All cells go through Polars at once, however many columns they fill."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.errors import InputError
from eigenlens.messages import option

# "None", "-" and "." are gaps among numbers, but may well be classes among labels.
TEXT_GAPS = ("", "na", "n/a", "nan", "null", "?", "<na>", "#n/a", "\\n", "nat")
GAPS = (
    *TEXT_GAPS,
    *("none", "nil", "missing", "n.a.", "n.a", "-nan", "-", "--", "---", "–", "—", ".", ".."),
    *("#na", "#n/a n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
    *("don't know", "don’t know", "do not know", "no answer", "not applicable", "refused"),
    *("prefer not to say", "prefer not to answer"),
)
UNITS = (
    r"[kmµμn]?g|[kcmµμn]?m[23²³]?|[mµμn]?s|sec|min|h|days?|years?|[mdµμ]?[lL]|[kMG]?Hz|[mk]?V|"
    r"[mkM]?Wh?|[kMG]B|°[CF]?|[hkM]?Pa|lbs?|oz|ft|kcal|k?J|pp[mb]|km/h|m/s|mph|USD|EUR|GBP"
)
TRUTH = "true or false"  # stands as the unit of a column of them
_CURRENCY = "[$€£¥₹]"
_SPACERS = "'’ \u00a0\u202f"  # which can only mark thousands
_NUMBER_LIKE = re.compile(r"\W*\d[\d\W]*+([eE][-+]?\d+)?\s?\S{0,5}\s*|(?i:true|false)")


@dataclass(frozen=True, eq=False)
class Parsed:
    values: np.ndarray  # (n, width) float64; NaN for gaps and for words
    words: np.ndarray  # (n, width) bool: neither a number nor a gap
    units: dict[int, str]  # of the columns whose numbers all have the same one
    gap: str | None  # a spelling of "missing" that occurs


def looks_like_number(cell: str) -> bool:
    """A quick guess for one cell, with any marks and unit."""
    return bool(_NUMBER_LIKE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not looks_like_number(cell) and cell.strip().lower() not in GAPS


def _whole_cell(number: str) -> str:
    return rf"^[-−+( $€£¥₹]*(?:{number}) ?(?:%|{_CURRENCY}|{UNITS})?[-) ]*$"


def _only_with(mark: str, other: str) -> str:
    """Numbers that make sense only if `mark` is the decimal mark."""
    grouped = rf"[0-9]{{1,3}}(?:[{other}{_SPACERS}][0-9]{{3}})+{mark}[0-9]+"
    no_group_after = rf"[0-9]*{mark}(?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+[eE][-+]?[0-9]+)"
    no_group_before = rf"(?:0[0-9]*|[0-9]{{4,}})?{mark}[0-9]{{3}}"
    two_groups = rf"[1-9][0-9]{{0,2}}(?:{other}[0-9]{{3}}){{2}}"  # three would be an IP address
    return _whole_cell("|".join((grouped, no_group_after, no_group_before, two_groups)))


_SHOWS = {".": _only_with(r"\.", ","), ",": _only_with(",", r"\.")}


def shown_decimal(cells: pl.Series) -> str | None:
    """The decimal mark that most cells prove, or None if none proves one."""
    points, commas = (int(cells.str.contains(_SHOWS[mark]).sum()) for mark in ".,")
    return None if not points + commas else "," if commas > points else "."


def is_unclear(cells: pl.Series, mark: str) -> pl.Series:
    """In which cells, such as 1,234, the mark may stand for decimals or for thousands."""
    return cells.str.contains(_whole_cell(rf"[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}"))


def unclear_mark(origin: str, cell: str) -> InputError:
    mark, other = ("comma", "point") if "," in cell else ("point", "comma")
    return InputError(
        f"{origin}: the {mark} in {quoted(cell)} may mark decimals or thousands. Give "
        f"{option('decimal', mark)} for decimals, or {option('decimal', other)} for thousands."
    )


def has_marks(cells: pl.Series) -> bool:
    return bool(cells.str.contains("[.,][0-9]").any())


def find_decimal(
    cells: pl.Series | Iterable[pl.Series], likely: str | None, origin: str
) -> str | None:
    """The decimal mark that the cells show, or the first batch of them that shows one.

    `likely` settles cells such as 1,234, which could be read either way.
    """
    doubtful = None
    for batch in [cells] if isinstance(cells, pl.Series) else cells:
        if has_marks(batch):
            if mark := shown_decimal(batch):
                return mark
            doubtful = doubtful or next(iter(batch.filter(is_unclear(batch, ","))), None)
    if doubtful and likely is None:
        raise unclear_mark(origin, doubtful)
    return likely if doubtful else None


def parse_numbers(
    cells: pl.Series, width: int, decimal: str | None, expected: Mapping[int, str] | None = None
) -> Parsed:
    """Read cells that are given row by row. `expected` holds the units that are already known."""
    plain = cells
    if decimal == ",":  # a point then marks thousands, so it must not pass as a plain number
        plain = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    words = np.zeros(len(values), dtype=bool)
    found: dict[int, np.ndarray] = {}  # the unit of each cell, in the columns that have any
    gap = None
    if numbers.null_count() > cells.null_count():
        rest = (numbers.is_null() & cells.is_not_null()).arg_true().to_numpy()
        text, lower = pl.first().str.strip_chars(), pl.first().str.strip_chars().str.to_lowercase()
        judged = (
            cells.gather(rest)
            .to_frame()
            .select(
                text=text,
                is_gap=lower.is_in(GAPS),
                may_be_number=text.str.contains("^[^A-Za-z]*[0-9]|^(?i:true|false)$"),
            )
        )
        is_gap, may_be_number = judged["is_gap"].to_numpy(), judged["may_be_number"].to_numpy()
        words[rest] = ~is_gap
        if is_gap.any():
            spelt = judged["text"].filter(is_gap)
            gap = next(iter(spelt.filter(spelt != "").head(1)), None)
        if (may_be_number := may_be_number & ~is_gap).any():
            rest = rest[may_be_number]
            dressed = _parse_dressed(judged["text"].filter(may_be_number), decimal or ".")
            values[rest] = dressed["value"].to_numpy()
            words[rest] = np.isnan(values[rest])
            found = _units_by_column(dressed.with_columns(cell=rest), width, len(values) // width)
    shape = (len(values) // width if width else 0, width)
    values, words = values.reshape(shape), words.reshape(shape)
    return Parsed(values, words, _settle_units(values, words, found, expected or {}), gap)


def _parse_dressed(text: pl.Series, decimal: str) -> pl.DataFrame:
    """The value and unit of cells such as "$1,234.50", "(3.25)", "12 kg" and "TRUE"."""
    mark, group = re.escape(decimal), r"\." if decimal == "," else ","
    whole = rf"[1-9]\d{{0,2}}(?:[{group}'’\u00a0\u202f]\d{{3}})+|[1-9]\d{{0,2}} \d{{3}}|\d*"
    pattern = (
        rf"^(?<before>[-−–+(]?)(?<currency>{_CURRENCY}?)\s?(?<minus>-?)(?<whole>{whole})"
        rf"(?:{mark}(?<fraction>\d*))?(?<exponent>(?:[eE][-+]?\d+)?)"
        rf"\s?(?<unit>(?:%|{_CURRENCY}|{UNITS})?)(?<after>[-)]?)$"
    )
    part, truth = pl.col, pl.col("text").str.to_lowercase()
    digits = pl.concat_str(
        part("whole").str.replace_all(r"\D", ""),
        pl.lit("."),
        part("fraction").fill_null(""),
        part("exponent"),
    )
    signs = {"": 1, "+": 1, "-": -1, "−": -1, "–": -1, "()": -1}
    sign = pl.concat_str("before", "minus", "after").replace_strict(signs, default=None)
    is_truth = truth.is_in(["true", "false"])
    parts = text.str.extract_groups(pattern).struct.unnest().with_columns(text=text)
    return parts.select(
        value=pl.when(is_truth)
        .then((truth == "true").cast(pl.Float64))
        .otherwise(digits.cast(pl.Float64, strict=False) * sign),
        unit=pl.when(is_truth).then(pl.lit(TRUTH)).otherwise(part("currency") + part("unit")),
    )


def _units_by_column(dressed: pl.DataFrame, width: int, n_rows: int) -> dict[int, np.ndarray]:
    with_unit = dressed.filter(pl.col("value").is_not_null(), pl.col("unit") != "")
    by_column = with_unit.group_by(column=pl.col("cell") % width).agg("cell", "unit")
    found = {}
    for column, cells, units in by_column.iter_rows():
        found[column] = np.full(n_rows, "", dtype=object)
        found[column][np.array(cells) // width] = units
    return found


def _settle_units(
    values: np.ndarray, words: np.ndarray, found: dict[int, np.ndarray], expected: Mapping[int, str]
) -> dict[int, str]:
    """Keep each column's usual unit. A number in another, as 5 g among kilograms, is a word."""
    units = {}
    for column in {*found, *expected}:
        numbers = values[:, column]
        unit_of = found.get(column, np.full(len(numbers), "", dtype=object))
        counted = ~np.isnan(numbers) & ((numbers != 0) | (unit_of != ""))  # 0 needs no unit
        usual = expected.get(column)
        if usual is None:
            counts = Counter(unit_of[counted])
            usual = max(sorted(counts), key=counts.__getitem__)
        odd = counted & (unit_of != usual)
        numbers[odd], words[odd, column] = np.nan, True
        if usual:
            units[column] = usual
    return units
