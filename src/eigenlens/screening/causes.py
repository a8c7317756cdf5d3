"""The variables to blame for a row's distances.

A variable is blamed by how far the row comes back when that cell alone is set to the value that
suits the others best: Alcala and Qin's reconstruction-based contribution, on the sum of T² and
SPE as multiples of their limits. Further causes are added one by one, given those before, so a
variable is not blamed merely for being correlated with a culprit.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eigenlens.core.interpretation.quality import loadings
from eigenlens.fitting.distances import Region

MOST_CAUSES = 3
CANDIDATES = 8
_ORDINARY = 1.5  # a row within both limits has a sum of up to 2
_LEAST_SHARE = 0.1  # of the first cause's effect


class Cause(NamedTuple):
    column: int
    measured: float
    expected: float  # given the row's other cells


def find_causes(region: Region, rows: np.ndarray, gaps: np.ndarray | None) -> np.ndarray:
    """(rows, causes, 3): the fields of each dense row's causes, strongest first.

    Past a row's last cause, the expected value is NaN. A cell that `gaps` marks is never a cause.
    """
    model = region.model
    rank, unit = np.count_nonzero(model.deviations), model.total_deviation or 1.0
    axes = loadings(model)[:, :rank]
    # The sum is z'Mz, with M = outside * I + axes diag(inside) axes'.
    outside = np.nan_to_num(unit / region.spe_limit * unit)
    inside = np.nan_to_num((unit / model.deviations[:rank]) ** 2 / region.t2_limit) - outside
    centred = np.subtract(rows, model.mean, dtype=np.float64)
    centred /= model.scale * unit
    scores = centred @ axes
    left = outside * np.vecdot(centred, centred) + scores**2 @ inside
    slopes = (scores * inside) @ axes.T
    slopes += np.multiply(centred, outside, out=centred)
    diagonal = outside + axes**2 @ inside
    effects = np.square(slopes, out=centred)
    effects /= np.where(diagonal > 0, diagonal, np.inf)
    if gaps is not None:
        effects[gaps] = 0.0

    count = min(CANDIDATES, model.n_features)
    columns = np.argpartition(effects, -count, axis=1)[:, -count:]
    each = np.arange(len(rows))
    slopes, is_open = slopes[each[:, None], columns], effects[each[:, None], columns] > 0
    form = (axes[columns] * inside) @ axes[columns].mT + outside * np.eye(count)
    order, is_cause = _eliminate(form, slopes, is_open, left)

    blamed = columns[each[:, None], order]
    measured = rows[each[:, None], blamed].astype(np.float64)
    # The likeliest values weigh a residual by its own variance, not by the limit on their sum.
    # On wide data that would be so little that one cell is sent far away to shorten T².
    outside *= max(model.n_features - rank, 1)
    inside = (unit / model.deviations[:rank]) ** 2 - outside
    offsets = (measured - model.mean[blamed]) / (model.scale[blamed] * unit)
    weighted = axes[blamed] * inside
    slopes = np.vecdot(weighted, scores[:, None]) + outside * offsets
    identity = np.eye(order.shape[1])
    form = weighted @ axes[blamed].mT + outside * identity
    form = np.where(is_cause[:, None] & is_cause[:, :, None], form, identity)
    excess = np.linalg.solve(form, np.where(is_cause, slopes, 0)[..., None])[..., 0]
    excess[~is_cause] = np.nan
    expected = measured - excess * model.scale[blamed] * unit
    return np.stack([blamed, measured, expected], axis=2)


def _eliminate(
    form: np.ndarray, slopes: np.ndarray, is_open: np.ndarray, left: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Elimination steps on each row's form, until the row is back within its limits.

    Returns the candidates in the order chosen, and which of them the row needs.
    """
    each = np.arange(len(form))
    smallest = 1e-9 * np.einsum("ijj->ij", form)
    chosen, taken, going, least = [], [], np.ones(len(form), bool), np.zeros(len(form))
    for _ in range(min(MOST_CAUSES, slopes.shape[1])):
        pivots = np.einsum("ijj->ij", form)
        pivots = np.where(is_open & (pivots > smallest), pivots, np.inf)
        effects = slopes**2 / pivots
        best = effects.argmax(axis=1)
        effect = effects[each, best]
        going = going & (effect > least)
        pivot = np.where(going, pivots[each, best], np.inf)
        column, row, slope = form[each, :, best], form[each, best], slopes[each, best] / pivot
        row /= pivot[:, None]
        slopes -= column * slope[:, None]
        form -= column[:, :, None] * row[:, None]
        is_open[each, best] = False
        chosen.append(best)
        taken.append(going)
        left, least = left - effect, np.maximum(least, _LEAST_SHARE * effect)
        going = going & (left > _ORDINARY)
    return np.stack(chosen, axis=1), np.stack(taken, axis=1)
