"""One two-class RBF SVM, carried from one number of components to the next.

SMO runs on a working set of the rows that matter. Then every training row's decision value is
computed, and the solution stands only if all of them meet libsvm's optimality test.
"""

from __future__ import annotations

import numpy as np

from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.rbf import BATCH, PANEL, rbf_kernel
from eigenlens.kernels.smo import MOST_STEPS, smo
from eigenlens.kernels.threads import check_stopped, spans, stop_flag

_MOST_WORKING = 2400
_FIRST_WORKING = 192
_NEAR_MARGIN = 0.06  # rows this close to mattering join the working set
_CACHE_CELLS = 24_000_000  # float32 kernel values per thread, whatever the number of rows
_CELLS_PER_CALL = 20_000_000  # so that a stop is noticed soon
_MOST_ROUNDS = 400
_NO_VALUES = np.zeros(0, np.float32)


class Stalled(Exception):
    """The solver is making too little progress to be worth going on with."""


class TrainingRows:
    """A fold's `kernel_rows` at one k, in both precisions."""

    def __init__(self, rows: np.ndarray) -> None:
        self.wide = rows
        self.narrow = self.wide.astype(np.float32)
        self.float32_errors = float32_errors(self.wide)


def float32_errors(rows: np.ndarray) -> np.ndarray:
    """The typical error of each row's kernel values, where they are computed in float32."""
    # An exponent's error grows with the row's length, while its typical kernel value falls.
    lengths = rows[:, -1]
    return np.asarray(1e-7 * (1 + lengths) * np.exp2(-np.minimum(lengths, 2)))


def as_panels(rows: np.ndarray) -> np.ndarray:
    whole, rest = divmod(len(rows), PANEL)
    panels = aligned_zeros((whole + bool(rest), rows.shape[1], PANEL), rows.dtype)
    panels[:whole] = rows[: whole * PANEL].reshape(whole, PANEL, rows.shape[1]).transpose(0, 2, 1)
    panels[whole:, :, :rest] = rows[whole * PANEL :].T
    return panels


def kernel_sums(
    panels: np.ndarray, vectors: np.ndarray, weights: np.ndarray, room: np.ndarray = _NO_VALUES
) -> tuple[np.ndarray, np.ndarray]:
    """`weights @ K` for the rows in `panels`, padding included, and K itself if `room` is given."""
    width, padding = len(panels) * PANEL, -len(vectors) % BATCH
    padded = np.concatenate([vectors, np.zeros((padding, vectors.shape[1]), vectors.dtype)])
    weights = np.concatenate([weights, np.zeros(padding)], dtype=vectors.dtype)
    sums, add_sums = np.zeros(width), rbf_kernel(vectors.dtype)
    for part in spans(len(padded), (_CELLS_PER_CALL // width // BATCH + 1) * BATCH):
        add_sums(panels, padded[part], weights[part], sums, room[part.start * width :])
    return sums, room[: len(vectors) * width].reshape(-1, width)


class Workspace:
    """One thread's buffers. Pages that are never touched cost nothing."""

    def __init__(self) -> None:
        self.matrix = aligned_zeros(((_MOST_WORKING + 2 * PANEL) ** 2,), np.float32)
        self.cache = aligned_zeros((_CACHE_CELLS,), np.float32)


class _Decisions:
    """Every row's decision value as the weights change, from cached kernel rows where they fit."""

    def __init__(self, rows: np.ndarray, cache: np.ndarray) -> None:
        self.rows, self.panels, self.room = rows, as_panels(rows), cache
        self.values, self.applied = np.zeros(len(self.panels) * PANEL), np.zeros(len(rows))
        self.cached: list[tuple[np.ndarray, np.ndarray]] = []

    def update(self, weights: np.ndarray, tolerance: float) -> np.ndarray:
        change = weights - self.applied
        self.applied = weights.copy()
        for vectors, kernel in self.cached:
            size = np.linalg.norm(change[vectors])
            # Cached values are float32, which is too coarse for a large change.
            if size and (self.rows.dtype == np.float32 or 1e-7 * size < 0.03 * tolerance):
                self.values += change[vectors].astype(np.float32) @ kernel
                change[vectors] = 0.0
        fresh = change.nonzero()[0]
        fitting = max(len(self.room) // len(self.values) - BATCH, 0)
        for vectors, room in ((fresh[:fitting], self.room), (fresh[fitting:], _NO_VALUES)):
            if len(vectors):
                sums, kernel = kernel_sums(self.panels, self.rows[vectors], change[vectors], room)
                self.values += sums
                if kernel.size:
                    self.cached.append((vectors, kernel))
                    self.room = room[kernel.size :]
        return self.values[: len(weights)]


class PairSvm:
    """`weights` are labels (+1, -1) times multipliers; a decision is `weights @ K + bias`."""

    def __init__(self, members: np.ndarray, positive: np.ndarray, costs: np.ndarray) -> None:
        self.members, self.labels = members, np.where(positive, 1.0, -1.0)
        self.lower, self.upper = np.where(positive, 0.0, -costs), np.where(positive, costs, 0.0)
        self.weights, self.bias = np.zeros(len(self.members)), 0.0
        self._random, self._newcomers = np.random.default_rng(0), _FIRST_WORKING
        order = self._random.permutation(len(self.members))
        sides = (order[self.labels[order] == side][: _FIRST_WORKING // 2] for side in (1, -1))
        self.working = np.sort(np.concatenate(list(sides)))

    def solve(self, rows: TrainingRows, tolerance: float, space: Workspace) -> None:
        decisions: _Decisions | None = None
        gap, gradient = 0.0 if self.weights.any() else 2.0, None
        for _ in range(_MOST_ROUNDS):
            check_stopped()
            # There is no point in polishing while rows outside the working set are far off.
            aim = max(0.8 * tolerance, 0.03 * gap)
            decisions = self._precise_enough(decisions, rows, aim, space)
            self._optimise(decisions, gradient, aim, space)
            decisions = self._precise_enough(decisions, rows, aim, space)
            gradient = self.labels - decisions.update(self.weights, tolerance)
            gap = self._review(gradient, tolerance)
            if gap < tolerance and aim < tolerance:
                return
        raise Stalled

    def _precise_enough(
        self, decisions: _Decisions | None, rows: TrainingRows, aim: float, space: Workspace
    ) -> _Decisions:
        if decisions is not None and decisions.rows.dtype == np.float64:
            return decisions
        if self.needs_double(rows, aim):
            return _Decisions(rows.wide.take(self.members, 0), space.cache)
        return decisions or _Decisions(rows.narrow.take(self.members, 0), space.cache)

    def needs_double(self, rows: TrainingRows, tolerance: float) -> bool:
        """Whether float32 kernels would blur a decision value by a tenth of the tolerance."""
        errors = self.weights * rows.float32_errors[self.members]
        return bool(errors.dot(errors) > (0.1 * tolerance) ** 2)

    def _optimise(
        self, decisions: _Decisions, gradient: np.ndarray | None, tolerance: float, space: Workspace
    ) -> None:
        rows, working, size = decisions.rows, self.working, len(self.working)
        weights = self.weights[working]
        panels = as_panels(rows[working])
        sums, matrix = kernel_sums(panels, rows[working], weights, space.matrix)
        if gradient is None and np.count_nonzero(weights) < np.count_nonzero(self.weights):
            frozen = np.setdiff1d(np.flatnonzero(self.weights), working, assume_unique=True)
            sums += kernel_sums(panels, rows[frozen], self.weights[frozen])[0]
        slopes = np.zeros(len(sums), np.float32)
        if gradient is None:
            slopes[:size] = self.labels[working] - sums[:size] - self.bias
        else:
            slopes[:size] = gradient[working] - self.bias
        bounds = self.lower[working], self.upper[working]
        smo(matrix, slopes, weights, *bounds, tolerance, MOST_STEPS, stop_flag())
        self.weights[working] = weights

    def _review(self, gradient: np.ndarray, tolerance: float) -> float:
        """Set the bias and the next working set, and return libsvm's optimality gap."""
        crumb = 1e-12 * np.abs(self.weights).max()  # what rounding leaves short of a bound
        can_rise, can_fall = self.weights < self.upper - crumb, self.weights > self.lower + crumb
        rising, falling = (
            np.where(can_rise, gradient, -np.inf),
            np.where(can_fall, gradient, np.inf),
        )
        top, bottom, free = rising.max(), falling.min(), can_rise & can_fall
        n_free = np.count_nonzero(free)
        self.bias = float(gradient.dot(free) / n_free if n_free else (top + bottom) / 2)
        urgency = np.maximum(rising - self.bias, self.bias - falling)
        if n_free < 0.8 * _MOST_WORKING:
            urgency[free] = np.inf
        urgency[[rising.argmax(), falling.argmin()]] = np.inf
        size = min(_MOST_WORKING, int(n_free) + self._newcomers)
        gap = top - bottom  # once it is closed, the working set is for the next k
        margin = _NEAR_MARGIN if gap < tolerance else min(_NEAR_MARGIN, 0.3 * gap) + 0.1 * gap
        near = np.flatnonzero(urgency > -margin)
        if len(near) > size:
            self._newcomers = min(3 * self._newcomers // 2, _MOST_WORKING)
            near = near[np.argsort(-urgency[near], kind="stable")]
            # The worst rows crowd together and cannot mend each other, so others are drawn too.
            turn = np.minimum(np.arange(len(near)), self._random.permutation(len(near)))
            near = np.sort(
                near[np.argsort(turn * np.isfinite(urgency[near]), kind="stable")[:size]]
            )
        self.working = near
        return float(top - bottom)
