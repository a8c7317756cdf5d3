"""The search for the good rows, after ROBPCA (Hubert, Rousseeuw and Vanden Branden, 2005).

The least outlying rows of a sample make a core. It is fitted, takes in every row that lies near
that fit, and is fitted again. Its own rows are judged by fits that left them out: on wide data
they would otherwise all seem nearer than any other row.
"""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.fitting.distances import Region, as_if_complete, distances, refilled, severity
from eigenlens.fitting.robust.axes import Subspace
from eigenlens.fitting.robust.cutoffs import FEWEST_DISTINCT, KEPT, are_good, cutoff
from eigenlens.fitting.robust.outlyingness import outlyingness
from eigenlens.fitting.robust.sample import Sample, draw, is_two_valued
from eigenlens.fitting.settings import Settings
from eigenlens.kernels.threads import serial_blas
from eigenlens.messages import option
from eigenlens.sources import resident
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import dense_gaps, has_gaps

FEWEST_ROWS = 10
_ROUNDING = 1e-13  # of the total variance: a smaller SPE is no distance at all
_CORE = 0.72  # under three quarters, as a sample may hold more than its share of bad rows
_MOST_COMPONENTS = 20
_ROWS_PER_COMPONENT = 4
_VARIANCE_HELD = 0.99
_FILLINGS = 3  # of gaps, each by the last search's model; the first search has medians in them
_SMALL = 60_000  # cells: a sample for which many rounds and folds cost next to nothing
_ROWS_PER_COLUMN = 50  # from here on, leaving a row out changes nothing


@dataclass(frozen=True, eq=False)
class RobustFit:
    model: Model
    members: np.ndarray  # the rows that it was fitted on
    optimism: np.ndarray  # (2, members): their T² and SPE when left out, over those under `model`

    def distances(self, values: Matrix, gaps: np.ndarray | None) -> np.ndarray:
        """T² and SPE of the source's filled rows, each as if the model had not seen it."""
        both = np.stack(distances(self.model, values, gaps))
        both[:, self.members] *= self.optimism
        return both


def robust_weights(source: Resident, settings: Settings) -> np.ndarray:
    """1 for each row that a robust fit keeps, and 0 for an outlier."""
    gaps = None
    counted = slice(None) if source.weights is None else source.weights > 0
    if settings.missing == "impute" and has_gaps(source.values):
        values, gaps = dense_gaps(source.values, settings.feature_names)
        source = resident(_with_medians(values, gaps), source.weights)
    moments = source.moments(full=False)
    if moments is None or moments.rows < FEWEST_ROWS:
        raise InputError(
            f"A robust fit needs at least {FEWEST_ROWS} rows to tell good ones from bad, and the "
            f"data has {moments.rows if moments else 0}. Leave out {option('robust', True)}."
        )
    deviations = np.sqrt(moments.squares / moments.dof) * moments.unit
    found = robust_fit(source, deviations, settings.scale, gaps)
    t2, spe = found.distances(refilled(found.model, source.values, gaps), gaps)
    whole_spe = as_if_complete(found.model, spe, gaps)
    region = region_of(found.model, t2[counted], whole_spe[counted], KEPT)
    return (severity(t2, spe, region.t2_limit, region.spe_limit) <= 1).astype(np.float64)


def spe_floor(model: Model) -> float:
    """The SPE that rounding alone could give a row."""
    return _ROUNDING * model.total_deviation * model.total_deviation


def region_of(model: Model, t2: np.ndarray, spe: np.ndarray, confidence: float) -> Region:
    """The limits that each keep this share of the good ones among rows with these distances."""
    floor = max(spe_floor(model), sys.float_info.min)
    # Where most rows lie on the model exactly, all at the same distance, the others are outliers.
    is_exact = np.mean(spe <= floor) >= _CORE and len(np.unique(t2)) >= FEWEST_ROWS
    limits = cutoff(t2, confidence), floor if is_exact else max(cutoff(spe, confidence), floor)
    t2_limit, spe_limit = (limit if limit < math.inf else math.nan for limit in limits)
    return Region(model, t2_limit, spe_limit if model.n_components < model.n_features else math.nan)


def robust_fit(
    source: Resident, deviations: np.ndarray, scaled: bool, gaps: np.ndarray | None
) -> RobustFit:
    """A model of the good rows, with its own scale and its own number of components.

    `deviations` are the columns' ordinary ones. A row's weight counts only as zero or not. What
    the cells marked by `gaps` hold is ignored, as an ordinary fit's fillings follow the outliers.
    """
    rows, values = draw(source)
    with serial_blas(), np.errstate(over="ignore", under="ignore"):
        if gaps is not None and (gaps := gaps[rows]).any():
            values = _with_medians(values, gaps)
            gaps = gaps & ~is_two_valued(values)  # which must go on looking like levels
            for _ in range(_FILLINGS):
                model = _search(Sample.of(values, deviations, scaled), deviations).model
                values = refilled(model, values, gaps)
        found = _search(Sample.of(values, deviations, scaled), deviations)
    return replace(found, members=rows[found.members])


def _with_medians(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.where(gaps, np.nan, values), axis=0)
    medians = ordered[(~gaps).sum(axis=0) // 2, np.arange(values.shape[1])]
    return np.where(gaps, np.where(np.isnan(medians), values, medians), values)


def _search(sample: Sample, deviations: np.ndarray) -> RobustFit:
    points, core = sample.points, np.arange(len(sample.rows))
    columns = sample.n_measured or len(deviations)
    most = max(min(_MOST_COMPONENTS, len(core) // _ROWS_PER_COMPONENT, -(-columns // 2)), 1)
    if len(core) < FEWEST_DISTINCT or sample.is_categorical:
        model = _model(sample, Subspace.of(points, most, _VARIANCE_HELD), len(core), deviations)
        return RobustFit(model, core[:0], np.ones((2, 0)))

    is_small = points.size <= _SMALL
    core = np.sort(np.argsort(outlyingness(points), kind="stable")[: int(_CORE * len(core))])
    for rounds_left in reversed(range(5 if is_small else 2)):
        subspace = Subspace.of(points[core], most, _VARIANCE_HELD)
        inside, floor = subspace.distances(points), _ROUNDING * subspace.total
        fair = inside.copy()
        if len(core) < _ROWS_PER_COLUMN * points.shape[1] and (is_small or not rounds_left):
            fair[:, core] = _held_out(points[core], len(subspace.axes), 10 if is_small else 4)
        near = np.flatnonzero(are_good(fair[0], fair[1], floor))
        if not rounds_left or (is_small and np.array_equal(near, core)):
            break
        core = near
    inside, fair = inside[:, core], fair[:, core]
    optimism = np.divide(fair, inside, out=np.ones(fair.shape), where=inside > [[1e-20], [floor]])
    return RobustFit(_model(sample, subspace, len(core), deviations), sample.rows[core], optimism)


def _held_out(points: np.ndarray, count: int, folds: int) -> np.ndarray:
    found, fold_of = np.empty((2, len(points))), np.arange(len(points)) % folds
    for fold in range(min(folds, len(points))):
        left_out = fold_of == fold
        found[:, left_out] = Subspace.of(points[~left_out], count).distances(points[left_out])
    return found


def _model(sample: Sample, subspace: Subspace, n_rows: int, deviations: np.ndarray) -> Model:
    scaled = bool((sample.scale != 1).any())
    vectors = sample.in_columns(np.vstack([subspace.mean, subspace.axes]))
    return Model(
        mean=sample.centre + vectors[0] * sample.scale,
        column_deviations=sample.scale if scaled else deviations,
        components=vectors[1:],
        deviations=np.sqrt(subspace.variances),
        residual_deviation=math.sqrt(max(subspace.total - subspace.variances.sum(), 0.0)),
        n_samples=n_rows,
        dof=n_rows - 1,
        solver="robust",
        scaled=scaled,
    )
