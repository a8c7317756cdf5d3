"""Which columns are features, and which the label, the row names and annotations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eigenlens.core.kinds import spectral_columns
from eigenlens.core.names import Column, Finder, listed, nearest, quoted
from eigenlens.errors import InputError
from eigenlens.io import column_types, target, vocabulary
from eigenlens.io.column_types import all_differ, known_values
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
    taken, n_own = roles.taken() | sheet.filler, len(sheet.names) - sheet.attached
    free = [i for i in range(len(sheet.names)) if i not in taken]
    measured = _measured(sheet)
    in_doubt = [i for i in free if i not in measured]
    ids = [i for i in in_doubt if i == roles.groups or column_types.is_id(sheet, i)]
    candidates = sorted(set(in_doubt) - set(ids))
    bookkeeping = column_types.bookkeeping_columns(sheet, in_doubt)
    texts = [i for i in candidates if sheet.kinds[i] == "text" and i not in bookkeeping]
    categories = [i for i in texts if column_types.is_categorical(sheet, i)]

    reason = ""
    if roles.label is None and options.label is None:
        other_text = set(texts) - set(categories)
        possible = [
            i for i in candidates if i not in other_text or i in target.named_label(sheet, [i])
        ]
        roles.label, reason = _label(sheet, possible, categories, lacking)
    if roles.row_names is None and options.row_names is None:
        roles.row_names = _row_names(sheet, ids, [i for i in texts if i != roles.label])
    if roles.groups is None and options.groups is None:
        roles.groups = _groups(sheet, roles, ids)

    apart = {*ids, *bookkeeping, *_not_measurements(sheet, candidates)}
    numbers = [i for i in candidates if sheet.kinds[i] != "text" and i not in apart]
    # Where the columns are samples, a few that are not numbered as the others are still samples.
    may_be_spectrum = numbers_are_features and not options.transpose and not sheet.transposed
    if sheet.vectors and len(measured) > len(numbers):
        apart.update(numbers)  # such as the length of the text that was embedded
    elif may_be_spectrum and (spectrum := _spectrum(sheet, [i for i in numbers if i < n_own])):
        apart.update(set(numbers) - spectrum)  # such as the reference values of a calibration
        roles.is_spectrum = not roles.features
    for i in free:
        if i != roles.label and i != roles.row_names:
            is_feature = numbers_are_features and sheet.kinds[i] != "text" and i not in apart
            (roles.features if is_feature and i < n_own else roles.annotations).append(i)
    if numbers_are_features and not options.encoded_columns:
        usable = [i for i in categories if i < n_own and not _repeats_label(sheet, i, roles.label)]
        roles.categorical += [
            i for i in usable if i != roles.row_names and i not in lacking().absent
        ]
        roles.categorical.sort()
    roles.annotations.sort()
    roles.notes += _notes(sheet, roles, reason)  # which leave out the columns sure to be encoded
    roles.annotations = sorted({*roles.annotations, *roles.categorical})


def _measured(sheet: Sheet) -> set[int]:
    """The columns that are measurements whatever their names: pixels, genes, parts of a vector."""
    is_declared = sheet.image_shape or (sheet.variables != "unknown" and not sheet.transposed)
    if (is_declared and not sheet.variables_in_rows) or not sheet.named:
        return {i for i in sheet.own_columns if sheet.kinds[i] != "text" and i != sheet.index}
    return {i for _, first, stop in sheet.vectors for i in range(first, stop)}


def _spectrum(sheet: Sheet, columns: list[int]) -> set[int]:
    names = [sheet.names[i] for i in columns]
    if not names or vocabulary.PIXEL.fullmatch(names[len(names) // 2]):
        return set()
    return {columns[i] for i in spectral_columns(names, lambda i: sheet.sample(columns[i]))}


def _not_measurements(sheet: Sheet, columns: Sequence[int]) -> set[int]:
    """The numbers that are labels, parts of the design or dates."""
    classes = (vocabulary.LIKELY_LABEL, vocabulary.DESIGN)
    named = [i for i in columns if any(pattern.fullmatch(sheet.names[i]) for pattern in classes)]
    return {
        *target.named_label(sheet, columns),
        *(i for i in named if column_types.has_class_numbers(sheet, i)),
        *column_types.calendar_columns(sheet, columns),
    }


def _label(
    sheet: Sheet, columns: list[int], categories: list[int], lacking: Callable[[], Lacking]
) -> tuple[int | None, str]:
    """The label, and the reason for it where its name is not one."""
    named = target.named_label(sheet, columns)
    # A "class" can be a passenger's, and so in the test file too; a "label" hardly.
    if named and sheet.names[named[0]].lower() != "class":
        return named[0], ""
    if (column := target.only_in_training(sheet, columns, lacking())) is not None:
        return column, ", which the test data lacks"
    return named[0] if named else target.likely_label(sheet, columns, categories), ""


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
    """Whether a column is the label or spells it out, as `label_text` does, and would leak it."""
    if label is None or column == label:
        return column == label
    names = sheet.names[column].lower(), sheet.names[label].lower()
    is_akin = min(names, key=len) in max(names, key=len) or names[0] in vocabulary.LABELS
    if not (is_akin or vocabulary.LIKELY_LABEL.fullmatch(names[0]) or names[0] == "alive"):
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
