"""Finding a model's columns in new data: by name, or by position where there are no names."""

from __future__ import annotations

from dataclasses import replace

from eigenlens.core.names import listed
from eigenlens.core.schema import Schema, match_columns
from eigenlens.errors import InputError
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import Roles, assign_roles, assign_the_rest, declines, requested_roles
from eigenlens.io.sheet import Sheet
from eigenlens.messages import either, option


def match_roles(sheet: Sheet, options: ReadOptions, trained: Schema) -> Roles:
    """Roles whose features and categorical columns are those of `trained`, in its order."""
    options = replace(options, encode=None, groups=False)
    found = _by_name(sheet, trained) if sheet.named else {}
    needed = _needed(trained)
    missing = [name for name in needed if name not in found]
    if not missing:
        return _complete(sheet, options, trained, found)
    if sheet.named and trained.named:
        used = set(found.values())
        others = [name for i, name in enumerate(sheet.names) if i not in used]
        raise InputError(
            f"{sheet.origin} lacks {len(missing):,} of the {len(needed):,} columns that the "
            f"model needs: {listed(missing)}. "
            + (f"Its other columns are {listed(others)}. " if others else "")
            + f"Columns are matched by name, so add or rename them, or fit with {option('drop')}."
        )
    return _by_position(sheet, options, trained)


def has_columns_of(sheet: Sheet, trained: Schema) -> bool:
    """Whether the sheet's columns, as they stand, can be the model's."""
    if sheet.named:
        return set(trained.features) <= _by_name(sheet, trained).keys()
    # Unnamed numbers keep the training file's orientation unless their shape rules it out.
    width = len(trained.features)
    return len(sheet.own_columns) == width != (sheet.n_rows or width)


def _needed(trained: Schema) -> list[str]:
    return [*trained.features, *trained.categorical]


def _by_name(sheet: Sheet, trained: Schema) -> dict[str, int]:
    carried = [name for name in (trained.label, trained.row_name) if name is not None]
    return match_columns([*_needed(trained), *carried, *trained.dropped], sheet.names)


def _by_position(sheet: Sheet, options: ReadOptions, trained: Schema) -> Roles:
    own = sheet.own_columns
    label = requested_roles(sheet, options, strict=False).label
    label_moved = label is not None and label + 1 != trained.label_position
    try:
        alone = assign_roles(sheet, options)
    except InputError:  # the options may be meant for the training file
        alone = Roles()
    if not trained.categorical:
        alone.categorical = []
    counts = len(trained.features), len(trained.categorical)
    fits_alone = (len(alone.features), len(alone.categorical)) == counts
    if fits_alone and (sheet.named or label_moved):
        return alone
    for names in _arrangements(trained):
        if len(names) == len(own):
            found = dict(zip(names, own, strict=True))
            if set(_needed(trained)) <= found.keys():
                return _complete(sheet, replace(options, drop=(), annotate=()), trained, found)
    if fits_alone:
        return alone
    extras = either("leave out any others", "name any others with --label, --row-names or --drop")
    raise InputError(
        f"{sheet.origin} has {len(own):,} columns, but the model needs {sum(counts):,}. "
        f"With no names on one side, columns are matched by position: {extras}."
    )


def _arrangements(trained: Schema) -> list[list[str]]:
    """The features, then the training file's columns as each kind of extra is taken out."""
    label, dropped = {trained.label}, set(trained.dropped)
    extras = {trained.row_name, *trained.annotations} - set(trained.categorical)
    removals = [set(), label, label | dropped, label | dropped | extras]
    kept = [[name for name in trained.columns if name not in removed] for removed in removals]
    return [list(trained.features), *kept]


def _complete(sheet: Sheet, options: ReadOptions, trained: Schema, found: dict[str, int]) -> Roles:
    """Roles for the columns that the model does not use: as asked, as in training, or by type."""
    roles = Roles([found[name] for name in trained.features])
    roles.categorical = [found[name] for name in trained.categorical]
    used = {*roles.features, *roles.categorical}
    # The options may be those of the training file, whose positions are not this file's.
    asked = requested_roles(sheet, replace(options, keep=()), strict=False)

    def first_free(*candidates: int | None) -> int | None:
        chosen = next((i for i in candidates if i is not None and i not in used), None)
        used.update([] if chosen is None else [chosen])
        return chosen

    places = {name: i for name, i in found.items() if i not in used}
    label, row_names = (
        None if name is None else places.get(name) for name in (trained.label, trained.row_name)
    )
    if str(options.label) == str(trained.label_position):
        asked.label = None
    if not declines(options.label, sheet):
        roles.label = first_free(asked.label, label)
    if not declines(options.row_names, sheet):
        roles.row_names = first_free(asked.row_names, row_names)
    dropped = {*asked.dropped, *(places[name] for name in trained.dropped if name in places)}
    roles.dropped = sorted(dropped - used)
    known = set(trained.annotations)
    as_before = {i for i, name in enumerate(sheet.names) if name in known}
    roles.annotations = sorted({*asked.annotations, *as_before} - used - dropped)

    # Another column of categories must not stand in for a label that this file lacks.
    attached = sheet.names[len(sheet.names) - sheet.attached :]
    look_for_label = not declines(options.label, sheet) and (
        trained.label is None or "label" in attached
    )
    rest = replace(
        options,
        label=None if look_for_label else False,
        row_names=False if declines(options.row_names, sheet) else None,
    )
    assign_the_rest(sheet, rest, roles, numbers_are_features=False)
    return roles
