"""Quick, rough PCA of a sample's points. The final fit is the ordinary, exact one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_LARGEST_EXACT = 200
_SPARE_AXES = 8
_NULL = 1e-10  # of the first sum of squares


def leading_axes(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` sums of squares about 0 that are not null, and their axes as rows."""
    span = None
    if min(points.shape) > _LARGEST_EXACT:  # subspace iteration (Halko, Martinsson and Tropp)
        image = np.random.default_rng(0).standard_normal((len(points), count + _SPARE_AXES))
        for _ in range(2):
            span = np.linalg.qr((image.T @ points).T)[0]
            image = points @ span
        points = image
    if points.shape[1] <= len(points):
        squares, vectors = np.linalg.eigh(points.T @ points)
    else:
        squares, vectors = np.linalg.eigh(points @ points.T)
        vectors = points.T @ vectors / np.sqrt(np.where(squares > 0, squares, np.inf))
    order = np.flatnonzero(squares > _NULL * squares.max(initial=0.0))[::-1][:count]
    axes = vectors[:, order] if span is None else span @ vectors[:, order]
    return squares[order], axes.T


@dataclass(frozen=True, eq=False)
class Subspace:
    mean: np.ndarray
    axes: np.ndarray
    variances: np.ndarray
    total: float  # variance

    @classmethod
    def of(cls, points: np.ndarray, most: int, share: float = 1.0) -> Subspace:
        """With the fewest axes that hold this share of the variance, but no more than `most`."""
        mean = points.mean(axis=0)
        centred = points - mean
        total = float(np.vdot(centred, centred))
        squares, axes = leading_axes(centred, most)
        count = np.searchsorted(np.cumsum(squares), share * total) + 1
        dof = max(len(points) - 1, 1)
        return cls(mean, axes[:count], squares[:count] / dof, total / dof)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """T² and SPE, as two rows."""
        centred = points - self.mean
        scores = centred @ self.axes.T
        centred -= scores @ self.axes
        return np.stack([scores**2 @ (1 / self.variances), np.vecdot(centred, centred)])
