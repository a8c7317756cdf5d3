"""A fitted RBF SVM or SVR: support vectors and their weights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.kernels.compiler import worth_compiling
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.selection.learner import FittedLearner

_BLOCK_CELLS = 500_000
_SECONDS_PER_VALUE = 6e-9  # what the compiled kernel saves over NumPy's
_ROUNDING_DEVIATIONS = 30  # a float32 decision this many typical errors from 0 has the right sign
_SUM_ROUNDING = 1e-7  # ten typical errors of a float32 sum, for each root of its length


def kernel_rows(scores: np.ndarray, factor: float) -> np.ndarray:
    """Rows in the form that `rbf_kernel` takes. `factor` is the root of 2 gamma / ln 2."""
    scaled = np.clip(np.multiply(scores, factor, dtype=np.float64), -1e15, 1e15)
    return np.column_stack([scaled, np.vecdot(scaled, scaled) / 2])


@dataclass(frozen=True, eq=False)
class FittedSvm(FittedLearner):
    """One SVM for each pair of classes. A regression is laid out as a single class."""

    vectors: np.ndarray  # (m, k + 1) support vectors as `kernel_rows`, class by class
    sizes: np.ndarray  # (classes,) how many of them each class has
    against: np.ndarray  # (m, classes) each one's weight against each other class
    biases: np.ndarray  # (classes, classes) above the diagonal, positive for the row's class
    factor: np.ndarray  # (1,) as `kernel_rows` takes it
    slope: np.ndarray  # (1,) from a decision value to log odds

    about_probabilities = (
        "Probabilities come from the SVM's decision values, through a logistic curve that was "
        "fitted to held-out training rows."
    )

    def is_sound(self, n_components: int, n_classes: int) -> bool:
        count, width = len(self.vectors), max(n_classes, 1)
        return (
            (self.vectors.shape, self.against.shape) == ((count, n_components + 1), (count, width))
            and (self.sizes.shape, self.biases.shape) == ((width,), (width, width))
            and self.factor.shape == self.slope.shape == (1,)
            and self.sizes.dtype.kind == "i"
            and 0 <= self.sizes.min() <= self.sizes.max() <= count == self.sizes.sum()
        )

    def predict(self, scores: np.ndarray) -> np.ndarray:
        rows, saving = kernel_rows(scores, self.factor[0]), self._saving(len(scores))
        if len(self.sizes) > 1 and len(rows) >= 16 and worth_compiling(saving):
            return self.vote(rows)
        return np.concatenate(
            parallel_map(lambda part: self._answer(rows[part]), self._parts(rows))
        )

    def vote(self, rows: np.ndarray) -> np.ndarray:
        """The winners of `kernel_rows`, from compiled float32 kernels.

        A row whose winner rounding could change is decided again, so the answers are exact.
        """
        with holding_off_forks():
            from eigenlens.selection.svm_pair import as_panels, float32_errors, kernel_sums

        blur = np.square(self.against * float32_errors(self.vectors)[:, None])
        errors = np.array([blur[own].sum(axis=0) for own in self._classes])
        least = _ROUNDING_DEVIATIONS * np.sqrt(errors + errors.T)[:, :, None]
        # A sum's terms share a sign, so its own rounding grows with its size and their number.
        rounding = _SUM_ROUNDING * np.sqrt(self.sizes)[:, None, None]
        vectors, against = self.vectors.astype(np.float32), self.against.astype(np.float32)

        def decide(part: slice) -> np.ndarray:
            panels = as_panels(rows[part].astype(np.float32))
            room = np.empty((self.sizes.max() + 8) * panels[:, 0].size, np.float32)
            parts = [
                against[own].T @ kernel_sums(panels, vectors[own], np.zeros(size), room)[1]
                for own, size in zip(self._classes, self.sizes, strict=True)
            ]
            sums = np.stack(parts)[:, :, : part.stop - part.start]
            decisions, slips = self._decisions(sums), rounding * np.abs(sums)
            margins = least + slips + slips.transpose(1, 0, 2)
            sure, possible = (decisions > margins).sum(axis=1), (decisions >= -margins).sum(axis=1)
            # A class draws with itself, which `possible` counts.
            winners, unsure = sure.argmax(axis=0), (possible > sure.max(axis=0)).sum(axis=0) > 1
            unsure &= (possible - sure > 1).any(axis=0)
            if unsure.any():
                winners[unsure] = self._answer(rows[part][unsure])
            return np.asarray(winners)

        return np.concatenate(parallel_map(decide, self._parts(rows)))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        rows = kernel_rows(scores, self.factor[0])

        def estimate(part: slice) -> np.ndarray:
            decisions = self.decisions(rows[part])
            shares, every = coupled(decisions, self.slope[0]), np.arange(decisions.shape[2])
            # Where the contests go round in a circle, the voted class still gets the most.
            voted, top = _winners(decisions), shares.argmax(axis=1)
            shares[every, voted], shares[every, top] = shares[every, top], shares[every, voted]
            return shares

        return np.concatenate(parallel_map(estimate, self._parts(rows)))

    def decisions(self, rows: np.ndarray) -> np.ndarray:
        """(classes, classes, rows) in float64: how far each class beats each other."""
        return self._decisions(self._sums(rows))

    def _answer(self, rows: np.ndarray) -> np.ndarray:
        if len(self.sizes) == 1:
            return np.asarray(self._sums(rows)[0, 0] + self.biases[0, 0])
        return _winners(self.decisions(rows))

    def _sums(self, rows: np.ndarray) -> np.ndarray:
        queries = np.column_stack([rows[:, :-1], np.full(len(rows), -1.0)]).T
        sums = []
        for own in self._classes:
            exponents = self.vectors[own] @ queries
            exponents -= rows[:, -1]
            sums.append(self.against[own].T @ np.exp2(np.minimum(exponents, 0), out=exponents))
        return np.stack(sums)

    def _decisions(self, sums: np.ndarray) -> np.ndarray:
        signs, biases = self._sides
        decisions = sums + sums.transpose(1, 0, 2)
        decisions += biases
        decisions *= signs
        return np.asarray(decisions)

    @cached_property
    def _sides(self) -> tuple[np.ndarray, np.ndarray]:
        places = np.arange(len(self.sizes), dtype=np.float32)
        return np.sign(places - places[:, None])[:, :, None], (self.biases + self.biases.T)[
            ..., None
        ]

    @cached_property
    def _classes(self) -> list[slice]:
        ends = np.cumsum(self.sizes).tolist()
        return [slice(*bounds) for bounds in zip([0, *ends], ends, strict=False)]

    def _saving(self, n_rows: int) -> float:
        return _SECONDS_PER_VALUE * n_rows * len(self.vectors)

    def _parts(self, rows: np.ndarray) -> list[slice]:
        widest = max(int(self.sizes.max()), len(self.sizes) ** 2)
        return list(spans(len(rows), max(1, _BLOCK_CELLS // widest // 16) * 16))


def _winners(decisions: np.ndarray) -> np.ndarray:
    """The first class with most wins. As in libsvm, the later of a pair wins a draw."""
    is_later = np.tri(len(decisions), k=-1, dtype=bool)[:, :, None]
    return np.asarray(((decisions > 0) | (decisions == 0) & is_later).sum(axis=1).argmax(axis=0))


def coupled(decisions: np.ndarray, slope: float) -> np.ndarray:
    """(rows, classes) probabilities from pairwise log odds (Price and others, 1995)."""
    shares = 1 / np.exp(np.minimum(-slope * decisions, 200)).sum(axis=1)
    return np.asarray((shares / shares.sum(axis=0)).T)
