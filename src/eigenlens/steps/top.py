"""Only the columns of greatest variance."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.core.moments import Moments
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.kernels.threads import parallel_map
from eigenlens.sources import is_sparse, resident
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.partitioned import Parts
from eigenlens.steps.base import Step, with_cells


@dataclass(frozen=True)
class Top(Step):
    name = "top"
    description = "the most variable columns"
    learns = lets_undo_pass = True
    lost = "the other columns"

    count: int
    columns: tuple[int, ...] = ()  # ascending

    @classmethod
    def of(cls, argument: int | None) -> Top:
        if not argument:
            raise InputError("The step top needs a number of columns, such as top:2000.")
        return cls(argument)

    def learn(self, blocks: Parts[Table]) -> Top:
        moments = blocks.reduce(_moments, Moments.merge)
        assert moments is not None
        order = np.argsort(-np.sqrt(moments.squares) * moments.unit, kind="stable")
        return replace(self, columns=tuple(np.sort(order[: self.count]).tolist()))

    def apply(self, table: Table) -> Table:
        if len(self.columns) == len(table.features):
            return table
        schema = table.schema.with_features(self.names(table.features))
        return replace(table, schema=schema, values=table.values[:, list(self.columns)])

    def names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(features[j] for j in self.columns)

    def __str__(self) -> str:
        return f"top:{self.count}"


def _moments(block: Table) -> Moments | None:
    values = block.values
    if is_sparse(values) and not has_gaps(values):
        # Sums about 0 are ample for a ranking, and spare the copies that an exact scan makes.
        squares = with_cells(block, partial(np.square, dtype=np.float64)).values
        ones, zero = np.ones(block.n_rows), np.zeros(values.shape[1])
        sums = parallel_map(lambda matrix: ones @ matrix, [values, squares])
        return Moments.from_products(block.n_rows, block.n_rows, zero, zero + 1, *sums)
    if not is_sparse(values) and has_gaps(values):  # a gap at its column's mean adds no variance
        gaps = np.isnan(values)
        means = np.nansum(values, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
        values = np.where(gaps, means, values)
    return resident(values, None, block.features).moments(full=False)
