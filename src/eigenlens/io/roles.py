"""Which columns are features, and which the label, the row names and annotations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from eigenlens.core.names import Column, Finder, listed, quoted
from eigenlens.errors import InputError
from eigenlens.io import looks, vocabulary
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


@dataclass
class Roles:
    """Indices into a sheet's columns."""

    features: list[int] = field(default_factory=list)
    label: int | None = None
    row_names: int | None = None
    annotations: list[int] = field(default_factory=list)
    dropped: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def taken(self) -> set[int | None]:
        return {*self.features, self.label, self.row_names, *self.annotations, *self.dropped}


def assign_roles(sheet: Sheet, options: ReadOptions) -> Roles:
    roles = requested_roles(sheet, options, strict=True)
    free = [i for i in range(len(sheet.names)) if i not in sheet.filler]
    assign_the_rest(sheet, options, roles, free, numbers_are_features=True)
    if not roles.features:
        raise InputError(
            f"{sheet.origin} has no column of numbers left for a PCA: its columns are "
            f"{listed(sheet.names)}. If they were misread, give --separator, --decimal, --header "
            "or --keep."
        )
    roles.features.sort()
    first = roles.features[0]
    if first == 0 and not options.keep and looks.counts_rows(sheet.sample(first), at_least=20):
        roles.notes.append(
            f"{quoted(sheet.names[first])} counts the rows but is a feature "
            "(--row-names 1 takes it out)."
        )
    return roles


def requested_roles(sheet: Sheet, options: ReadOptions, strict: bool) -> Roles:
    """The roles that the options give. Unless `strict`, columns that are not there are passed."""
    finder = Finder(sheet.names)
    claimed: dict[int, str] = {}

    def find(option: str, columns: Sequence[Column | None]) -> list[int]:
        found = []
        for column in columns:
            if column is None or column is False:
                continue
            index = finder.column(column)
            if index is None:
                if strict and str(column).lower() != "none":
                    raise _no_such_column(sheet, option, column)
            elif index not in claimed:
                claimed[index] = option
                found.append(index)
            elif claimed[index] != option:
                raise InputError(
                    f"Column {quoted(sheet.names[index])} is given to both {claimed[index]} and "
                    f"{option}. Choose one."
                )
        return found

    return Roles(
        label=next(iter(find("--label", [options.label])), None),
        row_names=next(iter(find("--row-names", [options.row_names])), None),
        dropped=find("--drop", options.drop),
        annotations=find("--annotate", options.annotate),
        features=find("--keep", options.keep),
    )


def _no_such_column(sheet: Sheet, option: str, column: Column) -> InputError:
    import difflib

    close = difflib.get_close_matches(str(column), sheet.names[:5000], n=1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"They are {listed(sheet.names)}."
    return InputError(
        f"{option} {column}: {sheet.origin} has no such column. Give a name, or a position from 1 "
        f"to {len(sheet.names):,}. {hint}"
    )


def assign_the_rest(
    sheet: Sheet, options: ReadOptions, roles: Roles, columns: list[int], numbers_are_features: bool
) -> None:
    """Give roles to those of `columns` that have none, and note what was done."""
    names, taken = sheet.names, roles.taken()
    free = [i for i in columns if i not in taken]
    label_like = [i for label in vocabulary.LABELS for i in free if names[i].lower() == label]
    ids = [i for i in free if looks.is_id(sheet, i)]
    apart = {*label_like, *ids, *(i for i in free if looks.is_numeric_date(sheet, i))}
    texts = [i for i in free if sheet.kinds[i] == "text" and i not in apart]

    if roles.label is None and options.label is None:
        roles.label = label_like[0] if label_like else looks.obvious_category(sheet, texts)
    if roles.row_names is None and options.row_names is None:
        unique = (i for i in texts if i != roles.label and looks.names_rows(sheet.sample(i)))
        best_first = sorted(
            ids, key=lambda i: (i != sheet.index, not looks.all_differ(sheet.sample(i)))
        )
        roles.row_names = best_first[0] if ids else next(unique, None)
    for i in free:
        if i not in (roles.label, roles.row_names):
            is_feature = numbers_are_features and sheet.kinds[i] != "text" and i not in apart
            is_own = i < len(names) - sheet.attached
            (roles.features if is_feature and is_own else roles.annotations).append(i)
    roles.annotations.sort()
    roles.notes += _notes(sheet, roles)


def _notes(sheet: Sheet, roles: Roles) -> list[str]:
    def called(i: int) -> str:
        is_made_up = not sheet.named and i < len(sheet.names) - sheet.attached
        return f"column {i + 1}" if is_made_up or not sheet.names[i] else quoted(sheet.names[i])

    notes = []
    names_own_column = roles.row_names in sheet.own_columns
    if roles.label is not None:
        notes.append(f"The label is {called(roles.label)} (--label overrides).")
        if twins := looks.near_twins(sheet.sample(roles.label)):
            notes.append(
                f"The labels {listed(twins)} count as two classes, though they look alike."
            )
    if roles.row_names is not None and sheet.transposed and not names_own_column:
        notes.append("Row names are the file's header.")
    elif roles.row_names is not None:
        notes.append(f"Row names are in {called(roles.row_names)} (--row-names, --keep override).")
    if roles.annotations:
        carried = listed([sheet.names[i] for i in roles.annotations])
        notes.append(f"Carried along, outside the PCA: {carried} (--label, --keep override).")
    if roles.dropped:
        notes.append(f"Dropped: {listed([sheet.names[i] for i in roles.dropped])}.")
    return notes
