"""Categorical columns as 0/1 columns, one for each level.

`core.centring.column_scale` then weights them as the factor analysis of mixed data does. A level
that a fold's training rows lack is a constant column there, and a constant column counts for
nothing, so the levels of all rows can be listed once without any fold learning from its test rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.memory import require_memory
from eigenlens.core.names import distinct
from eigenlens.core.table import Table
from eigenlens.messages import option
from eigenlens.sources import is_sparse
from eigenlens.sources.partitioned import Parts
from eigenlens.steps.base import Step

GAP = "(missing)"


@dataclass(frozen=True)
class Encode(Step):
    """A gap is a level of its own. A level not seen in training marks none of the columns, which
    gives the scores of an average row.
    """

    name = "encode"
    description = "a column for each level"
    lets_undo_pass = True

    columns: tuple[str, ...]
    levels: tuple[tuple[str | None, ...], ...] = ()  # of each column; None is a gap

    def learn(self, blocks: Parts[Table]) -> Encode:
        seen = blocks.reduce(partial(_levels, self.columns), _united) or []
        in_order = (
            (*encode_classes(np.array(list(found), object))[0], *({None} & found)) for found in seen
        )
        return replace(self, levels=tuple(in_order))

    def apply(self, table: Table) -> Table:
        n_rows, start = table.values.shape
        names, sparse = self.names(table.features), is_sparse(table.values)
        require_memory(
            8.0 * n_rows * (len(names) - start * sparse),
            f"{len(names) - start:,} levels in {n_rows:,} rows",
            f"Name only the columns with few levels in {option('encode')}.",
        )
        marks = np.zeros((n_rows, len(names) - start), bool)
        first = 0
        for column, levels in zip(self.columns, self.levels, strict=True):
            places = {level: first + i for i, level in enumerate(levels)}
            # Files and frames spell true and false in different letter cases.
            places = {level and level.casefold(): i for level, i in places.items()} | places
            found, codes = encode_classes(table.annotations[column])
            marked = np.array(
                [places.get(n, places.get(n and n.casefold(), -1)) for n in (*found, None)]
            )[codes]
            marks[marked >= 0, marked[marked >= 0]] = True
            first += len(levels)
        if sparse:
            import scipy.sparse

            values = scipy.sparse.hstack([table.values, marks], format="csr")
        else:
            values = np.hstack([table.values, marks] if start else [marks.view(np.uint8)])
        return replace(table, schema=table.schema.with_features(names), values=values)

    def undo(self, table: Table) -> Table:
        """Each row gets the level whose restored column is highest."""
        n_numbers = first = len(table.features) - sum(map(len, self.levels))
        annotations = dict(table.annotations)
        for column, levels in zip(self.columns, self.levels, strict=True):
            highest = table.values[:, first : first + len(levels)].argmax(axis=1)
            annotations[column] = np.array(levels, object)[highest]
            first += len(levels)
        schema = table.schema.with_features(table.features[:n_numbers])
        values = table.values[:, :n_numbers]
        return replace(table, schema=schema, values=values, annotations=annotations)

    def names(self, features: tuple[str, ...]) -> tuple[str, ...]:
        marks = (
            f"{column}={GAP if level is None else level}"
            for column, levels in zip(self.columns, self.levels, strict=True)
            for level in levels
        )
        return distinct([*features, *marks])

    def indicator_weights(self, n_features: int) -> np.ndarray:
        """With no numbers beside them, the variances are those of correspondence analysis."""
        n_levels = sum(map(len, self.levels))
        weight = 1.0 if n_levels < n_features else len(self.columns) ** -0.5
        return np.repeat([0.0, weight], [n_features - n_levels, n_levels])


def _levels(columns: tuple[str, ...], block: Table) -> list[set[str | None]]:
    distinct_cells = (set(block.annotations[column].tolist()) for column in columns)
    coded = (encode_classes(np.array(list(cells), object)) for cells in distinct_cells)
    return [{*names, *[None] * bool((codes < 0).any())} for names, codes in coded]


def _united(first: list[set[str | None]], second: list[set[str | None]]) -> list[set[str | None]]:
    return list(map(set.union, first, second))
