"""A table made ready for a PCA, and the kind that is held whole."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.imputation import impute
from eigenlens.sources import resident
from eigenlens.study.rows import with_columns, without_empty_rows
from eigenlens.views.wording import counted

# Called with what is being done, and the share of it that is done where that is known.
Progress = Callable[[str, float | None], None]


def no_progress(stage: str, share: float | None) -> None:
    """For callers that show none."""


class Dataset(ABC):
    """Rows and columns with no value at all are left out; other gaps stay until they are fitted."""

    table: Table  # all rows, or a sample of them
    notes: list[str]

    @abstractmethod
    def fit(self, settings: Settings, rank: int | None = None) -> Model:
        """The PCA of every row. Gaps are filled at `rank`, or at the one that suits them."""

    @abstractmethod
    def blocks(self) -> Iterator[Table]:
        """Every row, in order."""

    @property
    @abstractmethod
    def n_rows(self) -> int: ...

    @property
    @abstractmethod
    def row_numbers(self) -> np.ndarray:
        """Where the rows of `table` stand in the data, from 1."""

    @property
    @abstractmethod
    def layout(self) -> Schema: ...


def drained(tables: list[Table]) -> Iterator[Table]:
    while tables:
        yield tables.pop(0)


def for_table(settings: Settings, table: Table) -> Settings:
    return replace(settings, feature_names=table.features if table.schema.named else None)


def require_rows(table: Table, count: int) -> None:
    if count < 2:
        raise InputError(
            f"{table.origin} has {counted(count, 'row')} of data, and a PCA needs at least 2. "
            "If its variables are in rows, add --transpose."
        )


class Held(Dataset):
    def __init__(self, table: Table, progress: Progress) -> None:
        self.given = table
        table, gaps = without_empty_rows(table)
        self.notes = [*table.notes, *gaps.notes(table.features)]
        self.table, self._gaps = with_columns(table, gaps.present > 0), gaps
        self.progress = progress
        require_rows(table, table.n_rows)

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def row_numbers(self) -> np.ndarray:
        return self._gaps.row_numbers

    @property
    def layout(self) -> Schema:
        return self.table.schema

    def fit(self, settings: Settings, rank: int | None = None) -> Model:
        settings = for_table(settings, self.table)
        source, gap_axes = resident(self.table.values, None, self.table.features), None
        if self._gaps.cells:
            self.progress("Imputing", None)
            settings = replace(settings, missing="impute")
            source, gap_axes = impute(source, replace(settings, n_components=rank))
        self.progress("Fitting", None)
        return replace(fit(source, settings)[0], gap_axes=gap_axes)

    def blocks(self) -> Iterator[Table]:
        yield self.table
