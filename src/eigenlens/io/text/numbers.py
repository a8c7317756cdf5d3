"""Cells of text as numbers. All cells go through Polars at once, however many columns they fill."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from eigenlens.core.names import quoted
from eigenlens.errors import InputError

# "None", "-" and "." are gaps among numbers, but may well be classes among labels.
TEXT_GAPS = ("", "na", "n/a", "nan", "null", "?", "<na>", "#n/a", "\\n", "nat")
GAPS = (
    *TEXT_GAPS,
    *("none", "nil", "missing", "n.a.", "n.a", "-nan", "-", "--", "---", "–", "—", ".", ".."),
    *("#na", "#n/a n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
)
UNITS = (
    r"[kmµμn]?g|[kcmµμn]?m[23²³]?|[mµμn]?s|sec|min|h|days?|years?|[mdµμ]?[lL]|[kMG]?Hz|[mk]?V|"
    r"[mkM]?Wh?|[kMG]B|°[CF]?|[hkM]?Pa|lbs?|oz|ft|kcal|k?J|pp[mb]|km/h|m/s|mph|USD|EUR|GBP"
)
TRUTH = "true or false"  # stands as the unit of a column of them
_CURRENCY = "[$€£¥₹]"


@dataclass(frozen=True, eq=False)
class Parsed:
    values: np.ndarray  # (n, width) float64; NaN for gaps and for words
    words: np.ndarray  # (n, width) bool: neither a number nor a gap
    units: dict[int, str]  # of the columns whose numbers all have the same one
    gap: str | None  # a spelling of "missing" that occurs


def find_decimal(cells: pl.Series, likely: str | None, origin: str) -> str | None:
    """The decimal mark that the cells show, or None if none of them has a mark.

    `likely` settles cells such as 1,234, which could be read either way.
    """
    if not cells.str.contains_any([",", "."]).any():
        return None
    commas = _bare(cells.filter(cells.str.contains(",", literal=True)))
    points = _bare(cells.filter(cells.str.contains(".", literal=True)).head(100_000))
    for_comma, unclear = _votes(commas, ",", r"\.")
    for_point, _ = _votes(points, r"\.", ",")
    for_point += int(commas.str.contains(r"^\d{1,3}(,\d{3}){2,}$").sum())
    if for_comma or for_point:
        return "," if for_comma > for_point else "."
    if len(unclear) and likely is None:
        raise InputError(
            f"{origin}: the comma in {quoted(unclear[0])} may mark decimals or thousands. "
            "Give --decimal comma for decimals, or --decimal point for thousands."
        )
    return likely if len(unclear) else None


def _bare(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(rf"^[-−+(\s]+|{_CURRENCY}|\s|(%|{UNITS})?[-)\s]*$", "")


def _votes(cells: pl.Series, mark: str, other: str) -> tuple[int, pl.Series]:
    """How many cells can only have `mark` as their decimal mark, and those that might."""
    decimal = cells.str.contains(rf"^(\d*|\d{{1,3}}({other}\d{{3}})+){mark}\d+([eE][-+]?\d+)?$")
    unclear = cells.str.contains(rf"^[1-9]\d{{0,2}}{mark}\d{{3}}$")
    return int((decimal & ~unclear).sum()), cells.filter(unclear)


def parse_numbers(cells: pl.Series, width: int, decimal: str | None) -> Parsed:
    """Read cells that are given row by row."""
    plain = cells
    if decimal == ",":  # a point then marks thousands, so it must not pass as a plain number
        plain = cells.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    words = np.zeros(len(values), dtype=bool)
    units: dict[int, str] = {}
    gap = None
    rest = (numbers.is_null() & cells.is_not_null()).arg_true().to_numpy()
    if len(rest):
        text = cells.gather(rest).str.strip_chars()
        is_gap = text.str.to_lowercase().is_in(GAPS)
        gap = next(iter(text.filter(is_gap & (text != "")).head(1)), None)
        words[rest] = ~is_gap.to_numpy()
        may_be_number = ~is_gap & text.str.contains("^[^A-Za-z]|^(?i:true|false)$")
        if may_be_number.any():
            rest = rest[may_be_number.to_numpy()]
            dressed = _parse_dressed(text.filter(may_be_number), decimal or ".")
            values[rest] = dressed["value"].to_numpy()
            words[rest] = dressed["value"].is_null().to_numpy()
            units = _settle_units(values, words, width, dressed.with_columns(cell=rest))
    shape = (len(values) // width if width else 0, width)
    return Parsed(values.reshape(shape), words.reshape(shape), units, gap)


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


def _settle_units(
    values: np.ndarray, words: np.ndarray, width: int, dressed: pl.DataFrame
) -> dict[int, str]:
    """Keep each column's usual unit. A number in another, as 5 g among kilograms, is a word."""
    with_unit = dressed.filter(pl.col("value").is_not_null(), pl.col("unit") != "")
    by_column = with_unit.group_by(column=pl.col("cell") % width).agg("cell", "unit")
    units = {}
    for column, cells, found in by_column.iter_rows():
        numbers = values[column::width]
        unit_of = np.full(len(numbers), "", dtype=object)
        unit_of[np.array(cells) // width] = found
        counted = ~np.isnan(numbers) & ((numbers != 0) | (unit_of != ""))  # 0 needs no unit
        counts = Counter(unit_of[counted])
        usual = max(sorted(counts), key=counts.__getitem__)
        odd = counted & (unit_of != usual)
        numbers[odd], words[column::width][odd] = np.nan, True
        if usual:
            units[column] = usual
    return units
