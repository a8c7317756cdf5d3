"""Blocks as Tables, and Tables joined into one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.names import distinct, listed, quoted
from eigenlens.core.schema import MissingCode, Schema, match_columns
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io import limits, vocabulary
from eigenlens.io.carried import as_text, joined
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import Roles
from eigenlens.io.sheet import Block, Selection, Sheet
from eigenlens.messages import Note, option


@dataclass(frozen=True, eq=False)
class Assembly:
    """What to read from a sheet, and how to make a Table of each block."""

    template: Table  # all but the rows
    selection: Selection
    label: int | None
    annotations: dict[str, int]

    @classmethod
    def of(
        cls, sheet: Sheet, roles: Roles, options: ReadOptions, trained: Schema | None = None
    ) -> Assembly:
        names = _names(sheet, roles, trained)
        typed = [i for i in (roles.label, *roles.annotations) if i is not None]
        text = {i for i in typed if sheet.sample(i).dtype.kind == "O"}
        if trained is not None and trained.label is not None and roles.label is not None:
            text = text | {roles.label} if trained.text_label else text - {roles.label}
        carried = typed if roles.row_names is None else [*typed, roles.row_names]
        schema = Schema(
            features=tuple(names[i] for i in roles.features),
            named=sheet.named if trained is None else trained.named,
            label=None if roles.label is None else names[roles.label],
            text_label=roles.label in text,
            row_name=None if roles.row_names is None else names[roles.row_names],
            annotations=tuple(names[i] for i in roles.annotations),
            categorical=tuple(names[i] for i in roles.categorical),
            groups=None if roles.groups is None else names[roles.groups],
            dropped=tuple(names[i] for i in roles.dropped),
            columns=tuple(names[i] for i in sheet.own_columns),
            transposed=sheet.transposed,
            image_shape=_image_shape(sheet, len(roles.features), options, trained),
            image_bits=sheet.image_bits,
            missing_codes=missing_codes(options, trained),
            decimal=sheet.decimal,
            units=sheet.units,
        )
        if trained is None:
            vectors = _vector_columns(sheet, roles.features)
            is_vector = 0 < sum(stop - first for _, first, stop in vectors) == len(roles.features)
            variables = "spectrum" if roles.is_spectrum else sheet.variables
            variables = "vector" if is_vector else variables
        else:
            vectors, variables = trained.vector_columns, trained.variables
        schema = replace(schema, vector_columns=vectors, variables=variables)
        template = Table(schema, None, origin=sheet.origin, notes=(*sheet.notes, *roles.notes))
        selection = Selection(roles.features, carried, frozenset(text), roles.row_names)
        return cls(template, selection, roles.label, {names[i]: i for i in roles.annotations})

    def moved(self, first: Sheet, other: Sheet) -> Assembly:
        """The same reading of another file, whose columns may be in another order."""
        selection = self.selection
        needed = [first.names[i] for i in (*selection.features, *selection.carried)]
        found = match_columns(needed, other.names)
        widths = len(other.own_columns), len(first.own_columns)
        # Made-up names match whatever the columns are.
        is_comparable = first.named == other.named and (first.named or widths[0] == widths[1])
        lacking = [name for name in needed if name not in found]
        if lacking or not is_comparable or widths[0] > widths[1]:
            detail = f" It lacks {listed(lacking)}." if lacking and other.named else ""
            raise InputError(
                f"{other.origin} has other columns than {first.origin} ({widths[0]:,} and "
                f"{widths[1]:,}). Files that are read as one table need the same columns and "
                f"header.{detail}"
            )

        def place(column: int) -> int:
            return found[first.names[column]]

        selection = Selection(
            list(map(place, selection.features)),
            list(map(place, selection.carried)),
            frozenset(map(place, selection.text)),
            None if selection.verbatim is None else place(selection.verbatim),
        )
        label = None if self.label is None else place(self.label)
        annotations = {name: place(i) for name, i in self.annotations.items()}
        return Assembly(self.template, selection, label, annotations)

    def table(self, block: Block) -> Table:
        # Levels that are numbers are read as such first, so that 1 and 1.0 are one level.
        levels = (self.annotations[name] for name in self.template.schema.categorical)
        text = {*self.selection.text, *levels}
        carried = {i: as_text(c) if i in text else c for i, c in block.carried.items()}
        names = self.selection.verbatim
        table = replace(
            self.template,
            values=block.values,
            labels=None if self.label is None else carried[self.label],
            row_names=None if names is None else as_text(carried[names], missing=""),
            annotations={name: carried[i] for name, i in self.annotations.items()},
            notes=(*self.template.notes, *block.notes),
        )
        return _without_unassigned(table)


def _names(sheet: Sheet, roles: Roles, trained: Schema | None) -> list[str]:
    names = list(sheet.names)
    if not sheet.named and roles.label is not None and "label" not in names:
        names[roles.label] = (trained and trained.label) or "label"
    if trained is not None:  # the model's names win, and the file's own make way
        used = [*roles.features, *roles.categorical]
        others = sorted(set(range(len(names))) - set(used))
        renamed = distinct([*trained.features, *trained.categorical, *(names[i] for i in others)])
        for i, name in zip([*used, *others], renamed, strict=True):
            names[i] = name
    if names[0] == "" and roles.row_names != 0:
        names[0] = distinct([*names[1:], "x1"])[-1]
    return names


def missing_codes(options: ReadOptions, trained: Schema | None) -> tuple[MissingCode, ...]:
    """The codes that are known before any row is read."""
    if isinstance(options.missing_codes, tuple):
        return tuple(map(MissingCode, options.missing_codes))
    return trained.missing_codes if trained else ()


def _vector_columns(sheet: Sheet, features: Sequence[int]) -> tuple[tuple[str, int, int], ...]:
    """The sheet's vectors that are features from end to end, by their places among those."""
    spans = ((name, np.searchsorted(features, ends), ends) for name, *ends in sheet.vectors)
    return tuple(
        (name, int(first), int(stop))
        for name, (first, stop), ends in spans
        if stop - first == ends[1] - ends[0]
    )


def _image_shape(
    sheet: Sheet, n_features: int, options: ReadOptions, trained: Schema | None
) -> tuple[int, ...] | None:
    asked = tuple(map(int, options.image_shape or ()))
    if asked and trained is None and math.prod(asked) != n_features:
        raise InputError(
            f"{option('image_shape', 'x'.join(map(str, asked)))} takes {math.prod(asked):,} "
            f"values, but {sheet.origin} has {n_features:,} features."
        )
    shapes = (asked, trained and trained.image_shape, sheet.image_shape)
    return next((shape for shape in shapes if shape and math.prod(shape) == n_features), None)


def _without_unassigned(table: Table) -> Table:
    """A table of genes without the rows that count the reads of no gene."""
    names = table.row_names
    if names is None or not len(names):
        return table
    # They come first or last, which spares other tables a look at every name.
    if not any(vocabulary.UNASSIGNED.fullmatch(name) for name in (names[0], names[-1])):
        return table
    is_left_out = np.array([bool(vocabulary.UNASSIGNED.fullmatch(name)) for name in names])
    text = f"Left out, since they count unassigned reads: {listed(names[is_left_out].tolist(), 2)}."
    kept = table.take(np.flatnonzero(~is_left_out))
    return replace(kept, notes=(*table.notes, Note("summary row", text)))


def with_group_note(table: Table) -> Table:
    """The table with a note on its subjects, if any of them has several rows."""
    if any(note.kind == "groups" for note in table.notes) or table.groups is None:
        return table
    text = f"Rows with the same {quoted(table.schema.groups)} stay in one fold of a validation."
    note = Note("groups", text, option("groups", "none"), column=table.schema.groups)
    return replace(table, notes=(*table.notes, note))


def concatenated(tables: Iterable[Table]) -> Table:
    """One Table from blocks that have the same columns."""
    parts: list[Table] = []
    values, size = [], 0
    for table in tables:
        if parts and isinstance(table.values, np.ndarray):
            limits.check_fits(size + table.values.nbytes, table.origin)
        size += getattr(table.values, "nbytes", 0)
        values.append(table.values)
        parts.append(replace(table, values=None))
    first = parts[0]

    def column(field: str) -> np.ndarray | None:
        blocks = [getattr(part, field) for part in parts]
        return None if blocks[0] is None else joined(blocks)

    whole = replace(
        first,
        schema=parts[-1].schema,  # a later block may have shown a missing-value code
        values=stacked(values),
        labels=column("labels"),
        row_names=column("row_names"),
        annotations={n: joined([part.annotations[n] for part in parts]) for n in first.annotations},
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
    return with_group_note(whole) if len(parts) > 1 else whole


def stacked(blocks: list[Matrix]) -> Matrix:
    """The blocks as one matrix. The list is emptied as it is copied, to halve the peak."""
    if len(blocks) == 1:
        return blocks.pop()
    if not all(isinstance(block, np.ndarray) for block in blocks):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    shape = (sum(map(len, blocks)), blocks[0].shape[1])
    dtype = np.result_type(*{block.dtype for block in blocks})
    # Bytes are cheap to turn, and as rows they are multiplied and sampled much faster.
    by_column = np.isfortran(blocks[0]) and dtype.itemsize > 1
    values = np.empty(shape, dtype, order="F" if by_column else "C")
    stop = len(values)
    while blocks:
        block = blocks.pop()
        values[stop - len(block) : stop] = block
        stop -= len(block)
    return values
