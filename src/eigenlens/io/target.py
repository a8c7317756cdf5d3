"""Which column is the label, when the user has not said."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eigenlens.core.names import listed
from eigenlens.core.schema import match_columns
from eigenlens.errors import InputError
from eigenlens.io import vocabulary
from eigenlens.io.column_types import has_class_numbers, known_values
from eigenlens.io.sheet import Sheet
from eigenlens.messages import option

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


def named_label(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """The columns called `label`, `class` or the like, the surest first."""
    found = [i for i in columns if sheet.names[i].lower() in vocabulary.LABELS]
    return sorted(found, key=lambda i: vocabulary.LABELS.index(sheet.names[i].lower()))


def only_in_training(sheet: Sheet, candidates: Sequence[int], lacking: Lacking) -> int | None:
    """The one column that the test file lacks or leaves empty."""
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


def likely_label(sheet: Sheet, columns: Sequence[int], categories: Sequence[int]) -> int | None:
    """A column of classes that its name or its place sets apart from the other `categories`."""
    for i in columns:
        if vocabulary.LIKELY_LABEL.fullmatch(sheet.names[i]) and (
            i in categories or (has_class_numbers(sheet, i) and _varies(sheet, i))
        ):
            return i
    filled = [i for i in categories if len(known_values(sheet, i)) >= len(sheet.sample(i)) / 2]
    filled = [i for i in filled if _varies(sheet, i, even_later=False)] or filled
    if len(filled) <= _FEW_CATEGORIES:
        for i in filled:
            if vocabulary.VAGUE_LABEL.fullmatch(sheet.names[i]):
                return i
    if "number" not in sheet.kinds:  # the categories are then the data
        return None
    words = [i for i in filled if not _is_truth(sheet, i)] or filled
    if len(words) == 1:
        return words[0]
    texts = sum(kind == "text" for kind in sheet.kinds)
    is_last = bool(words) and words[-1] == len(sheet.names) - 1
    return words[-1] if is_last and len(words) == 2 and texts <= _FEW_CATEGORIES else None


def _varies(sheet: Sheet, column: int, even_later: bool = True) -> bool:
    is_open = even_later and not sheet.sampled_whole
    return is_open or len(set(known_values(sheet, column).tolist())) > 1


def _is_truth(sheet: Sheet, column: int) -> bool:
    return {str(value).lower() for value in known_values(sheet, column)[:50]} <= {"true", "false"}
