"""The training rows, and their fit where they are held whole."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.names import counted
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.settings import Components
from eigenlens.messages import Note, option
from eigenlens.pipeline.plan import Plan
from eigenlens.sources import resident
from eigenlens.sources.partitioned import OnePart
from eigenlens.steps import Step, learn_steps
from eigenlens.study.gaps import Gaps, with_columns

# Called with what is being done, and the share of it that is done where that is known.
Progress = Callable[[str, float | None], None]
# The components to compute, given the rows (if known yet) and the columns after the steps.
Count = Callable[[int | None, int], Components]


def no_progress(stage: str, share: float | None) -> None:
    """For callers that show none."""


@dataclass(frozen=True, eq=False)
class Training:
    """A dataset once it is fitted."""

    steps: tuple[Step, ...]
    settings: Settings
    model: Model
    gaps: Gaps  # of every row, after the steps
    sample: Table  # after the steps, with its gaps and empty rows
    notes: tuple[Note, ...] = ()


class Dataset(ABC):
    """Columns with no value at all are left out. Gaps stay until the rows are fitted."""

    n_rows: int = 0  # empty ones included; known once the sample is

    @property
    @abstractmethod
    def head(self) -> Table:
        """Some rows, with the schema and notes of all that has been read so far."""

    @property
    @abstractmethod
    def sample(self) -> tuple[Table, np.ndarray]:
        """Every row or a random sample, and their positions in the data."""

    @abstractmethod
    def blocks(self) -> Iterable[Table]:
        """Every row, in order."""

    @abstractmethod
    def fit(self, plan: Plan, count: Count) -> Training:
        """Learn the steps, and fit every row."""


class Held(Dataset):
    def __init__(self, table: Table, progress: Progress) -> None:
        self._table, self._progress = with_columns(table, Gaps.of(table).present > 0), progress
        self.n_rows = table.n_rows

    @property
    def head(self) -> Table:
        return self._table

    @property
    def sample(self) -> tuple[Table, np.ndarray]:
        return self._table, np.arange(self._table.n_rows)

    def blocks(self) -> Iterable[Table]:
        return [self._table]

    def fit(self, plan: Plan, count: Count) -> Training:
        steps, (prepared,) = learn_steps(plan.steps, OnePart(self._table))
        settings, gaps = plan.settings_for(steps, prepared), Gaps.of(prepared)
        require_rows(prepared, gaps.rows)
        settings = replace(settings, n_components=count(gaps.rows, len(prepared.features)))
        self._progress("Imputing" if gaps.cells else "Fitting", None)
        return Training(steps, settings, fit_rows(prepared, gaps, settings), gaps, prepared)


def fit_rows(prepared: Table, gaps: Gaps, settings: Settings) -> Model:
    source = resident(gaps.without_empty_rows(prepared).values, None, prepared.features)
    return fit(source, replace(settings, missing="impute" if gaps.cells else "error"))[0]


def require_rows(table: Table, count: int) -> None:
    if count < 2:
        raise InputError(
            f"{table.origin} has {counted(count, 'row')} of data, and a PCA needs at least 2. "
            f"If its variables are in rows, add {option('transpose', True)}."
        )
