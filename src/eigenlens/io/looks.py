"""What a column looks like, by its name and first values: an id, a date or a set of classes."""

from __future__ import annotations

import re
import unicodedata

import numpy as np

from eigenlens.core.labels import is_known
from eigenlens.io import vocabulary
from eigenlens.io.carried import is_whole
from eigenlens.io.sheet import SAMPLE_ROWS, Sheet

_MOST_CLASSES = 200
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?:\d\d.*|\d{4}-\d\d|"
    r"(\d\d?[ -])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[ -][\d, ]+",
    re.IGNORECASE,
)
# From 1954 to 2064 as a spreadsheet counts days; 19000101 and its like; Unix seconds and finer.
_DATE_RANGES = ((20_000, 60_000), (1.8e7, 2.2e7), (1e8, 1e19))


def is_id(sheet: Sheet, column: int) -> bool:
    name, is_text = sheet.names[column], sheet.kinds[column] == "text"
    if column == sheet.index or vocabulary.is_index_name(name):
        return True
    if column in sheet.nameless and column == len(sheet.names) - 1:  # row names, moved to the end
        values = sheet.sample(column)
        return all_differ(values) and values.dtype.kind != "f"
    has_id_name, is_counter = vocabulary.is_id_name(name), vocabulary.is_counter_name(name)
    is_r_index = name == "X" and column == 0 and "Y" not in sheet.names
    if not (has_id_name or is_counter or is_r_index):
        return False
    values = sheet.sample(column)
    known = values[is_known(values)]
    if is_text:  # "sample" may as well hold groups
        return all_differ(known) or (has_id_name and "id" in name.lower())
    if values.dtype.kind == "O":  # 007
        return has_id_name or all_differ(known)
    if not len(known) or not is_whole(known):
        return False
    if has_id_name or counts_rows(known, at_least=3):
        return has_id_name or not is_r_index or known[0] == 1
    return is_counter and column == 0 and len(known) >= 8 and bool((np.diff(known) > 0).all())


def counts_rows(values: np.ndarray, at_least: int) -> bool:
    if values.dtype.kind == "O" or len(values) < at_least:
        return False
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def all_differ(values: np.ndarray) -> bool:
    return len(set(values.tolist())) == len(values)


def _is_dates(known: np.ndarray) -> bool:
    return all(_DATE.fullmatch(str(value)) for value in known[:20])


def names_rows(values: np.ndarray) -> bool:
    known = values[is_known(values)]
    return len(set(known.tolist())) > 0.9 * len(values) and not _is_dates(known)


def obvious_category(sheet: Sheet, texts: list[int]) -> int | None:
    """A text column of a few repeated values: one named like a label, the last, or the first."""

    def preference(i: int) -> tuple[bool, bool]:
        is_last = i == len(sheet.names) - 1 and len(texts) < 3
        return not vocabulary.is_likely_label(sheet.names[i]), not is_last

    constant = None
    for i in sorted(texts, key=preference):
        values = sheet.sample(i)
        known = values[is_known(values)]
        classes = len(set(known.tolist()))
        if len(known) < len(values) / 2 or _is_dates(known):
            continue
        if 1 < classes < len(known) and classes <= min(max(2, len(known) / 2), _MOST_CLASSES):
            return i
        if (
            classes == 1
            and constant is None
            and (len(values) >= SAMPLE_ROWS or not sheet.sampled_whole)
        ):
            constant = i  # the start of a file that is sorted by class
    return constant


def is_numeric_date(sheet: Sheet, column: int) -> bool:
    if sheet.kinds[column] != "number" or not vocabulary.is_date_name(sheet.names[column]):
        return False
    values = sheet.sample(column)
    known = values[is_known(values)]
    return values.dtype.kind != "O" and any(
        ((known >= low) & (known <= high)).all() for low, high in _DATE_RANGES
    )


def near_twins(labels: np.ndarray) -> tuple[str, str] | None:
    """Two labels that differ only as slips of typing do: in case, width or a final period."""
    seen: dict[str, str] = {}
    for label in dict.fromkeys(labels[is_known(labels)].tolist()):
        key = unicodedata.normalize("NFKC", str(label)).casefold().rstrip(".")
        if len(key) > 1 and seen.setdefault(key, label) != label:
            return seen[key], label
    return None
