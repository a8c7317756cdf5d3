"""Rows judged against a model's limits, with the reasons."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.interpretation.quality import loadings, row_cos2
from eigenlens.core.model import Model
from eigenlens.fitting.distances import Region, distances, severity
from eigenlens.kernels.threads import blas_for, spans
from eigenlens.screening.causes import CANDIDATES, MOST_CAUSES, Cause, find_causes
from eigenlens.screening.limits import Limits
from eigenlens.screening.outliers import Outliers
from eigenlens.screening.residuals import dense_rows, fill_gaps, indexable, standardised
from eigenlens.sources.blocks import BLOCK_CELLS
from eigenlens.sources.scoring import squared_distances


@dataclass(frozen=True, eq=False)
class Judged(Outliers):
    """Distances, and what is needed to explain them when asked."""

    values: Matrix  # filled
    gaps: np.ndarray | None  # which cells were
    regions: tuple[Region, ...]
    judged_by: np.ndarray  # each row's place in `regions`

    @property
    def n_components(self) -> int:
        return self.regions[0].model.n_components

    @property
    def filled(self) -> np.ndarray:
        """How many of each row's cells were gaps."""
        return np.zeros(len(self.t2), int) if self.gaps is None else self.gaps.sum(axis=1)

    def causes(self, rows: np.ndarray) -> list[list[Cause]]:
        """For each of these positions, the measured cells that put the row far, strongest first."""
        return [
            [Cause(int(j), x, expected) for j, x, expected in row if not math.isnan(expected)]
            for row in self._causes(np.asarray(rows, int)).tolist()
        ]

    def restored(self, rows: np.ndarray) -> np.ndarray:
        """The rows at these positions as their model restores them."""
        restored = np.empty((len(rows), self.values.shape[1]))
        for region, places in self._blocks(rows):
            model, axes = region.model, loadings(region.model)
            scores = standardised(model, dense_rows(self.values, rows[places])) @ axes
            restored[places] = scores @ axes.T * model.scale + model.mean
        return restored

    def columns(self, features: Sequence[str]) -> dict[str, np.ndarray]:
        """The output columns. `causes` is text, and None for a row within the limits."""
        outlier = self.outlier
        flagged = np.flatnonzero(outlier)
        causes = np.full(len(outlier), None, object)
        causes[flagged] = ""
        levels = self.regions[0].model.indicator_weights
        for place, cause in enumerate(self._causes(flagged).transpose(1, 0, 2)):
            known = ~np.isnan(cause[:, 2])
            start = "; " if place else ""
            texts = [
                f"{start}{'not ' * (x == 0)}{features[int(j)]}"
                if levels is not None and levels[int(j)]
                else f"{start}{features[int(j)]} = {x:.6g} (expected {expected:.6g})"
                for j, x, expected in cause[known].tolist()
            ]
            causes[flagged[known]] += np.array(texts, object)
        return {
            "t2": self.t2,
            "t2_limit": np.full(len(outlier), self.t2_limit),
            "spe": self.spe,
            "spe_limit": np.full(len(outlier), self.spe_limit),
            "outlier": outlier,
            "causes": causes,
            "filled": self.filled,
        }

    def _causes(self, rows: np.ndarray) -> np.ndarray:
        found = np.empty((len(rows), min(MOST_CAUSES, self.values.shape[1]), 3))
        flops = 4.0 * len(rows) * self.regions[0].model.components.size
        with np.errstate(all="ignore"), blas_for(flops):
            for region, places in self._blocks(rows):
                gaps = None if self.gaps is None else self.gaps[rows[places]]
                found[places] = find_causes(region, dense_rows(self.values, rows[places]), gaps)
        return found

    def _blocks(self, rows: np.ndarray) -> Iterator[tuple[Region, np.ndarray]]:
        """Places in `rows`, a few at a time, that share a region."""
        depth = BLOCK_CELLS // (self.values.shape[1] + CANDIDATES * self.n_components) + 1
        for number, region in enumerate(self.regions):
            places = np.flatnonzero(self.judged_by[rows] == number)
            for part in spans(len(places), depth):
                yield region, places[part]


@dataclass(frozen=True, eq=False)
class Screening(Judged):
    """New rows against a saved model."""

    far: np.ndarray  # which rows lie farther out than chance would ever put one


def screen(
    model: Model, limits: Limits, values: Matrix, scores: np.ndarray | None = None
) -> Screening:
    """Judge prepared rows, which may have gaps. Pass their unwhitened `scores` where known."""
    values, gaps = fill_gaps(model, indexable(values))
    t2, spe = distances(model, values, gaps, scores)
    t2_limit, spe_limit, t2_far, spe_far = (
        math.nan if limit is None else limit
        for limit in (limits.t2, limits.spe, limits.t2_far, limits.spe_far)
    )
    return Screening(
        t2,
        spe,
        t2_limit,
        spe_limit,
        limits.confidence,
        values,
        gaps,
        (Region(model, t2_limit, spe_limit),),
        np.zeros(len(t2), np.uint8),
        severity(t2, spe, t2_far, spe_far) > 1,
    )


def cos2(model: Model, values: Matrix, scores: np.ndarray) -> np.ndarray:
    """(n, k) shares of each row's squared distance from the mean, from unwhitened scores."""
    # Squares of huge or tiny units leave float64, so those are measured in the data's own spread.
    unit = 1.0 if 1e-100 < model.total_deviation < 1e100 else model.total_deviation or 1.0
    in_unit = replace(
        model, scaled=True, column_deviations=model.scale * unit, indicator_weights=None
    )
    return row_cos2(scores / unit, squared_distances(in_unit, values))
