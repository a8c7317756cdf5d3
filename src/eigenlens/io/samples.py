"""Labels and sample sheets that come apart from the data, read so that they can be joined to it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import as_column
from eigenlens.core.names import Column, Finder, listed, quoted
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io.assembly import Assembly, concatenated
from eigenlens.io.carried import as_text, joined
from eigenlens.io.column_types import is_id, known_values, named_label
from eigenlens.io.inputs import Input, reading
from eigenlens.io.join import Join, Spelling, best_spelling
from eigenlens.io.opening import open_data, open_sheet
from eigenlens.io.options import ReadOptions
from eigenlens.io.paths import expand, is_paths
from eigenlens.io.roles import Roles, assign_the_rest, requested_roles
from eigenlens.io.sheet import Selection, Sheet
from eigenlens.messages import Note, option


class Descriptions:
    """The `labels` and `samples` options: which roles they take from the data, and their joins."""

    def __init__(self, sheet: Sheet, options: ReadOptions, trained: Schema | None) -> None:
        self._data, self._options, self._trained = sheet, options, trained
        self._labels = options.labels
        if options.labels is None and options.label in (None, "label"):
            self._labels = sheet.label_file
        self._samples = None if options.samples is None else _open(options.samples, "samples")
        self._finder = Finder(self._samples.names if self._samples else ())

    def _split(self, columns: Sequence[Column | None]) -> tuple[list[Column], list[Column]]:
        """Those of `columns` that are the sample sheet's, and the others."""
        given = [c for c in columns if c is not None]
        theirs = [c for c in given if isinstance(c, str) and self._finder.named(c) is not None]
        return list(theirs), [c for c in given if c not in theirs]

    @property
    def _label_in_samples(self) -> Column | None:
        label = self._options.label
        if self._samples is None or self._labels is not None:
            return None
        if label is None and self._trained is not None:
            label = self._trained.label
        elif label is None and (named := named_label(self._samples, self._samples.own_columns)):
            label = self._samples.names[named[0]]
        return next(iter(self._split([label])[0]), None)

    def left_to_data(self) -> tuple[ReadOptions, Schema | None]:
        """The options and the model's columns, without those that the joins will supply."""
        options, trained = self._options, self._trained
        if self._labels is not None or self._label_in_samples is not None:
            options = replace(options, label=False, drop=[*options.drop, *self._replaced()])
        if self._samples is None:
            return options, trained
        finder, label = Finder(self._data.names), options.label
        if (
            isinstance(label, str)
            and label.lower() != "none"
            and finder.column(label) is None
            and trained is None
        ):
            raise InputError(
                f"{option('label', label)}: neither {self._data.origin} nor {self._samples.origin} "
                f"has such a column. The sample sheet's are {listed(self._samples.names)}."
            )

        def own(columns: Sequence[Column]) -> list[Column]:
            theirs = self._split(columns)[0]
            return [c for c in columns if c not in theirs or finder.column(c) is not None]

        options = replace(
            options,
            drop=own(options.drop),
            annotate=own(options.annotate),
            encode=self._split(options.encoded_columns)[1]
            if options.encoded_columns
            else options.encode,
            groups=options.groups if options.groups is None or own([options.groups]) else False,
        )
        if trained is not None:
            trained = replace(trained, categorical=tuple(map(str, own(trained.categorical))))
        return options, trained

    def _replaced(self) -> list[str]:
        """The data's own columns of the label from elsewhere, which must not become features."""
        sheet, options = self._data, self._options
        if self._labels is not None and options.label in sheet.names and options.label != "label":
            raise InputError(
                f"Both {option('label', options.label)} and {option('labels')} give a label. "
                "Choose one."
            )
        name = self._label_in_samples or _name_of(self._labels)
        asked = requested_roles(sheet, replace(options, label=None), strict=False).taken()
        is_own = name in sheet.names and sheet.names.index(str(name)) not in asked
        if is_own and self._labels is not None and name != "label":
            # A Series that was worked out from a feature has that feature's name too.
            values = known_values(sheet, sheet.names.index(str(name)))
            labels = as_column(self._labels, "labels", len(self._labels))
            is_own = set(as_text(values)) <= set(as_text(labels))
        return [str(name)] if is_own and self._trained is None else []

    def joins(self, head: Table, source: Data, n_rows: int | None) -> list[Join]:
        """`head` is the first block of `source`, which has `n_rows` in all, where that is known."""
        joins = [] if self._samples is None else [self._join_samples(self._samples, head)]
        if self._labels is None:
            return joins
        labels = self._labels
        is_table = hasattr(labels, "columns") and labels.shape[1] > 1
        join = self._join_named_labels(labels, head) if is_paths(labels) or is_table else None
        if join is None and is_table:
            raise _no_names("labels", head)
        if join is None:
            join = (
                Join(_label_file(labels, n_rows))
                if is_paths(labels)
                else _join_column(labels, source, head)
            )
        if n_rows is not None:
            join.check_count(n_rows, head.origin)
        return [*joins, join]

    def _join_samples(self, sheet: Sheet, head: Table) -> Join:
        if head.row_names is None:
            raise _no_names("samples", head)
        options, trained = self._options, self._trained
        if (keyed := _keyed(sheet, options.samples, head)) is None:
            raise InputError(
                f"{sheet.origin} has no column of the names of the rows of {head.origin}, such as "
                f"{listed(head.row_names[:3].tolist())}. Add one."
            )
        sheet, key, spelling = keyed
        is_free = head.labels is None and self._labels is None and trained is None
        encoded = options.encoded_columns if trained is None else trained.categorical
        groups = self._split([options.groups])[0]
        asked = ReadOptions(
            label=self._label_in_samples or (None if is_free and options.label is None else False),
            drop=self._split(options.drop)[0],
            annotate=self._split(options.annotate)[0],
            encode=[c for c in self._split(encoded)[0] if c not in head.schema.categorical],
            groups=groups[0] if groups else None if options.groups is None else False,
        )
        roles = requested_roles(sheet, asked, strict=False)
        roles.row_names = key
        for columns in (roles.dropped, roles.annotations, roles.categorical):
            columns[:] = [i for i in columns if i != key]
        assign_the_rest(sheet, asked, roles, numbers_are_features=False)
        return self._join(sheet, roles, spelling)

    def _join_named_labels(self, source: Data, head: Table) -> Join | None:
        """None unless both the labels and the data have names."""
        sheet = None
        if head.row_names is not None:
            with suppress(InputError):  # labels alone, such as "Ankle boot", need not be a table
                sheet = _open(source, "labels")
        if sheet is None or len(sheet.names) - len(sheet.filler) < 2:
            return None
        if (keyed := _keyed(sheet, source, head)) is None:
            return None
        sheet, key, spelling = keyed
        others = [i for i in sheet.own_columns if i != key]
        asked = Finder(sheet.names).named(str(self._options.label))
        label = asked if asked in others else (named_label(sheet, others) or others[-1:])[0]
        return self._join(sheet, Roles(label=label, row_names=key), spelling)

    def _join(self, sheet: Sheet, roles: Roles, spelling: Spelling) -> Join:
        table, source = _read(sheet, roles), Path(sheet.origin).name
        if table.label is None:
            note = Note("samples", f"Joined {source} by name.")
        else:
            text = f"The label is {quoted(table.label)} of {source}, joined by name."
            note = Note("label", text, option("label"))
        notes = (note, *(n for n in table.notes if n.kind == "similar labels"))
        return Join(replace(table, notes=notes), spelling, self._trained is not None)


def describes_columns(source: Data, data: Sheet) -> bool:
    """Whether a sample sheet names most columns of the data, and none of its rows."""
    if not data.named or (is_paths(source) and not Path(expand(source)[0]).is_file()):
        return False  # a pipe can be read only once
    sheet = _open(source, "samples")
    texts = [i for i in sheet.own_columns if sheet.kinds[i] == "text"]
    listed_names = [as_text(known_values(sheet, i)).tolist() for i in texts]

    def found(own: set[str]) -> int:
        return max((best_spelling(names, own)[0] for names in listed_names), default=0)

    columns = {data.names[i] for i in data.own_columns if data.kinds[i] == "number"}
    rows = set(as_text(known_values(data, data.index or 0)).tolist())
    return found(columns) > max(len(columns) / 2, 1) and not found(rows)


def _no_names(keyword: str, head: Table) -> InputError:
    return InputError(
        f"{option(keyword)} is joined by name, but {head.origin} has no row names to match. Name "
        f"their column with {option('row_names')}, or give one column of labels in the rows' order."
    )


def _open(source: Data, keyword: str, header: bool = True) -> Sheet:
    if is_paths(source):
        return open_sheet(expand(source)[0], ReadOptions(header=header))
    sheet = open_data(source, ReadOptions())
    sheet.origin = f"the table of {keyword}"
    return sheet


def _read(sheet: Sheet, roles: Roles) -> Table:
    with reading(sheet.origin):
        assembly = Assembly.of(sheet, roles, ReadOptions())
        return concatenated(map(assembly.table, sheet.blocks(assembly.selection)))


def _keyed(sheet: Sheet, source: Data, head: Table) -> tuple[Sheet, int, Spelling] | None:
    """The sheet, its column of names and their spelling; None if it has no such column.

    Where no column holds the data's names, the likeliest is given, so that they can be listed.
    """
    own = set() if head.row_names is None else set(head.row_names.tolist())
    columns = [i for i in range(len(sheet.names)) if i not in sheet.filler]
    columns.sort(key=lambda i: (i != sheet.index, sheet.names[i] != head.row_name))
    with reading(sheet.origin):
        blocks = list(sheet.blocks(Selection(carried=columns)))
    found: dict[int, tuple[int, Spelling]] = {}
    for i in columns:
        values = joined([block.carried[i] for block in blocks])
        names = as_text(values, missing="").tolist()
        count, spelling = best_spelling(names, own)
        can_name = values.dtype.kind != "f" and len(set(names)) > 0.9 * len(names)
        if can_name or count > len(own) / 2 or is_id(sheet, i):
            found[i] = count, spelling
        if count == len(own) and can_name:
            break
    if not found:
        return None
    key = max(found, key=lambda i: found[i][0])
    spelling = found[key][1]
    if is_paths(source) and spelling(sheet.names[key]) in map(spelling, own):
        sheet = _open(source, "", header=False)  # what was taken for its header is a sample
    return sheet, key, spelling


def _label_file(path: Data, n_rows: int | None) -> Table:
    """The last column of a file, with a label for each row in turn."""
    name = expand(path)[0]
    # A label such as "Ankle boot" is one cell, so spaces never separate here.
    first_line = Input(name).start.partition(b"\n")[0] if Path(name).is_file() else b""
    separator = next((mark for mark in "\t;" if mark.encode() in first_line), ",")
    separator = "\t" if ".tsv" in name.lower() else separator

    def last_column(header: bool) -> Table:
        sheet = open_sheet(name, ReadOptions(header=header, separator=separator))
        return _read(sheet, Roles(label=sheet.own_columns[-1]))

    table = last_column(header=False)
    labels = np.asarray(table.labels)
    stands_alone = labels.dtype.kind == "O" and labels[0] not in labels[1:].tolist()
    if stands_alone if n_rows is None else table.n_rows == n_rows + 1:
        table = last_column(header=True)
    text = f"Labels are from {Path(name).name}, in the order of the rows."
    return _labels_alone(table.labels, "label", name, None, Note("label", text, option("labels")))


def _labels_alone(
    labels: Data, name: str, origin: str, names: Sequence[object] | None, *notes: Note
) -> Table:
    column = as_column(labels, "labels", len(labels))
    schema = Schema((), label=name, text_label=column.dtype.kind == "O")
    row_names = None if names is None else np.array(_spelt_out(names), dtype=object)
    return Table(schema, np.empty((len(column), 0)), column, row_names, origin=origin, notes=notes)


def _spelt_out(index: Sequence[object]) -> list[str]:
    return [" ".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in index]


def _join_column(labels: Data, source: Data, head: Table) -> Join:
    """Labels in memory. A pandas index is matched to the frame's own, or else to the row names."""
    if not hasattr(labels, "__len__") or getattr(labels, "ndim", 1) == 0:
        raise InputError(f"{option('labels')} takes a file, or one label for each row.")
    if isinstance(labels, Mapping):
        if head.row_names is None:
            raise _no_names("labels", head)
        return Join(
            _labels_alone(np.array([*labels.values()], object), "label", "labels", [*labels])
        )
    name = _name_of(labels)
    in_order = _labels_alone(labels, name, "labels", None)
    if not hasattr(labels, "iloc"):
        return Join(in_order)
    is_frame = hasattr(source, "iloc") and not head.schema.transposed
    index, own = labels.index, source.index if is_frame else None
    has_names, is_default = _has_names(index), np.array_equal(index, np.arange(len(index)))
    if own is not None and index.equals(own):
        return Join(in_order)
    if is_default and not has_names and (own is None or _has_names(own)):
        return Join(in_order)
    if own is None and head.row_names is None:
        return Join(in_order)
    by_name = Join(_labels_alone(labels, name, "The index of labels", index))
    if own is None or (has_names and not _has_names(own) and head.row_names is not None):
        return by_name
    rows = by_name.rows_for(_spelt_out(own), "the frame's index")
    return Join(replace(in_order.take(rows), notes=tuple(by_name.leftovers())))


def _name_of(labels: Data) -> str:
    if is_paths(labels):
        return "label"
    return str(getattr(labels, "name", None) or next(iter(getattr(labels, "columns", ())), "label"))


def _has_names(index: Data) -> bool:
    return index.name is not None or index.dtype.kind not in "iu"
