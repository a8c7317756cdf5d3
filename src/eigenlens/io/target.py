"""Which column is the label, when the user has not said."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.core.names import listed
from eigenlens.core.schema import match_columns
from eigenlens.errors import InputError
from eigenlens.io import vocabulary
from eigenlens.io.column_types import (
    ColumnTypes,
    are_dates,
    has_class_numbers,
    known_values,
    named_label,
)
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.sheet import Sheet
from eigenlens.messages import option

_LEAST_SIDE = 16  # pixels
_LEAST_CLASS = 10  # rows
_MOST_PANEL_CLASSES = 12
_FEW_CATEGORIES = 3  # among more, one called "type" or "status" is no likelier than the rest


@dataclass(frozen=True)
class Lacking:
    """The training file's columns that the test file does not fill."""

    absent: frozenset[int] = frozenset()
    empty: frozenset[int] = frozenset()
    has_others: bool = False  # whether it has numbers under other names, as after a renaming

    @classmethod
    def of(cls, training: Sheet, test: Sheet) -> Lacking:
        if not (training.named and test.named):
            return cls()
        found = match_columns(training.names, test.names)
        places: Mapping[int, int | None] = {
            i: found.get(training.names[i]) for i in training.own_columns
        }
        others = set(test.own_columns) - set(found.values())
        return cls(
            frozenset(i for i, place in places.items() if place is None),
            frozenset(i for i, j in places.items() if j is not None and test.kinds[j] == "empty"),
            any(
                test.kinds[j] == "number" and not vocabulary.ID.fullmatch(test.names[j]) and j != 0
                for j in others
            ),
        )


def choose_label(
    sheet: Sheet, types: ColumnTypes, lacking: Callable[[], Lacking], needs_categories: bool
) -> tuple[int | None, str]:
    """The label, and the reason for it where its name is not one.

    With `needs_categories`, they are all the data there is, so only a name makes one the label.
    """
    named = named_label(sheet, types.worded)
    # A "class" can be a passenger's, and so in the test file too; a "label" hardly.
    if named and sheet.names[named[0]].lower() != "class":
        return named[0], ""
    if (column := _only_in_training(sheet, types, lacking())) is not None:
        return column, ", which the test data lacks"
    if likely := named or list(_by_name(sheet, types)) or _headless_classes(sheet, types):
        return likely[0], ""
    return None if needs_categories else _only_category(sheet, types), ""


def _only_in_training(sheet: Sheet, types: ColumnTypes, lacking: Lacking) -> int | None:
    """The one column that the test file lacks or leaves empty."""
    if not lacking.absent and not lacking.empty:
        return None
    repeating = (i for i in types.texts if 2 * len(set(sheet.sample(i))) <= len(sheet.sample(i)))
    numbers = (i for i in types.worded if sheet.kinds[i] == "number")
    words = {*types.categories, *(i for i in repeating if not are_dates(known_values(sheet, i)))}
    candidates = sorted({*words, *numbers, *types.measurements, *named_label(sheet, types.worded)})
    found = [i for i in candidates if i in lacking.absent] or [
        i
        for i in candidates
        if i in lacking.empty and len(known_values(sheet, i)) > 0.9 * len(sheet.sample(i))
    ]
    by_name = named_label(sheet, found) or [
        i for i in found if vocabulary.LIKELY_LABEL.fullmatch(sheet.names[i])
    ]
    if by_name:
        return by_name[0]
    # With other names, or most columns gone, matching the two files gives the better message.
    if not found or lacking.has_others or len(found) > max(len(candidates) / 2, 1):
        return None
    if len(found) > 1:
        raise InputError(
            f"The test data lacks {listed([sheet.names[i] for i in found])}, which {sheet.origin} "
            f"has. Name the one to predict with {option('label')}, and leave out the others with "
            f"{option('drop')}."
        )
    return found[0]


def _filled(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """Those that are mostly known; and of those, the ones that vary, if any does."""
    known = {i: known_values(sheet, i) for i in columns}
    filled = [i for i in columns if len(known[i]) >= len(sheet.sample(i)) / 2]
    return [i for i in filled if len(set(known[i].tolist())) > 1] or filled


def _by_name(sheet: Sheet, types: ColumnTypes) -> Iterator[int]:
    """The columns of classes that are named as labels often are."""

    def has_classes(i: int) -> bool:
        if sheet.kinds[i] == "text":
            return i in types.categories
        varies = not sheet.sampled_whole or len(set(known_values(sheet, i).tolist())) > 1
        return has_class_numbers(sheet, i) and varies

    names = {i: sheet.names[i] for i in types.worded}
    yield from (i for i in names if vocabulary.LIKELY_LABEL.fullmatch(names[i]) and has_classes(i))
    categories = _filled(sheet, types.categories)
    vague = [i for i in names if vocabulary.VAGUE_LABEL.fullmatch(names[i])]
    yield from (i for i in vague if i == len(sheet.names) - 1 and i in categories)
    if len(categories) <= _FEW_CATEGORIES:
        yield from (i for i in vague if i in categories)
        for i in filter(has_classes, vague):
            is_yes_or_no = len(set(known_values(sheet, i).tolist())) == 2
            if is_yes_or_no or vocabulary.DESIGN.fullmatch(names[i]):
                yield i


def _headless_classes(sheet: Sheet, types: ColumnTypes) -> list[int]:
    """The first column of a file with no header, if it is classes in front of other data."""
    width = len(sheet.names)
    if sheet.named or isinstance(sheet, MatrixSheet) or types.texts or width < 3:
        return []
    if 0 not in types.measurements or not has_class_numbers(sheet, 0):
        return []
    classes = known_values(sheet, 0)
    side = math.isqrt(width - 1)
    if side >= _LEAST_SIDE and side * side == width - 1:  # one more than an image's pixels
        line = [known_values(sheet, 1 + side * (side // 2) + i) for i in range(side)]
        brightest = max(
            (pixels.max(initial=0) for pixels in line if pixels.dtype.kind == "i"), default=0
        )
        return [0] if np.ptp(classes) and classes.max() < 100 and 200 < brightest <= 255 else []
    # Each class in one run of rows, in front of measurements.
    sizes = np.unique(classes, return_counts=True)[1]
    is_sorted = sheet.sampled_whole and 0 < np.count_nonzero(np.diff(classes)) == len(sizes) - 1
    are_classes = is_sorted and sizes.min() >= _LEAST_CLASS and np.abs(classes).max() <= len(sizes)
    return [0] if are_classes and not any(has_class_numbers(sheet, i) for i in (1, 2)) else []


def _only_category(sheet: Sheet, types: ColumnTypes) -> int | None:
    """The one column of categories, or the table's last column where it is one of two."""
    categories = _filled(sheet, types.categories)
    words = [i for i in categories if not _is_truth(sheet, i)] or categories
    if len(words) == 1:  # but the many countries or firms of a panel are no classes
        is_panel = any(vocabulary.YEAR.fullmatch(sheet.names[i]) for i in types.worded)
        is_many = len(set(known_values(sheet, words[0]).tolist())) > _MOST_PANEL_CLASSES
        return None if is_panel and is_many else words[0]
    is_last = len(words) == len(types.texts) == 2 and words[-1] == len(sheet.names) - 1
    return words[-1] if is_last else None


def _is_truth(sheet: Sheet, column: int) -> bool:
    return {str(value).lower() for value in known_values(sheet, column)[:50]} <= {"true", "false"}
