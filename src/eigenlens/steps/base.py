"""What every step is: a change to a table's values, learnt once and then replayed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NoReturn, Self

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.names import quoted
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.messages import option
from eigenlens.sources import is_sparse
from eigenlens.sources.partitioned import Parts


@dataclass(frozen=True)
class Step(ABC):
    """Its fields are plain values, which the model file stores. Gaps pass through as gaps."""

    name: ClassVar[str]
    description: ClassVar[str]  # what it does, to follow its name in a note
    learns: ClassVar[bool] = False  # whether other rows could teach it something else
    mixes_columns: ClassVar[bool] = False  # which makes sense only if they share a unit
    lost: ClassVar[str] = ""  # what `undo` cannot bring back
    lets_undo_pass: ClassVar[bool] = False  # whether the steps before it can still be undone

    @classmethod
    def of(cls, argument: int | None) -> Self:
        """The step, not yet learnt, for the number after its name."""
        if argument is not None:
            raise InputError(f"The step {cls.name} takes no number.")
        return cls()

    def learn(self, blocks: Parts[Table]) -> Self:
        return self

    @abstractmethod
    def apply(self, table: Table) -> Table: ...

    def undo(self, table: Table) -> Table:
        return table

    def names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        """The columns that come out, given those that go in."""
        return features

    def __str__(self) -> str:
        return self.name

    def refuse(self, table: Table, row: int, column: int | None, problem: str) -> NoReturn:
        place = f"row {(table.first_row or 0) + row + 1:,}"
        if table.first_row is None:
            place += " of a block"
        if table.row_names is not None:
            place += f" ({quoted(table.row_names[row])})"
        if column is not None:
            place += f", column {quoted(table.features[column])}"
        raise InputError(
            f"{table.origin}, {place}: {problem}, so the step {self.name} cannot apply. "
            f"Correct the data, or choose other steps with {option('steps')}."
        )

    def refuse_negatives(self, table: Table) -> None:
        if (stored(table.values) < 0).any():
            rows, columns = (table.values < 0).nonzero()
            value = table.values[rows[0], columns[0]]
            self.refuse(table, int(rows[0]), int(columns[0]), f"{value:g} is negative")

    def refuse_sparse(self, table: Table) -> None:
        if is_sparse(table.values):
            raise InputError(
                f"{table.origin} is sparse, and the step {self.name} would fill in every cell. "
                "Give it as a dense table, or choose total, log, top or unit."
            )


def stored(values: Matrix) -> np.ndarray:
    """The cells of a dense matrix, or the entries of a sparse one."""
    return values.data if is_sparse(values) else values


def as_floats(cells: np.ndarray) -> np.ndarray:
    return cells if cells.dtype == np.float32 else cells.astype(np.float64, copy=False)


def with_cells(table: Table, change: Callable[[np.ndarray], np.ndarray]) -> Table:
    """The table after a change to its stored cells. Zeros must stay zeros."""
    values, cells = table.values, change(as_floats(stored(table.values)))
    if is_sparse(values):
        cells = type(values)((cells, values.indices, values.indptr), shape=values.shape)
    return replace(table, values=cells)


def row_sums(values: Matrix) -> np.ndarray:
    if is_sparse(values):
        filled = np.flatnonzero(np.diff(values.indptr))
        sums = np.zeros(values.shape[0])
        sums[filled] = np.add.reduceat(values.data, values.indptr[filled], dtype=np.float64)
        return sums
    return np.asarray(np.nansum(values, axis=1, dtype=np.float64))


def rows_divided(table: Table, divisors: np.ndarray) -> Table:
    """A row whose divisor is 0 holds only zeros, and stays as it is."""
    divisors = np.where(divisors > 0, divisors, 1.0)

    def divide(cells: np.ndarray) -> np.ndarray:
        by_row = divisors.astype(cells.dtype)
        if cells.ndim == 1:
            return cells / np.repeat(by_row, np.diff(table.values.indptr))
        return cells / by_row[:, None]

    return with_cells(table, divide)
