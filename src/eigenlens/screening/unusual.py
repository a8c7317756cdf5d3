"""The unusual rows of the table that was analysed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous
from eigenlens.core.model import Model
from eigenlens.core.table import Table
from eigenlens.fitting.distances import Region, as_if_complete, distances, refilled
from eigenlens.fitting.robust.cutoffs import FEWEST_DISTINCT
from eigenlens.fitting.robust.search import FEWEST_ROWS, region_of, robust_fit
from eigenlens.screening.residuals import dense_rows, indexable
from eigenlens.screening.rows import Judged
from eigenlens.sources import resident

CONFIDENCE = 0.995  # of each limit, so that one normal row in a hundred passes either
# That a label with no bearing on the data sets any class apart. A class of a few rows cannot
# give strong evidence, so less is asked where every one of them is flagged.
_CHANCE, _CHANCE_OF_WHOLE = 1e-3, 0.05
_LEAST_SHARE = 0.1  # of a class, flagged
_SMALLEST_CLASS = 2
_TINY_CLASS_REACH = 4  # times its median distance, where it has too few rows for a cutoff
_CELLS_FOR_A_CENTRE = 1_000_000


@dataclass(frozen=True, eq=False)
class Diagnostics(Judged):
    """A table's rows against a robust fit of it. `regions` are the table's, then its classes'."""

    classes_apart: tuple[str, ...] = ()  # classes whose rows may be judged about their own centre

    def of(self, values: Matrix, gaps: np.ndarray | None, labels: np.ndarray | None) -> Diagnostics:
        """Further filled rows of the same table, judged in the same way."""
        model = self.regions[0].model
        values = refilled(model, indexable(values), gaps)
        t2, spe = distances(model, values, gaps)
        return replace(self, t2=t2, spe=spe, values=values, gaps=gaps)._with_classes(labels)

    def _with_classes(self, labels: np.ndarray | None) -> Diagnostics:
        """Judge each row of a class apart by that class, if it fares better there."""
        t2, spe, judged_by = self.t2.copy(), self.spe.copy(), np.zeros(len(self.t2), int)
        if labels is None or not self.classes_apart:
            return replace(self, judged_by=judged_by)
        names, codes = encode_classes(labels)
        before = self.severity
        for number, name in enumerate(self.classes_apart, 1):
            if name not in names:
                continue
            rows, region = np.flatnonzero(codes == names.index(name)), self.regions[number]
            own_t2, own_spe = self._distances(region.model, rows)
            # As multiples of the class's limits, on the scale of the table's.
            own_t2 *= np.nan_to_num(self.t2_limit / region.t2_limit)
            own_spe *= np.nan_to_num(self.spe_limit / region.spe_limit)
            after = replace(self, t2=own_t2, spe=own_spe).severity
            better = after < before[rows]
            rows = rows[better]
            t2[rows], spe[rows], judged_by[rows] = own_t2[better], own_spe[better], number
        return replace(self, t2=t2, spe=spe, judged_by=judged_by)

    def _distances(self, model: Model, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = None if self.gaps is None else self.gaps[rows]
        return distances(model, refilled(model, self.values[rows], gaps), gaps)

    def _own_region(self, rows: np.ndarray) -> Region:
        """The table's axes through a class's median, with limits no tighter than the table's."""
        model = self.regions[0].model
        few = rows[:: -(-len(rows) // max(_CELLS_FOR_A_CENTRE // model.n_features, 50))]
        model = replace(model, mean=np.median(dense_rows(self.values, few), axis=0).astype(float))
        t2, spe = self._distances(model, rows)
        if len(rows) >= FEWEST_DISTINCT:
            own = region_of(model, t2, spe, CONFIDENCE)
        else:
            own = Region(model, *_TINY_CLASS_REACH * np.median([t2, spe], axis=1))
        t2_limit = max(self.t2_limit, own.t2_limit)  # a NaN of the table's stays, and only that
        return Region(model, t2_limit, max(self.spe_limit, own.spe_limit))


def unusual_rows(table: Table, model: Model, gaps: np.ndarray | None) -> Diagnostics | None:
    """Judge a prepared and filled table; None if it has too few rows, or nothing varies.

    Of `model`, its ordinary fit, only the columns' spreads and whether they were scaled are used.
    `gaps` marks the cells that were filled.
    """
    if table.n_rows < FEWEST_ROWS or not model.column_deviations.any():
        return None
    source = resident(indexable(table.values))
    fit = robust_fit(source, model.column_deviations, model.scaled, gaps)
    values = refilled(fit.model, source.values, gaps)
    t2, spe = fit.distances(values, gaps)
    region = region_of(fit.model, t2, as_if_complete(fit.model, spe, gaps), CONFIDENCE)
    limits = region.t2_limit, region.spe_limit
    judged_by = np.zeros(table.n_rows, int)
    found = Diagnostics(t2, spe, *limits, CONFIDENCE, values, gaps, (region,), judged_by)
    if table.labels is None or is_continuous(table.labels):
        return found
    apart = dict(_classes_apart(table.labels, found.outlier))
    regions = region, *map(found._own_region, apart.values())
    return replace(found, regions=regions, classes_apart=tuple(apart))._with_classes(table.labels)


def _classes_apart(labels: np.ndarray, flagged: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The classes with far more flagged rows than chance would give them, and their rows."""
    names, codes = encode_classes(labels)
    n_flagged = int(flagged.sum())
    sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
    hits = np.bincount(codes[flagged] + 1, minlength=len(names) + 1)[1:]
    for code in np.flatnonzero((hits >= _SMALLEST_CLASS) & (hits >= _LEAST_SHARE * sizes)):
        allowed = (_CHANCE_OF_WHOLE if hits[code] == sizes[code] else _CHANCE) / len(names)
        if _chance(hits[code], sizes[code], n_flagged, len(flagged)) < allowed:
            yield names[code], np.flatnonzero(codes == code)


def _chance(hits: int, size: int, flagged: int, n_rows: int) -> float:
    """Fisher's exact test: that `size` rows drawn at random hold this many flagged ones or more."""
    from scipy.special import gammaln

    def log_choose(n: int, k: int | np.ndarray) -> np.ndarray:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    counts = np.arange(hits, min(size, flagged) + 1)
    ways = log_choose(flagged, counts) + log_choose(n_rows - flagged, size - counts)
    return math.fsum(np.exp(ways - log_choose(n_rows, size)))
