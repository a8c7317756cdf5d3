"""A first ranking of the rows, which no cluster of outliers can hide from."""

from __future__ import annotations

import numpy as np

from eigenlens.fitting.robust.axes import leading_axes

_MOST_AXES = 24
_PAIRS = 100
_SKEW_STEPS, _SPLIT_STEPS = 6, 3
_SPLIT = 0.6  # deviations: halfway between a far quarter of the points and the rest
_ORDINARY = 4  # median deviations


def outlyingness(points: np.ndarray) -> np.ndarray:
    """Stahel and Donoho's: how many median deviations out a point lies, in its worst direction.

    The points are centred on their medians. Directions are sought among the leading axes, as a
    cluster draws one toward itself: through pairs of points, as in ROBPCA, and where the points
    are most skewed.
    """
    n = len(points)
    lengths = np.sqrt(np.vecdot(points, points))
    # Far points are drawn in, so that scattered ones cannot claim every axis.
    reach = np.quantile(lengths, 0.7) * 1.5 or 1.0
    drawn_in = points * (reach / np.maximum(lengths, reach))[:, None]
    drawn_in -= drawn_in.mean(axis=0)
    squares, axes = leading_axes(drawn_in, min(_MOST_AXES, n // 3))
    scores = axes @ points.T
    beyond = np.sqrt(np.maximum(lengths**2 - np.vecdot(scores.T, scores.T), 1e-12 * lengths**2))

    whitening = np.sqrt(n / squares)[:, None]
    skewed = _skewed_directions(axes @ drawn_in.T * whitening) @ (scores * whitening)
    first, second = np.random.default_rng(0).integers(n, size=(2, _PAIRS))
    paired = _standardised((scores[:, first] - scores[:, second]).T @ scores)
    # A point always stands out along a direction of its own making.
    paired[np.arange(_PAIRS), first] = paired[np.arange(_PAIRS), second] = 0.0
    either_way = np.abs(np.vstack([paired, _standardised(np.vstack([scores, skewed]))]))
    sizes = np.vstack([either_way, _standardised(np.stack([lengths, beyond]))])
    return _pull(sizes).max(axis=0) + 1e-4 * sizes.max(axis=0)


def _pull(sizes: np.ndarray) -> np.ndarray:
    """For each direction and point, the most that a group with it has of share times excess.

    Among many directions, some single point always lies far out. Only groups can mask each other.
    """
    order = np.argsort(sizes)
    shares = np.linspace(1, 0, sizes.shape[1], endpoint=False)
    pulls = np.maximum(np.take_along_axis(sizes, order, 1) - _ORDINARY, 0.0) * shares
    np.put_along_axis(pulls, order, np.maximum.accumulate(pulls, axis=1), 1)
    return pulls


def _skewed_directions(white: np.ndarray) -> np.ndarray:
    """Directions of locally greatest skewness, by FastICA's fixed-point step from each axis.

    Each keeps to the axes up to a little past its own: among all, a single point is more skewed.
    """
    directions = np.eye(len(white))
    allowed = np.tri(len(white), k=1)
    for step in range(_SKEW_STEPS + _SPLIT_STEPS):
        along = directions @ white
        directions = (along**2 if step < _SKEW_STEPS else along > _SPLIT) @ white.T * allowed
        norms = np.linalg.norm(directions, axis=1, keepdims=True)
        directions /= np.where(norms > 0, norms, 1.0)
    return directions


def _standardised(rows: np.ndarray) -> np.ndarray:
    """Each row less its median, over its median deviation; 0 where most of a row's values tie."""
    middle = rows.shape[1] // 2
    centred = rows - np.partition(rows, middle)[:, middle, None]
    spread = np.partition(np.abs(centred), middle)[:, middle, None]
    return centred / np.where(spread > 0, spread, np.inf)
