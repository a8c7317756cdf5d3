"""Batches gathered for a fit that is made only when its result is asked for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.core.memory import require_memory
from eigenlens.core.model import Model
from eigenlens.core.moments import Moments, unit_for
from eigenlens.errors import InputError
from eigenlens.fitting.decompose import check_count
from eigenlens.fitting.entry import fit
from eigenlens.fitting.settings import Settings
from eigenlens.sources import resident
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.dense import DenseSource
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.partitioned import Partitions, Parts, merge_present

_HELD_BYTES = 24e6


class _Held(NamedTuple):
    """A chain of batches, so that adding one copies none of the others."""

    earlier: _Held | None
    values: np.ndarray
    weights: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Accumulator:
    """Small batches are held until together they pay for a p x p update.

    While all rows are still held, the fit is that of the whole data, second pass included.
    """

    n_features: int
    is_float32: bool
    moments: Moments | None = None
    held: _Held | None = None
    held_bytes: int = 0

    @classmethod
    def resuming(cls, model: Model, moments: Moments | None) -> Accumulator:
        """The state after a whole fit, from its moments or from a model that left nothing out."""
        if moments is None and model.residual_deviation > 0:
            raise InputError(
                "partial_fit cannot go on from this fit, which kept too little of its data. "
                "Give every batch to partial_fit, starting from a new estimator."
            )
        if moments is None:
            unit = unit_for(model.column_deviations)
            roots = model.components * model.deviations[:, None] * (model.scale / unit)
            zero, scatter = np.zeros(model.n_features), model.dof * (roots.T @ roots)
            moments = Moments(model.n_samples, model.dof + 1, model.mean, zero, unit, scatter)
        return cls(model.n_features, model.components.dtype == np.float32, _on_host(moments))

    def add(self, batch: Source, settings: Settings) -> Accumulator:
        check_count(settings.count or 0, None, self.n_features)
        if settings.robust:
            raise InputError(
                "partial_fit cannot be robust, since a row is judged against all the others. "
                "Use fit, or set robust=False."
            )
        if settings.missing == "impute" and isinstance(batch, Resident) and has_gaps(batch.values):
            raise InputError(
                "partial_fit cannot impute NaN, which takes many passes over the data. "
                "Use fit, or fill each batch with the impute method of a model fitted on a sample."
            )
        require_memory(
            24.0 * self.n_features**2,
            f"partial_fit of {self.n_features:,} columns",
            "Use fit, which needs no square matrix.",
        )
        is_float32 = self.is_float32 and batch.is_float32
        room = max(_HELD_BYTES, 8 * self.n_features**2)
        if not isinstance(batch, DenseSource) or batch.values.nbytes > room:
            return replace(self, is_float32=is_float32)._merged(batch)
        batch.check_finite()
        held = _Held(self.held, np.array(batch.values, order="C"), batch.weights)
        size = self.held_bytes + batch.values.nbytes + 100_000  # also bounds the chain's length
        grown = replace(self, is_float32=is_float32, held=held, held_bytes=size)
        return grown._flushed() if size > room else grown

    def model(self, settings: Settings) -> Model:
        """The fit of all rows so far, with as many of the components asked for as they allow."""
        if self.moments is None:
            source: Source = self._held_rows()
            moments, summary = None, source.moments(full=False)
        else:
            source = Partitions(Parts(tuple), self.n_features, self.is_float32, rereadable=False)
            moments = summary = self._flushed().moments
        if settings.count is not None and summary is not None:
            settings = replace(settings, n_components=min(settings.count, summary.n_samples))
        return fit(source, settings, moments)[0]

    def _held_rows(self) -> Resident:
        batches: list[tuple[np.ndarray, np.ndarray | None]] = []
        link = self.held
        while link is not None:
            batches.insert(0, (link.values, link.weights))
            link = link.earlier
        weights = None
        if any(given is not None for _, given in batches):
            weights = np.concatenate([np.ones(len(v)) if w is None else w for v, w in batches])
        source = resident(np.concatenate([values for values, _ in batches]), weights)
        source.is_float32 = self.is_float32
        return source

    def _flushed(self) -> Accumulator:
        if self.held is None:
            return self
        return replace(self, held=None, held_bytes=0)._merged(self._held_rows())

    def _merged(self, batch: Source) -> Accumulator:
        moments = merge_present(Moments.merge, self.moments, _on_host(batch.moments(full=True)))
        return replace(self, moments=moments)


def _on_host(moments: Moments | None) -> Moments | None:
    """So that batches from any device merge, and a pickle loads on any machine."""
    return moments and replace(moments, scatter=to_host(moments.scatter))
