"""What a column is, going by its name and first values: an id, a date or a set of levels."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class ColumnTypes:
    """Some of a sheet's columns, sorted by what they are. Each list is in the sheet's order."""

    ids: list[int]
    worded: list[int]  # the others whose names may tell more
    texts: list[int]
    categories: list[int]  # among the texts
    measurements: list[int]

    @classmethod
    def of(cls, sheet: Sheet, columns: Sequence[int]) -> ColumnTypes:
        plain = _plain_numbers(sheet, columns)
        others = [i for i in columns if i not in plain]
        ids = [i for i in others if is_id(sheet, i)]
        worded = sorted(set(others) - set(ids))
        bookkeeping = _bookkeeping_columns(sheet, worded)
        texts = [i for i in worded if sheet.kinds[i] == "text" and i not in bookkeeping]
        apart = {
            *ids,
            *bookkeeping,
            *named_label(sheet, worded),
            *_class_columns(sheet, worded),
            *_calendar_columns(sheet, worded),
            *(i for i in worded if _is_address(sheet, i)),
        }
        return cls(
            ids,
            worded,
            texts,
            [i for i in texts if _is_categorical(sheet, i)],
            [i for i in columns if sheet.kinds[i] != "text" and i not in apart],
        )


def _plain_numbers(sheet: Sheet, columns: Sequence[int]) -> set[int]:
    """The columns whose names say nothing of their role: pixels, genes, parts of a vector."""
    n_own, names = len(sheet.names) - sheet.attached, sheet.names
    numbers = [i for i in columns if sheet.kinds[i] != "text" and i < n_own and i != sheet.index]
    if not sheet.named or sheet.image_shape:
        return set(numbers)
    if sheet.variables != "unknown" and not sheet.variables_in_rows:  # a gene may be called "Sid"
        words = (*vocabulary.LABELS, "group", "batch")
        return {
            i
            for i in numbers
            if names[i].lower() not in words and not names[i].startswith(("__", "N_"))
        }
    # Trying the whole vocabulary on each of thousands of numbered names would take a while.
    is_wide = len(names) > _MOST_LEVELS
    numbered = {
        i for i in numbers if is_wide and i and names[i][-1].isdigit() and i not in sheet.nameless
    }
    return numbered | {i for _, first, stop in sheet.vectors for i in range(first, stop)}


def named_label(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """The columns called `label`, `class` or the like, the surest first."""
    found = [i for i in columns if sheet.names[i].lower() in vocabulary.LABELS]
    return sorted(found, key=lambda i: vocabulary.LABELS.index(sheet.names[i].lower()))


def _class_columns(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """The numbers that sort the rows into classes or batches."""
    patterns = (vocabulary.LIKELY_LABEL, vocabulary.DESIGN)
    named = (i for i in columns if any(pattern.fullmatch(sheet.names[i]) for pattern in patterns))
    return [i for i in named if has_class_numbers(sheet, i)]


def _is_address(sheet: Sheet, column: int) -> bool:
    if not vocabulary.ADDRESS.fullmatch(sheet.names[column]):
        return False
    known = known_values(sheet, column)
    return known.dtype.kind == "O" or (is_whole(known) and known.max(initial=0) >= 100)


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
    if not is_counter or len(known) < 8:
        return False
    if vocabulary.PERSON.fullmatch(name) and len(known) > _FEW_LEVELS and all_differ(known):
        return True
    steps = np.diff(known)  # it may skip rows that were left out, or start again in each group
    is_in_runs = np.isin(steps, (0, 1)).all() and known[0] == 1 and steps.sum() >= _FEW_LEVELS / 2
    return bool((column == 0 and (steps > 0).all()) or (steps == 1).mean() > 0.9 or is_in_runs)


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


def are_dates(known: np.ndarray) -> bool:
    return all(_DATE.fullmatch(str(value)) for value in known[:20])


def can_name_rows(sheet: Sheet, column: int) -> bool:
    known = known_values(sheet, column)
    return len(set(known.tolist())) > 0.9 * len(sheet.sample(column)) and not are_dates(known)


def _is_categorical(sheet: Sheet, column: int) -> bool:
    """Whether a column holds levels that repeat, and not ids, dates or free text."""
    known = known_values(sheet, column)
    levels = Counter(known.tolist())
    if are_dates(known) or vocabulary.FREE_TEXT.fullmatch(sheet.names[column]):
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


def _calendar_columns(sheet: Sheet, columns: Sequence[int]) -> set[int]:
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
    found |= {i for i in called(vocabulary.PERIOD) if within(i, 1900, 2050)}
    for i in called(vocabulary.DATE):
        if any(within(i, low, high, whole=False) for low, high in _DATE_RANGES):
            found.add(i)
    return {i for i in found if sheet.kinds[i] != "text"}


def _bookkeeping_columns(sheet: Sheet, columns: Sequence[int]) -> set[int]:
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
