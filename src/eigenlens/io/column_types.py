"""What a column is, going by its name and first values: an id, a date or a set of levels."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenlens.core.labels import is_known, is_whole
from eigenlens.io import vocabulary
from eigenlens.io.sheet import SAMPLE_ROWS, Sheet

_MOST_LEVELS = 200
_FEW_LEVELS = 20
_LONGEST_LEVEL = 100  # characters, on average
_LEAST_EXPORTED = 4  # of the names that a program writes together
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d.*|\d{4}-\d\d|\d{4}[- ]?Q[1-4]|"
    r"(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -][\d, ]+",
    re.IGNORECASE,
)
# From 1954 to 2064 as a spreadsheet counts days; 19000101 and its like; Unix seconds and finer.
_DATE_RANGES = ((20_000, 60_000), (1.8e7, 2.2e7), (1e8, 1e19))


def known_values(sheet: Sheet, column: int) -> np.ndarray:
    values = sheet.sample(column)
    return values[is_known(values)]


def all_differ(values: np.ndarray) -> bool:
    return len(set(values.tolist())) == len(values)


def is_id(sheet: Sheet, column: int) -> bool:
    name, is_text = sheet.names[column], sheet.kinds[column] == "text"
    if column == sheet.index or vocabulary.INDEX.fullmatch(name):
        return True
    if column in sheet.nameless and column == len(sheet.names) - 1:  # row names, moved to the end
        values = sheet.sample(column)
        return all_differ(values) and values.dtype.kind != "f"
    has_id_name = bool(vocabulary.ID.fullmatch(name))
    is_counter = bool(vocabulary.COUNTER.fullmatch(name))
    is_r_index = name == "X" and column == 0 and "Y" not in sheet.names
    if not (has_id_name or is_counter or is_r_index):
        return False
    known = known_values(sheet, column)
    if is_text:
        return (
            all_differ(known)
            or (has_id_name and "id" in name.lower())
            or _are_subjects(name, known)
        )
    if known.dtype.kind == "O":  # 007
        return has_id_name or all_differ(known)
    if not len(known) or not is_whole(known):
        return False
    if has_id_name or counts_rows(known, at_least=3):
        return has_id_name or not is_r_index or known[0] == 1
    return is_counter and column == 0 and len(known) >= 8 and bool((np.diff(known) > 0).all())


def _are_subjects(name: str, known: np.ndarray) -> bool:
    """Whether repeated text names people or samples: "sample" may as well hold a few classes."""
    if not any(pattern.fullmatch(name) for pattern in vocabulary.SUBJECTS):
        return False
    levels = set(known.tolist())
    are_numbered = all(re.search(r"\d", str(level)) for level in levels)
    return are_numbered or len(levels) > _FEW_LEVELS or bool(vocabulary.PERSON.fullmatch(name))


def counts_rows(values: np.ndarray, at_least: int) -> bool:
    if values.dtype.kind not in "iuf" or len(values) < at_least:
        return False
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _are_dates(known: np.ndarray) -> bool:
    return all(_DATE.fullmatch(str(value)) for value in known[:20])


def can_name_rows(sheet: Sheet, column: int) -> bool:
    known = known_values(sheet, column)
    return len(set(known.tolist())) > 0.9 * len(sheet.sample(column)) and not _are_dates(known)


def is_categorical(sheet: Sheet, column: int) -> bool:
    """Whether a column holds levels that repeat, and not ids, dates or free text."""
    known = known_values(sheet, column)
    levels = Counter(known.tolist())
    if _are_dates(known) or vocabulary.FREE_TEXT.fullmatch(sheet.names[column]):
        return False
    if len(levels) == 1:  # perhaps the start of a file that is sorted by this column
        return not sheet.sampled_whole or len(sheet.sample(column)) >= SAMPLE_ROWS
    unique = sum(count == 1 for count in levels.values())
    return (
        len(levels) < len(known)
        and len(levels) <= min(max(2, len(known) / 2), _MOST_LEVELS)
        and unique <= max(_FEW_LEVELS / 2, len(levels) / 2)
        and sum(len(str(level)) for level in levels) <= _LONGEST_LEVEL * len(levels)
    )


def are_same_classes(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether two columns sort the rows alike, under whatever names."""
    first, second = (column[:SAMPLE_ROWS].astype(str).tolist() for column in (one, other))
    return 1 < len(set(zip(first, second, strict=False))) == len(set(first)) == len(set(second))


def has_class_numbers(sheet: Sheet, column: int) -> bool:
    """Whether a column holds a few whole numbers, over and over."""
    known = known_values(sheet, column)
    if known.dtype.kind not in "iuf" or not len(known) or not is_whole(known):
        return False
    return len(np.unique(known)) <= min(len(known) / 2, 2 * _FEW_LEVELS)


def calendar_columns(sheet: Sheet, columns: Sequence[int]) -> set[int]:
    """The numbers that tell when a row was recorded."""

    def called(pattern: re.Pattern[str]) -> list[int]:
        return [i for i in columns if pattern.fullmatch(sheet.names[i])]

    def within(column: int, low: float, high: float, whole: bool = True) -> bool:
        known = known_values(sheet, column)
        if known.dtype.kind == "O" or not len(known) or (whole and not is_whole(known)):
            return False
        return bool(low <= known.min() and known.max() <= high)

    found = {i for i in called(vocabulary.YEAR) if within(i, 1500, 2200)}
    found |= {i for i in called(vocabulary.MONTH) if sheet.kinds[i] == "text" or within(i, 1, 12)}
    if found:  # alone, "day" or a small "year" may be a duration
        parts = [*called(vocabulary.YEAR), *called(vocabulary.PART_OF_DATE)]
        found |= {i for i in parts if within(i, 0, 366)}
    for i in called(vocabulary.DATE):
        if any(within(i, low, high, whole=False) for low, high in _DATE_RANGES):
            found.add(i)
    return {i for i in found if sheet.kinds[i] != "text"}


def bookkeeping_columns(sheet: Sheet, columns: Sequence[int]) -> set[int]:
    """The columns that another program adds to its measurements, such as plink's pedigree."""
    found = {i for i in columns if vocabulary.UNASSIGNED.fullmatch(sheet.names[i])}
    names = [name.lower() for name in sheet.names]
    for together in vocabulary.EXPORTED_TOGETHER:
        if len(together.intersection(names)) >= _LEAST_EXPORTED:
            found |= {i for i in columns if names[i] in together}
    return found


def near_twins(labels: np.ndarray) -> tuple[str, str] | None:
    """Two labels that differ only as slips of typing do: in case, width or a final period."""
    seen: dict[str, str] = {}
    for label in dict.fromkeys(labels[is_known(labels)].tolist()):
        key = unicodedata.normalize("NFKC", str(label)).casefold().rstrip(".")
        if len(key) > 1 and seen.setdefault(key, label) != label:
            return seen[key], label
    return None
