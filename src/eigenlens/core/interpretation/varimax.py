"""Kaiser's varimax rotation."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

MOST_SWEEPS = 2000
SETTLED = 1e-10  # radians


def varimax_rotation(coordinates: np.ndarray, normalize: bool = True) -> np.ndarray:
    """The (k, k) orthogonal matrix that rotates (p, k) coordinates to simple structure.

    Rotated columns come by falling variance, each with its largest entry positive. Turning one
    plane at a time by its best angle cannot stall where the start is symmetric, as the usual SVD
    iteration does.
    """
    coordinates = coordinates / (np.abs(coordinates).max(initial=0.0) or 1.0)
    lengths = np.linalg.norm(coordinates, axis=1, keepdims=True)
    # Normalising would blow a constant column's rounding up to a full-size variable.
    varying = lengths[:, 0] > 1e-12
    active = (coordinates[varying] / lengths[varying]) if normalize else coordinates[varying]
    n_active, k = active.shape
    # The identity rides along and becomes the rotation.
    factors = np.hstack([active.T, np.eye(k)])
    for _ in range(MOST_SWEEPS if n_active else 0):
        turns = [_turn(factors, n_active, *pairs) for pairs in _rounds_of_pairs(k)]
        if max(turns, default=0.0) < SETTLED:
            break
    rotation = factors[:, n_active:].T
    rotated = coordinates @ rotation
    largest = rotated[np.abs(rotated).argmax(axis=0), np.arange(k)]
    order = np.argsort(-np.sum(rotated**2, axis=0), kind="stable")
    return (rotation * np.where(largest < 0, -1.0, 1.0))[:, order]


def _turn(factors: np.ndarray, n_active: int, first: np.ndarray, second: np.ndarray) -> float:
    """Turn each pair of factors to its best angle, in place; returns the largest angle."""
    planes = factors[first] + 1j * factors[second]
    squares = planes[:, :n_active] ** 2
    slope = np.sum(squares**2, axis=1) - np.sum(squares, axis=1) ** 2 / n_active
    angles = np.where(np.abs(slope) > 1e-14, np.angle(slope) / 4, 0.0)
    planes *= np.exp(-1j * angles)[:, None]
    factors[first], factors[second] = planes.real, planes.imag
    return float(np.abs(angles).max(initial=0.0))


def _rounds_of_pairs(k: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every pair once, in rounds of pairs that share no factor and so can turn together."""
    first = np.arange(k)
    for total in range(k):
        second = (total - first) % k
        yield first[first < second], second[first < second]
