"""What a column of text cells holds, and its values as features or as labels."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from eigenlens.core.labels import is_known, typed
from eigenlens.core.names import quoted
from eigenlens.errors import InputError
from eigenlens.io.sheet import Kind, check_finite
from eigenlens.io.text.formulas import unguarded
from eigenlens.io.text.numbers import TEXT_GAPS, TRUTH, UNITS, Parsed, parse_numbers
from eigenlens.messages import option

# Meant as a number, though it cannot be read as one: "<0.5", "1.2 ± 0.1", "3,5" among points.
_ALMOST_NUMBER = re.compile(
    rf"[<>≤≥~≈]=?\s*-?[\d.,]+|[-−+$€£]*\d+([, ]\d{{3}})*([.,]\d+)?\s?(%|[$€£]|{UNITS})?"
    r"|[-−+]?\d{1,3}(\.\d{3})+,\d+|[-−+]?\d*[.,]\d+\s?([^\d\s.,:/-]{1,8}|±.*)"
)
# A step of a scale that is written out: "3+", "5 or more", "2-4", "1 - Never".
_BAND = re.compile(
    r"(?i)\d+ ?(\+|(or |and )?(more|over|less|fewer)|(-|to) ?\d+|[-=:(] ?[a-z].*)|more( than \d+)?"
)
_FEW_LEVELS = 10
MOST_CODES = 20
_PADDED = r"[.,][0-9]*[1-9]0+$"  # 1.10: a code, or a measurement of a fixed length


def by_row(columns: pl.DataFrame) -> pl.Series:
    """The cells of columns of text in one series, row by row."""
    order = np.arange(columns.width * columns.height).reshape(columns.width, -1).T.ravel()
    return pl.concat(columns.get_columns()).gather(order)


def column_kinds(cells: pl.Series, width: int, decimal: str | None) -> list[Kind]:
    return kinds_of(cells, parse_numbers(cells, width, decimal))


def kinds_of(cells: pl.Series, parsed: Parsed) -> list[Kind]:
    width = parsed.values.shape[1]
    has_numbers = ~np.isnan(parsed.values).all(axis=0)
    kinds: list[Kind] = ["number" if has else "empty" for has in has_numbers]
    for column in {*np.flatnonzero(parsed.words.any(axis=0)).tolist(), *parsed.units}:
        words = cells.gather(np.flatnonzero(parsed.words[:, column]) * width + column)
        is_number = _is_numeric(parsed.values[:, column], words.to_list(), parsed.units.get(column))
        kinds[column] = "number" if is_number else "text"
    return kinds


def _is_numeric(values: np.ndarray, words: list[str], unit: str | None) -> bool:
    """Whether a column is one of numbers, so that its words are mistakes to report."""
    numbers = values[~np.isnan(values)]
    levels, count = len(set(numbers.tolist())) + len(set(words)), len(numbers) + len(words)
    is_category = levels <= min(_FEW_LEVELS, count / 2)
    if unit == TRUTH or (is_category and (not len(numbers) or (unit or "").isalpha())):
        return False  # "10 mg" and "20 mg" over and over are groups, not measurements
    if is_category and len(words) > 1 and all(_BAND.fullmatch(word.strip()) for word in words):
        return False
    stray = [word for word in words if not _ALMOST_NUMBER.fullmatch(word.strip())]
    if len(stray) <= count / 10:
        return True
    if len(set(stray)) > 3:  # codes such as ticket numbers, of which some are all digits
        return len(stray) <= count / 2 and bool((numbers != np.round(numbers)).any())
    return len(stray) <= count / 2 or levels > 2 * len(set(stray))


def read_features(
    cells: pl.Series,
    width: int,
    decimal: str | None,
    name_of: Callable[[int], str],
    place: Callable[[int], str],
    units: Mapping[int, str] | None = None,
) -> Parsed:
    """Read cells that must be gaps or finite numbers, in the `units` that are already known."""
    parsed = parse_numbers(cells, width, decimal, units)
    if parsed.words.any():
        first = int(parsed.words.argmax())
        row, column = divmod(first, width)
        word = cells[first].strip()
        fault = _fault(word, parsed.units.get(column))
        raise InputError(
            f"{place(row)}, column {quoted(name_of(column))}: {quoted(word)} {fault}, "
            f"or keep the column out of the PCA with {option('annotate')} or {option('drop')}."
        )
    check_finite(parsed.values, name_of, place)
    return parsed


def _fault(word: str, unit: str | None) -> str:
    is_bare = re.fullmatch(r"[-+]?[\d.,]*\d", word)
    if (is_bare and unit) or re.fullmatch(rf"[$€£]-?[\d.,]+|-?[\d.,]+\s?(%|[$€£]|{UNITS})", word):
        named = f" ({unit})" if unit else ""
        return f"is not in the unit of the column's other numbers{named}. Correct it"
    if is_bare:
        return f"has another decimal mark than the others. Correct it, give {option('decimal')}"
    return "is not a number. Correct it, leave the cell empty if the value is missing"


def tidy_text(cells: pl.Series) -> pl.Series:
    return cells.to_frame().select(_tidy(pl.first())).to_series()


def _tidy(cells: pl.Expr) -> pl.Expr:
    return unguarded(cells.str.strip_chars().str.normalize("NFC"))


def read_names(cells: Sequence[str] | pl.Series) -> np.ndarray:
    return tidy_text(pl.Series(cells, dtype=pl.String).fill_null("")).to_numpy()


def read_text(cells: pl.Series) -> np.ndarray:
    """A label or annotation as text, with None for a gap."""
    is_known = ~pl.first().str.strip_chars().str.to_lowercase().is_in(TEXT_GAPS)
    return cells.to_frame().select(pl.when(is_known).then(_tidy(pl.first()))).to_series().to_numpy()


def read_carried(cells: pl.Series, decimal: str | None, levels: Sequence[str] = ()) -> np.ndarray:
    """A later part of a column that began with numbers, of which `levels` are the spellings."""
    cells = cells.str.strip_chars()
    numbers = _carried_numbers(cells, decimal)
    if numbers is not None and numbers.dtype.kind == "f" and levels:
        seen = pl.concat([pl.Series(levels, dtype=pl.String), cells.unique()]).unique()
        if seen.str.contains(_PADDED).any() and _merges(seen, decimal):
            numbers = None
    if numbers is not None:
        return numbers
    # Spelt as the other parts will be, once their numbers are turned to text.
    if decimal == ",":
        cells = cells.str.replace(r"^(-?[0-9]+),([0-9]+)$", "${1}.${2}")
    return read_text(cells.str.replace(r"^(-?[0-9]+)\.0+$", "${1}"))


def read_sample(cells: pl.Series, decimal: str | None) -> np.ndarray:
    """The start of a carried column, which decides whether its numbers are really codes."""
    cells = cells.str.strip_chars()
    values = _carried_numbers(cells, decimal)
    if values is None:
        return read_text(cells)
    if values.dtype.kind != "f":
        return values
    known = ~np.isnan(values)
    written = cells if known.all() else cells.filter(known)
    is_codes = not len(written)  # "+" and "-", or "None", are then no gaps
    if written.str.contains(_PADDED).any():
        spellings = written.n_unique()
        is_few, repeats = spellings <= MOST_CODES, spellings <= len(written) / 2
        is_codes = (is_few and repeats) or ((is_few or repeats) and _merges(written, decimal))
    if is_codes and is_known(text := read_text(cells)).any():
        return text
    return values


def _merges(cells: pl.Series, decimal: str | None) -> bool:
    """Whether two spellings give one number."""
    values = parse_numbers(cells.unique(), 1, decimal).values
    known = values[~np.isnan(values)]
    return len(np.unique(known)) < len(known)


def _carried_numbers(cells: pl.Series, decimal: str | None) -> np.ndarray | None:
    if cells.str.contains(r"^[-+]?0[0-9]|^[A-Za-z]{8}").any():  # 007, or longer than any gap
        return None
    integers = cells.cast(pl.Int64, strict=False)
    if not integers.has_nulls():
        return integers.to_numpy(writable=True)
    parsed = parse_numbers(cells, 1, decimal)
    values = parsed.values.ravel()
    if parsed.words.any() or parsed.units or np.isinf(values).any():
        return None
    is_too_long = cells.str.contains(r"^-?[0-9]{16,}$").any()  # for a float to keep every digit
    return None if is_too_long else typed(values)
