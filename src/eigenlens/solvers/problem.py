"""What a solver is given, and the two symmetric operators that it can work on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.core.centring import EPSILON, Centring
from eigenlens.core.moments import Moments
from eigenlens.core.spectrum import Spectrum
from eigenlens.sources.base import Resident, Source

# Gives the first k components, or None where the solver finds that another should take over.
Solve = Callable[[int], Spectrum | None]


@dataclass(frozen=True, eq=False)
class Problem:
    source: Source
    moments: Moments
    centring: Centring
    open_ended: bool  # whether k may be raised after a first look
    centered: bool  # if not, `moments` are about 0

    @property
    def rank_bound(self) -> int:
        return min(self.moments.rows - self.centered, int(np.count_nonzero(self.centring.factor)))

    def full_moments(self) -> Moments:
        """With the whole scatter matrix, by another pass if only its diagonal is known."""
        if self.moments.scatter.ndim == 2:
            return self.moments
        moments = self.source.moments(full=True)
        assert moments is not None
        return moments if self.centered else moments.about_zero()


class Side:
    """`A.T @ A` or `A @ A.T`: the same spectrum, with vectors as columns."""

    size: int

    def __init__(self, problem: Problem) -> None:
        self.problem, self.centring = problem, problem.centring
        self.source: Any = problem.source

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """The product, by a pass over the data."""
        raise NotImplementedError

    def rounding(self) -> np.ndarray:
        """Per coordinate, the eigenvalue that rounding alone could give."""
        raise NotImplementedError

    def axes(self, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The principal axes, as rows, for these eigenpairs."""
        raise NotImplementedError

    def spectrum(self, values: np.ndarray, vectors: np.ndarray, complete: bool) -> Spectrum:
        complete |= len(values) >= self.problem.rank_bound
        return Spectrum.settle(values, self.axes(values, vectors), self.centring, complete)


class ColumnSide(Side):
    """Leaves out the constant columns, so that they can never look like a hard case."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.live = self.centring.factor.nonzero()[0]
        self.size = len(self.live)

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        image = self.source.scatter_times(self.centring, self._embed(vectors))
        return image if self.size == len(image) else image[self.live]

    def rounding(self) -> np.ndarray:
        return self.centring.rounding[self.live]

    def axes(self, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return self._embed(vectors).T

    def _embed(self, vectors: np.ndarray) -> np.ndarray:
        if self.size == self.source.n_features:
            return vectors
        whole = np.zeros((self.source.n_features, vectors.shape[1]))
        whole[self.live] = vectors
        return whole


class RowSide(Side):
    source: Resident

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.size = self.source.n_rows

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return self.source.times(
            self.centring, self.source.transposed_times(self.centring, vectors)
        )

    def rounding(self) -> np.ndarray:
        finest = self.centring.rounding[self.centring.factor > 0].min()
        return np.full(self.size, finest + 64 * EPSILON**2 * self.centring.squares.sum())

    def axes(self, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        axes = self.source.transposed_times(self.centring, vectors / np.sqrt(values)).T
        # A small component's axis picks up traces of the large ones, which are taken off again.
        firm = np.count_nonzero(values > 1e-5 * values.max(initial=0))
        if firm < len(values):
            soft = axes[firm:] - (axes[firm:] @ axes[:firm].T) @ axes[:firm]
            axes[firm:] = np.linalg.inv(np.linalg.cholesky(soft @ soft.T)) @ soft
        return axes


def is_wide(source: Source) -> bool:
    return isinstance(source, Resident) and source.n_rows < source.n_features


def smaller_side(problem: Problem) -> Side:
    return RowSide(problem) if is_wide(problem.source) else ColumnSide(problem)
