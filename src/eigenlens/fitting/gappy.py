"""A table with gaps, as a source whose complete rows are summarised only once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments, rescaled
from eigenlens.sources import resident
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.partitioned import Partitions, Parts, merge_present

_WIDEST_SCATTER = 2500
_FEW_RUNS = 8  # of consecutive rows, which can be read where they lie
_GATHERED_CELLS = 2_000_000


def some_rows(source: Resident, rows: np.ndarray) -> Partitions:
    """Those rows of a NumPy source, never copied all at once."""
    values, weights = source.values, source.weights

    def read() -> Iterator[Resident]:
        breaks = np.flatnonzero(np.diff(rows) != 1) + 1
        if len(breaks) >= _FEW_RUNS:
            depth = max(2 * source.n_features, _GATHERED_CELLS // source.n_features)
            yield from (source.subset(rows[i : i + depth]) for i in range(0, len(rows), depth))
        elif len(rows):
            for run in np.split(rows, breaks):
                cut = slice(run[0], run[-1] + 1)
                yield resident(values[cut], None if weights is None else weights[cut])

    return Partitions(Parts(read), source.n_features, source.is_float32)


class GappyTable:
    """Some rows of a NumPy source. Those with gaps are copied to `rows`, to be filled in place.

    Where the scatter matrix is the cheaper summary, the others stay in the source, and `summary`
    holds their moments. Otherwise `rows` holds them too, after those with gaps.
    """

    def __init__(
        self,
        source: Resident,
        chosen: np.ndarray,
        is_gappy: np.ndarray,
        summary: Moments | None = None,
        as_tall: bool = False,
    ) -> None:
        weights = np.ones(source.n_rows) if source.weights is None else source.weights
        chosen = chosen[weights[chosen] > 0]
        gappy, self.complete_rows = chosen[is_gappy[chosen]], chosen[~is_gappy[chosen]]
        self.source, self.n_rows, self.n_features = source, len(chosen), source.n_features
        self.is_tall = as_tall or self.n_features < min(self.n_rows, _WIDEST_SCATTER)
        held = gappy if self.is_tall else np.concatenate([gappy, self.complete_rows])
        self._held = np.ascontiguousarray(source.values[held], np.float64)
        self._held_weights = None if source.weights is None else weights[held]
        self.rows, self.weights = self._held[: len(gappy)], weights[gappy]
        self.complete_weights = weights[self.complete_rows]
        self.gaps = np.isnan(self.rows)
        self.missing = np.einsum("i,ij->j", self.weights, self.gaps)  # the weight, by column
        self._complete = some_rows(source, self.complete_rows)
        self._summary = summary or (self._complete.moments(True) if self.is_tall else None)
        self.is_empty = self.gaps.all(axis=0) & (not len(self.complete_rows))

    def fill_with_means(self) -> None:
        """An empty column gets zeros."""
        # Measuring from a value of each column keeps a constant one exactly constant.
        if len(self.complete_rows):
            first = self.source.dense_rows(self.complete_rows[:1])[0]
        else:
            first = np.nan_to_num(self.rows[self.gaps.argmin(axis=0), np.arange(self.n_features)])
        np.copyto(self.rows, first, where=self.gaps)
        held = np.ones(len(self._held)) if self._held_weights is None else self._held_weights
        sums = np.einsum("i,ij->j", held, self._held - first)
        if self.is_tall and (summary := self._summary):
            sums += summary.weight * (summary.origin - first + summary.offset)
        seen = self.weight - self.missing
        np.copyto(self.rows, first + sums / np.where(self.is_empty, 1.0, seen), where=self.gaps)

    @property
    def weight(self) -> float:
        return float(self.weights.sum() + self.complete_weights.sum())

    @property
    def missing_share(self) -> float:
        return float(self.missing.mean()) / self.weight

    @cached_property
    def missing_together(self) -> np.ndarray:
        """For each pair of columns, the weight of the rows that lack both."""
        marks = np.multiply(self.gaps, np.sqrt(self.weights)[:, None], dtype=np.float32)
        return marks.T @ marks

    def held(self) -> Resident:
        """The rows that were copied: all of them, unless the table is tall."""
        return resident(self._held, self._held_weights)

    def as_filled(self) -> tuple[Source, Moments | None]:
        """The table as it is filled now, in float64; and its moments, if it is tall."""
        held = self.held()
        if not self.is_tall:
            return held, None
        parts: Parts[Resident] = Parts(lambda: chain(self._complete.parts, [held]))
        whole = Partitions(parts, self.n_features, False)
        return whole, merge_present(Moments.merge, self._summary, held.moments(True))


class Widened(Source):
    """A source whose scatter has `extra` added, given for its columns divided by `unit`."""

    def __init__(
        self,
        source: Source,
        moments: Moments,
        extra: np.ndarray,
        unit: np.ndarray,
        is_float32: bool,
    ) -> None:
        self.n_rows, self.n_features, self.is_float32 = moments.rows, source.n_features, is_float32
        self._source, self._extra = source, rescaled(extra, unit / moments.unit)
        self._moments = replace(moments, scatter=moments.scatter + self._extra)

    def moments(self, full: bool) -> Moments:
        return self._moments

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        factor = (centring.factor * self._moments.unit)[:, None]
        extra = factor * (self._extra @ (factor * vectors))
        return self._source.scatter_times(centring, vectors) + extra
