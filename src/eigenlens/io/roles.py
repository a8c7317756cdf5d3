"""Which columns are features, and which the label, the row names and annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eigenlens.core.kinds import PIXEL, embedding_columns, gene_columns, spectral_columns
from eigenlens.core.names import Column, Finder, listed, nearest, quoted
from eigenlens.errors import InputError
from eigenlens.io import column_types, target, vocabulary
from eigenlens.io.column_types import ColumnTypes, all_differ, known_values
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.io.target import Lacking
from eigenlens.messages import Note, option


@dataclass
class Roles:
    """Indices into a sheet's columns."""

    features: list[int] = field(default_factory=list)
    label: int | None = None
    row_names: int | None = None
    annotations: list[int] = field(default_factory=list)
    categorical: list[int] = field(default_factory=list)  # among the annotations
    groups: int | None = None  # the row names, or an annotation
    dropped: list[int] = field(default_factory=list)
    is_spectrum: bool = False
    notes: list[Note] = field(default_factory=list)

    def taken(self) -> set[int | None]:
        carried = {self.label, self.row_names, *self.annotations, *self.categorical}
        return {*self.features, *carried, *self.dropped}


def assign_roles(
    sheet: Sheet, options: ReadOptions, lacking: Callable[[], Lacking] = Lacking
) -> Roles:
    """The roles of a table read for itself. `lacking` compares it with the test data, if asked."""
    roles = requested_roles(sheet, options, strict=True)
    assign_the_rest(sheet, options, roles, numbers_are_features=True, lacking=lacking)
    if not roles.features and not roles.categorical:
        raise InputError(
            f"{sheet.origin} has no column of numbers left for a PCA: its columns are "
            f"{listed(sheet.names)}. If they were misread, give {option('separator')}, "
            f"{option('decimal')}, {option('header')} or {option('keep')}."
        )
    roles.features.sort()
    is_first = roles.features[:1] == [0] and not options.keep
    if is_first and column_types.counts_rows(sheet.sample(0), at_least=20):
        text = f"{quoted(sheet.names[0])} counts the rows but is a feature."
        roles.notes.append(Note("counter", text, option("row_names", 1)))
    return roles


def requested_roles(sheet: Sheet, options: ReadOptions, strict: bool) -> Roles:
    """The roles that the options give. Unless `strict`, columns that are not there are passed."""
    finder = Finder(sheet.names)
    claimed: dict[int, str] = {}

    def find(
        keyword: str, columns: Sequence[Column | None], shares: Sequence[str] = ()
    ) -> list[int]:
        found = []
        for column in columns:
            if column is None or column is False:
                continue
            index = finder.column(column)
            if index is None:
                if strict and str(column).lower() != "none":
                    raise _no_such_column(sheet, keyword, column)
            elif claimed.setdefault(index, keyword) in (keyword, *shares):
                found.append(index)
            else:
                raise InputError(
                    f"Column {quoted(sheet.names[index])} is given to both "
                    f"{option(claimed[index])} and {option(keyword)}. Choose one."
                )
        return list(dict.fromkeys(found))

    return Roles(
        label=next(iter(find("label", [options.label])), None),
        row_names=next(iter(find("row_names", [options.row_names])), None),
        dropped=find("drop", options.drop),
        annotations=find("annotate", options.annotate),
        features=find("keep", options.keep),
        categorical=find("encode", options.encoded_columns),
        groups=next(iter(find("groups", [options.groups], ["row_names", "annotate"])), None),
    )


def declines(column: Column | None, sheet: Sheet) -> bool:
    """Whether an option says that there is no such column."""
    return column is False or (str(column).lower() == "none" and column not in (None, *sheet.names))


def _no_such_column(sheet: Sheet, keyword: str, column: Column) -> InputError:
    close = nearest(str(column), sheet.names)
    hint = f"Did you mean {quoted(close)}?" if close else f"They are {listed(sheet.names)}."
    return InputError(
        f"{option(keyword, column)}: {sheet.origin} has no such column. Give a name, or a position "
        f"from 1 to {len(sheet.names):,}. {hint}"
    )


def assign_the_rest(
    sheet: Sheet,
    options: ReadOptions,
    roles: Roles,
    numbers_are_features: bool,
    lacking: Callable[[], Lacking] = Lacking,
) -> None:
    """Give roles to the columns that have none, and note what was done."""
    group = roles.groups
    if group is not None and group not in roles.taken() and not column_types.is_id(sheet, group):
        roles.annotations.append(group)
    taken, n_own = roles.taken() | sheet.filler, len(sheet.names) - sheet.attached
    free = [i for i in range(len(sheet.names)) if i not in taken]
    types = ColumnTypes.of(sheet, free)

    reason = ""
    if roles.label is None and options.label is None:
        needs_data = numbers_are_features and "number" not in sheet.kinds
        roles.label, reason = target.choose_label(sheet, types, lacking, needs_data)
    if roles.row_names is None and options.row_names is None:
        roles.row_names = _row_names(sheet, types.ids, [i for i in types.texts if i != roles.label])
    if roles.groups is None and options.groups is None:
        roles.groups = _groups(sheet, roles, types.ids)

    rest = {*free} - {roles.label, roles.row_names}
    if numbers_are_features:
        numbers = [i for i in types.measurements if i in rest and i < n_own]
        # Where the columns are samples, those that are not numbered as the others are samples too.
        is_upright = not options.transpose and not sheet.transposed
        block, is_spectrum = _main_block(sheet, numbers, is_upright)
        roles.is_spectrum = is_spectrum and not roles.features
        roles.features += block or numbers
    roles.annotations = sorted({*roles.annotations, *rest} - set(roles.features))
    if numbers_are_features and not options.encoded_columns:
        roles.categorical = [
            i
            for i in types.categories
            if i in rest and i < n_own
            if not _repeats_label(sheet, i, roles.label) and i not in lacking().absent
        ]
    roles.notes += _notes(sheet, roles, reason)  # which leave out the columns sure to be encoded
    roles.annotations = sorted({*roles.annotations, *roles.categorical})


def _main_block(sheet: Sheet, numbers: list[int], is_upright: bool) -> tuple[list[int], bool]:
    """The vectors, genes or spectrum, beside which other numbers only describe the rows.

    Also whether it is a spectrum.
    """
    if sheet.vectors:
        parts = {i for _, first, stop in sheet.vectors for i in range(first, stop)}
        block = [i for i in numbers if i in parts]
        return block if 2 * len(block) > len(numbers) else [], False
    names = [sheet.names[i] for i in numbers]
    is_open = is_upright and sheet.named and sheet.variables == "unknown"
    if not (is_open and names) or PIXEL.fullmatch(names[len(names) // 2]):
        return [], False
    if block := embedding_columns(names) or gene_columns(names):
        return [numbers[i] for i in block], False
    block = spectral_columns(names, lambda i: sheet.sample(numbers[i]))
    return [numbers[i] for i in block], bool(block)


def _row_names(sheet: Sheet, ids: list[int], texts: list[int]) -> int | None:
    def preference(i: int) -> tuple[bool, bool, bool]:
        is_family = sheet.names[i].lower() == "fid"
        return i != sheet.index, not all_differ(sheet.sample(i)), is_family

    unique = (i for i in texts if column_types.can_name_rows(sheet, i))
    return min(ids, key=preference) if ids else next(unique, None)


def _groups(sheet: Sheet, roles: Roles, ids: list[int]) -> int | None:
    """The id of a subject or sample, even if it has not repeated yet: later rows may."""
    asked = [i for i in (roles.row_names, *roles.annotations) if i is not None]
    subjects = [
        i
        for pattern in vocabulary.SUBJECTS
        for i in (*ids, *asked)
        if pattern.fullmatch(sheet.names[i]) and (i in ids or column_types.is_id(sheet, i))
    ]
    plain = [i for i in ids if sheet.names[i].lower() == "id"]
    levels = {i: len(set(known_values(sheet, i).tolist())) for i in (*subjects, *plain)}
    repeating = (i for i, n in levels.items() if 1 < n < len(known_values(sheet, i)))
    return next(repeating, subjects[0] if subjects else None)


def _repeats_label(sheet: Sheet, column: int, label: int | None) -> bool:
    """Whether a column spells out the label, as `label_text` does, and would leak it."""
    if label is None:
        return False
    names = sheet.names[column].lower(), sheet.names[label].lower()
    is_akin = min(names, key=len) in max(names, key=len) or names[0] in vocabulary.LABELS
    if not (is_akin or vocabulary.LIKELY_LABEL.fullmatch(names[0])):
        return False
    return column_types.are_same_classes(sheet.sample(column), sheet.sample(label))


def _notes(sheet: Sheet, roles: Roles, reason: str) -> list[Note]:
    def called(i: int) -> str:
        is_made_up = not sheet.named and i < len(sheet.names) - sheet.attached
        return f"column {i + 1}" if is_made_up or not sheet.names[i] else quoted(sheet.names[i])

    notes = []
    if roles.label is not None and roles.label not in sheet.described:
        notes.append(Note("label", f"The label is {called(roles.label)}{reason}.", option("label")))
        if twins := column_types.near_twins(sheet.sample(roles.label)):
            text = f"The labels {listed(twins)} count as two classes, though they look alike."
            notes.append(Note("similar labels", text))
    if roles.row_names is not None and roles.row_names in sheet.own_columns:
        text = f"Row names are in {called(roles.row_names)}."
        notes.append(Note("row names", text, option("row_names")))
    notes += annotation_notes(
        [sheet.names[i] for i in roles.annotations if i not in sheet.described]
    )
    if dropped := [sheet.names[i] for i in roles.dropped]:
        notes.append(Note("dropped", f"Dropped: {listed(dropped)}.", columns=tuple(dropped)))
    return notes


def annotation_notes(names: Sequence[str]) -> tuple[Note, ...]:
    """The note on the columns that stay out of the PCA, if there are any."""
    text = f"Carried along, outside the PCA: {listed(names)}."
    options = option("label"), option("keep")
    return (Note("annotations", text, *options, columns=tuple(names)),) if names else ()
