"""Choosing rows and columns of a Table, and leaving out those that hold nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io.names import listed
from eigenlens.sources import is_sparse
from eigenlens.sources.gaps import has_gaps


def take_rows(table: Table, rows: np.ndarray) -> Table:
    def part(column: Any) -> Any:
        return None if column is None else column[rows]

    return replace(
        table,
        values=table.values[rows],
        labels=part(table.labels),
        row_names=part(table.row_names),
        annotations={name: part(column) for name, column in table.annotations.items()},
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True, eq=False)
class Gaps:
    """What is missing from a table. Counts of two blocks add."""

    rows: int  # those with a value
    empty_rows: int
    present: np.ndarray  # values in each column

    def __add__(self, other: Gaps) -> Gaps:
        return Gaps(
            self.rows + other.rows, self.empty_rows + other.empty_rows, self.present + other.present
        )

    @property
    def cells(self) -> int:
        """The gaps that remain once empty rows and columns are left out."""
        return int((self.rows - self.present[self.present > 0]).sum())

    def notes(self, features: tuple[str, ...]) -> list[str]:
        notes = []
        if self.empty_rows:
            notes.append(f"Left out {counted(self.empty_rows, 'row')} with no value at all.")
        if empty := [name for name, count in zip(features, self.present, strict=True) if not count]:
            notes.append(
                f"Left out {counted(len(empty), 'column')} with no value at all: {listed(empty)}."
            )
        if self.cells:
            share = self.cells / (self.rows * np.count_nonzero(self.present))
            notes.append(
                f"Imputed {counted(self.cells, 'missing value')} ({100 * share:.3g}% of the cells) "
                "by regularised iterative PCA."
            )
        return notes


def without_empty_rows(table: Table) -> tuple[Table, Gaps]:
    if is_sparse(table.values) or not has_gaps(table.values):
        return table, Gaps(table.n_rows, 0, np.full(len(table.features), table.n_rows))
    present = ~np.isnan(table.values)
    kept = np.flatnonzero(present.any(axis=1))
    gaps = Gaps(len(kept), table.n_rows - len(kept), present.sum(axis=0))
    return take_rows(table, kept) if gaps.empty_rows else table, gaps


def with_columns(table: Table, kept: np.ndarray) -> Table:
    if kept.all():
        return table
    if not kept.any():
        raise InputError(f"{table.origin} has no values: every cell of its features is missing.")
    names = np.array(table.features, object)
    return replace(
        table,
        values=table.values[:, kept],
        features=tuple(names[kept]),
        dropped=(*table.dropped, *names[~kept]),
        image_shape=None,
    )
