"""Blocks as Tables, and Tables joined into one."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.core.names import Finder, distinct, listed
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.carried import as_text, joined
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import Roles
from eigenlens.io.sheet import Block, Selection, Sheet
from eigenlens.io.summary_rows import without_summary_rows
from eigenlens.messages import Note


@dataclass(frozen=True, eq=False)
class Assembly:
    """What to read from a sheet, and how to make a Table of each block."""

    template: Table  # all but the rows
    selection: Selection
    label: int | None
    annotations: dict[str, int]

    @classmethod
    def of(cls, sheet: Sheet, roles: Roles, options: ReadOptions, like: Schema | None) -> Assembly:
        names = list(sheet.names)
        if not sheet.named and roles.label is not None and "label" not in names:
            names[roles.label] = (like and like.label) or "label"
        if like is not None:  # the model's names win, and the file's own make way
            others = sorted(set(range(len(names))) - set(roles.features))
            renamed = distinct([*like.features, *(names[i] for i in others)])
            for i, name in zip([*roles.features, *others], renamed, strict=True):
                names[i] = name
        if names[0] == "" and roles.row_names != 0:
            names[0] = distinct([*names[1:], "x1"])[-1]

        typed = [i for i in (roles.label, *roles.annotations) if i is not None]
        text = {i for i in typed if sheet.sample(i).dtype.kind == "O"}
        if like is not None and like.label is not None and roles.label is not None:
            text = text | {roles.label} if like.text_label else text - {roles.label}
        carried = typed if roles.row_names is None else [*typed, roles.row_names]
        schema = Schema(
            features=tuple(names[i] for i in roles.features),
            named=sheet.named if like is None else like.named,
            label=None if roles.label is None else names[roles.label],
            text_label=roles.label in text,
            row_name=None if roles.row_names is None else names[roles.row_names],
            annotations=tuple(names[i] for i in roles.annotations),
            dropped=tuple(names[i] for i in roles.dropped),
            image_shape=_image_shape(sheet, len(roles.features), options, like),
            columns=tuple(names[i] for i in sheet.own_columns),
            transposed=sheet.transposed,
            variables=sheet.variables,
            image_bits=sheet.image_bits,
            decimal=sheet.decimal,
            units=sheet.units,
        )
        notes = tuple(
            n if isinstance(n, Note) else Note("reading", n) for n in (*sheet.notes, *roles.notes)
        )
        template = Table(schema, None, origin=sheet.origin, notes=notes)
        selection = Selection(roles.features, carried, frozenset(text), roles.row_names)
        return cls(template, selection, roles.label, {names[i]: i for i in roles.annotations})

    def moved(self, first: Sheet, other: Sheet) -> Assembly:
        """The same reading of another file, whose columns may be in another order."""
        selection = self.selection
        needed = [*selection.features, *selection.carried]
        finder = Finder(other.names)
        found = {i: finder.named(first.names[i]) for i in needed}
        to = {i: j for i, j in found.items() if j is not None}
        if first.named != other.named or len(first.own_columns) != len(other.own_columns):
            to = {i: j for i, j in to.items() if first.named and other.named}
        if len(set(to.values())) < len(needed) or len(other.own_columns) > len(first.own_columns):
            lacking = [first.names[i] for i in needed if i not in to]
            detail = f"It lacks {listed(lacking)}." if lacking and other.named else ""
            raise InputError(
                f"{other.origin} has other columns than {first.origin} ({len(other.own_columns):,} "
                f"and {len(first.own_columns):,}). Files that are read as one table need the same "
                f"columns and header. {detail}".strip()
            )
        selection = Selection(
            [to[i] for i in selection.features],
            [to[i] for i in selection.carried],
            frozenset(to[i] for i in selection.text),
            None if selection.verbatim is None else to[selection.verbatim],
        )
        label = None if self.label is None else to[self.label]
        return Assembly(
            self.template, selection, label, {n: to[i] for n, i in self.annotations.items()}
        )

    def table(self, block: Block) -> Table:
        carried = {
            i: as_text(column) if i in self.selection.text else column
            for i, column in block.carried.items()
        }
        names = self.selection.verbatim
        table = replace(
            self.template,
            values=block.values,
            labels=None if self.label is None else carried[self.label],
            row_names=None if names is None else as_text(carried[names], missing=""),
            annotations={name: carried[i] for name, i in self.annotations.items()},
            notes=(*self.template.notes, *block.notes),
        )
        return without_summary_rows(table) if block.ends_typed_file else table


def _image_shape(
    sheet: Sheet, n_features: int, options: ReadOptions, like: Schema | None
) -> tuple[int, ...] | None:
    asked: Any = options.image_shape
    if asked and like is None and math.prod(asked) != n_features:
        raise InputError(
            f"--image-shape {'x'.join(map(str, asked))} takes {math.prod(asked):,} values, but "
            f"{sheet.origin} has {n_features:,} features."
        )
    shapes = (asked, like and like.image_shape, sheet.image_shape)
    return next((shape for shape in shapes if shape and math.prod(shape) == n_features), None)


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

    return replace(
        first,
        values=stacked(values),
        labels=column("labels"),
        row_names=column("row_names"),
        annotations={n: joined([part.annotations[n] for part in parts]) for n in first.annotations},
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def stacked(blocks: list[Any]) -> Any:
    """The blocks as one matrix. The list is emptied as it is copied, to halve the peak."""
    if len(blocks) == 1:
        return blocks.pop()
    if not all(isinstance(block, np.ndarray) for block in blocks):
        from scipy import sparse

        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    shape = (sum(map(len, blocks)), blocks[0].shape[1])
    dtype = np.result_type(*{block.dtype for block in blocks})
    values = np.empty(shape, dtype, order="F" if np.isfortran(blocks[0]) else "C")
    stop = len(values)
    while blocks:
        block = blocks.pop()
        values[stop - len(block) : stop] = block
        stop -= len(block)
    return values
