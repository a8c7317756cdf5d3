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
