"""Finding a model's columns in new data: by name, or by position where there are no names."""

from __future__ import annotations

from dataclasses import replace

from eigenlens.core.names import listed
from eigenlens.core.schema import Schema, match_columns
from eigenlens.errors import InputError
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import Roles, assign_roles, assign_the_rest, requested_roles
from eigenlens.io.sheet import Sheet


def match_roles(sheet: Sheet, options: ReadOptions, like: Schema) -> Roles:
    """Roles whose features are the layout's, in its order."""
    found = _by_name(sheet, like) if sheet.named else {}
    missing = [name for name in like.features if name not in found]
    if not missing:
        return _complete(sheet, options, like, found)
    if sheet.named and like.named:
        used = set(found.values())
        others = [name for i, name in enumerate(sheet.names) if i not in used]
        raise InputError(
            f"{sheet.origin} lacks {len(missing):,} of the {len(like.features):,} columns that the "
            f"model needs: {listed(missing)}. "
            + (f"Its other columns are {listed(others)}. " if others else "")
            + "Columns are matched by name, so add or rename them."
        )
    return _by_position(sheet, options, like)


def has_columns_of(sheet: Sheet, like: Schema) -> bool:
    """Whether the sheet's columns, as they stand, can be the layout's."""
    if sheet.named:
        return set(like.features) <= _by_name(sheet, like).keys()
    # Unnamed numbers keep the training file's orientation unless their shape rules it out.
    return len(sheet.own_columns) == len(like.features) != (sheet.n_rows or len(like.features))


def _by_name(sheet: Sheet, like: Schema) -> dict[str, int]:
    carried = [name for name in (like.label, like.row_name) if name is not None]
    return match_columns([*like.features, *carried, *like.dropped], sheet.names)


def _by_position(sheet: Sheet, options: ReadOptions, like: Schema) -> Roles:
    own = sheet.own_columns
    label = requested_roles(sheet, options, strict=False).label
    label_moved = label is not None and label + 1 != like.label_position
    try:
        alone = assign_roles(sheet, options)
    except InputError:  # the options may be meant for the training file
        alone = Roles()
    fits_alone = len(alone.features) == len(like.features)
    if fits_alone and (sheet.named or label_moved):
        return alone
    for names in _arrangements(like):
        if len(names) == len(own):
            found = dict(zip(names, own, strict=True))
            if set(like.features) <= found.keys():
                return _complete(sheet, replace(options, drop=(), annotate=()), like, found)
    if fits_alone:
        return alone
    raise InputError(
        f"{sheet.origin} has {len(own):,} columns, but the model needs {len(like.features):,}. "
        "With no names on one side, columns are matched by position: name any extra ones with "
        "--label, --row-names or --drop."
    )


def _arrangements(like: Schema) -> list[list[str]]:
    """The training file's columns, then those left as each kind of extra is taken out."""
    label, dropped = {like.label}, set(like.dropped)
    extras = {like.row_name, *like.annotations}
    removals = [set(), label, label | dropped, label | dropped | extras]
    kept = [[name for name in like.columns if name not in removed] for removed in removals]
    return [list(like.features), *kept]


def _complete(sheet: Sheet, options: ReadOptions, like: Schema, found: dict[str, int]) -> Roles:
    """Roles for the columns that the model does not use: as asked, as in training, or by look."""
    features = [found[name] for name in like.features]
    used = set(features)
    # The options may be those of the training file, whose positions are not this file's.
    asked = requested_roles(sheet, replace(options, keep=()), strict=False)
    roles = Roles(features)

    def first_free(*candidates: int | None) -> int | None:
        chosen = next((i for i in candidates if i is not None and i not in used), None)
        used.update([] if chosen is None else [chosen])
        return chosen

    trained = {name: i for name, i in found.items() if i not in used}
    label, row_names = (None if n is None else trained.get(n) for n in (like.label, like.row_name))
    if str(options.label) == str(like.label_position):
        asked.label = None
    if not _declines(options.label, sheet):
        roles.label = first_free(asked.label, label)
    if not _declines(options.row_names, sheet):
        roles.row_names = first_free(asked.row_names, row_names)
    dropped = {*asked.dropped, *(trained[name] for name in like.dropped if name in trained)}
    roles.dropped = sorted(dropped - used)
    known = set(like.annotations)
    as_before = {i for i, name in enumerate(sheet.names) if name in known}
    roles.annotations = sorted({*asked.annotations, *as_before} - used - dropped)

    # Another column of categories must not stand in for a label that this file lacks.
    attached = sheet.names[len(sheet.names) - sheet.attached :]
    look_for_label = not _declines(options.label, sheet) and (
        like.label is None or "label" in attached
    )
    rest = replace(
        options,
        label=None if look_for_label else False,
        row_names=False if _declines(options.row_names, sheet) else None,
    )
    columns = [i for i in range(len(sheet.names)) if i not in sheet.filler]
    assign_the_rest(sheet, rest, roles, columns, numbers_are_features=False)
    return roles


def _declines(column: object, sheet: Sheet) -> bool:
    return column is False or (str(column).lower() == "none" and column not in (None, *sheet.names))
