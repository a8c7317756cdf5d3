"""Which numbers of components to try when each one is costly."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np

from eigenlens.core.results import Sweep

_COARSE_POINTS = 10
_FINER = 3  # each round cuts the gaps beside the leaders into this many


def coarse_grid(most: int) -> list[int]:
    """The smallest k are the slowest for an SVM, so they wait until the search leads there."""
    return _between(0, most, _COARSE_POINTS)


def expected_trials(most: int) -> int:
    return min(most, 2 * _COARSE_POINTS + 3)


def narrow(run: Callable[[Iterable[int]], Sweep], most: int) -> Sweep:
    """Go on until the best k and the chosen k both have their neighbours tried.

    `run` scores more values of k and returns the sweep of all so far.
    """
    result = run(coarse_grid(most))
    while True:
        tried = [0, *result.ks.tolist()]
        best, chosen = tried.index(result.best_k), tried.index(result.chosen_k)
        gaps = {(chosen - 1, chosen), (best - 1, best), (best, best + 1)}
        wanted = {
            k
            for low, high in gaps
            if high < len(tried)
            for k in _between(tried[low], tried[high], _FINER)
        }.difference(tried)
        if not wanted:
            return result
        result = run(sorted(wanted))


def _between(low: int, high: int, steps: int) -> list[int]:
    return sorted(set(np.linspace(low, high, steps + 1).round().astype(int).tolist()) - {0})
