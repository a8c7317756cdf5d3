"""Sequential minimal optimisation on a working set whose kernel matrix is at hand.

Pairs are chosen by second-order gain (Fan, Chen and Lin, 2005), as in libsvm. Gradients are
float32; the caller measures them afresh between calls.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.kernels.compiler import kernel
from eigenlens.kernels.simd import larger, load, smaller, splat, store, where

_LANES = 8
_BARRED = np.float32(1e18)
_FLATTEST = np.float32(1e-6)  # curvature below the kernel's own rounding
_STORED_ERROR = 2e-8  # typical of an exact kernel value rounded to float32
_MOST_ROUNDS = 40
MOST_STEPS = 30_000  # in one call, before the gradients are measured afresh


@kernel
def _winner(values: Any, places: Any, scratch: Any) -> tuple[float, int]:
    store(scratch, 0, values)
    store(scratch, _LANES, places)
    lane = 0
    for other in range(1, _LANES):
        lane = other if scratch[other] > scratch[lane] else lane
    return scratch[lane], int(scratch[_LANES + lane])


@kernel
def smo(
    matrix: Any,  # (m or more, padded) float32
    gradient: Any,  # (padded,) float32: label less decision value
    weights: Any,  # (m,) label times multiplier, changed in place
    lower: Any,
    upper: Any,
    tolerance: float,
    most_steps: int,
    stop: Any,
) -> int:
    """Returns the number of steps taken."""
    padded = len(gradient)
    cannot_rise, cannot_fall = np.full(padded, _BARRED), np.full(padded, _BARRED)
    for s in range(len(weights)):
        cannot_rise[s] = 0 if weights[s] < upper[s] else _BARRED
        cannot_fall[s] = 0 if weights[s] > lower[s] else _BARRED
    scratch = np.empty(2 * _LANES, np.float32)
    for lane in range(_LANES):
        scratch[lane] = lane
    first_places = load(scratch, 0, _LANES)
    i = j = 0
    step = 0.0
    for steps in range(most_steps):
        highest = splat(-_BARRED, _LANES)
        places = winners = first_places
        for s in range(0, padded, _LANES):
            change = load(matrix, j * padded + s, _LANES) - load(matrix, i * padded + s, _LANES)
            slope = load(gradient, s, _LANES) + change * step
            store(gradient, s, slope)
            slope = slope - load(cannot_rise, s, _LANES)
            winners = where(slope > highest, places, winners)
            highest = larger(slope, highest)
            places += _LANES
        top, i = _winner(highest, winners, scratch)

        gains = widest = splat(np.float32(0), _LANES)
        places = winners = first_places
        for s in range(0, padded, _LANES):
            drop = splat(top, _LANES) - load(gradient, s, _LANES) - load(cannot_fall, s, _LANES)
            drop = larger(drop, 0)
            flatness = smaller(load(matrix, i * padded + s, _LANES) - 1, -_FLATTEST)
            gain = drop * drop / flatness
            winners = where(gain < gains, places, winners)
            gains, widest = smaller(gain, gains), larger(drop, widest)
            places += _LANES
        if _winner(widest, winners, scratch)[0] < tolerance or stop[0]:
            return steps
        j = _winner(gains * -1, winners, scratch)[1]

        rise, fall = upper[i] - weights[i], weights[j] - lower[j]
        step = (top - gradient[j]) / (2 * max(1 - matrix[i, j], _FLATTEST))
        step = min(step, rise, fall)
        weights[i] = upper[i] if step == rise else weights[i] + step
        weights[j] = lower[j] if step == fall else weights[j] - step
        cannot_rise[i] = 0 if weights[i] < upper[i] else _BARRED
        cannot_fall[j] = 0 if weights[j] > lower[j] else _BARRED
        cannot_fall[i] = cannot_rise[j] = 0
    return most_steps


@kernel
def solve_pairs(
    first: int,  # this class meets each later one
    starts: Any,  # (classes + 1,) where each class's rows begin
    within: Any,  # (rows, largest class) float32: each row's kernel with its own class
    across: Any,  # (first's rows, columns) float32: their kernel with the rows from `offset` on
    offset: int,
    costs: Any,  # (classes,)
    against: Any,  # (rows, classes): each row's weight against each other class, changed in place
    biases: Any,  # (classes,) filled in; NaN for a pair that float32 kernel values cannot settle
    tolerance: float,
    stop: Any,
) -> None:
    """Whole SVMs for pairs of small classes, which cost less than the Python around them would."""
    a, n_a = starts[first], starts[first + 1] - starts[first]
    room = np.empty((2 * within.shape[1] + _LANES) ** 2, np.float32)
    for second in range(first + 1, len(costs)):
        b, n_b = starts[second], starts[second + 1] - starts[second]
        size = n_a + n_b
        padded = size + -size % _LANES
        matrix = room[: size * padded].reshape(size, padded)
        weights, lower, upper = np.empty(size), np.zeros(size), np.zeros(size)
        for i in range(n_a):
            weights[i], upper[i] = against[a + i, second], costs[first]
            _copy(within[a + i, :n_a], matrix[i])
            _copy(across[i, b - offset : b - offset + n_b], matrix[i, n_a:])
        for j in range(n_b):
            weights[n_a + j], lower[n_a + j] = against[b + j, first], -costs[second]
            _copy(within[b + j, :n_b], matrix[n_a + j, n_a:])
            for i in range(n_a):
                matrix[n_a + j, i] = matrix[i, n_a + j]
        for i in range(size):
            for j in range(size, padded):
                matrix[i, j] = 0
        biases[second] = _settle(matrix, weights, lower, upper, tolerance, stop)
        for i in range(n_a):
            against[a + i, second] = weights[i]
        for j in range(n_b):
            against[b + j, first] = weights[n_a + j]


@kernel
def _copy(source: Any, target: Any) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _settle(
    matrix: Any, weights: Any, lower: Any, upper: Any, tolerance: float, stop: Any
) -> float:
    """SMO until gradients summed afresh in float64 pass libsvm's test. Returns the bias, or NaN."""
    size, padded = matrix.shape
    gradient, slopes = np.empty(size), np.zeros(padded, np.float32)
    for _ in range(_MOST_ROUNDS):
        squares = 0.0
        for i in range(size):
            gradient[i] = 1.0 if upper[i] > 0 else -1.0
            squares += weights[i] ** 2
        for i in range(size):
            weight, row = weights[i], matrix[i]
            if weight:
                for j in range(size):
                    gradient[j] -= weight * row[j]
        crumb = 1e-12 * squares**0.5  # what rounding leaves short of a bound
        top, bottom, total, n_free = -np.inf, np.inf, 0.0, 0
        for i in range(size):
            can_rise, can_fall = weights[i] < upper[i] - crumb, weights[i] > lower[i] + crumb
            top = max(top, gradient[i]) if can_rise else top
            bottom = min(bottom, gradient[i]) if can_fall else bottom
            if can_rise and can_fall:
                total, n_free = total + gradient[i], n_free + 1
        bias = total / n_free if n_free else (top + bottom) / 2
        if top - bottom < tolerance:
            return bias if _STORED_ERROR * squares**0.5 < 0.1 * tolerance else np.nan
        for i in range(size):
            slopes[i] = gradient[i] - bias
        smo(matrix, slopes, weights, lower, upper, 0.8 * tolerance, np.int64(MOST_STEPS), stop)
    return np.nan
