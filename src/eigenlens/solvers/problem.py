"""What a solver is given, and the two symmetric operators that it can work on."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.core.centring import EPSILON, Centring
from eigenlens.core.moments import Moments
from eigenlens.core.spectrum import Spectrum
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.dense import DenseSource

# Gives the first k components, or None where the solver finds that another should take over.
Solve = Callable[[int], Spectrum | None]

# An error of EPSILON times the first singular value, in every direction, turns the axes of
# eigenvalues below this share of the first by more than the contract allows.
_BLURRED = 1e-14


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

    @cached_property
    def seed(self) -> int:
        """From the data's own bits: it repeats, yet no seed that made the data can equal it."""
        bits = np.frexp(self.centring.column_deviations)[0].astype(np.float16).tobytes()
        if isinstance(self.source, Resident):
            bits += self.source.sample(2).tobytes()
        return zlib.crc32(bits)

    def needs_column_precision(self, values: np.ndarray, k: int) -> bool:
        """Whether the first k eigenvalues reach down to where a few huge columns blur them.

        The data still fixes such components, but only a method whose error in each column is
        relative to that column finds them.
        """
        k = min(k, self.rank_bound)
        if len(values) >= k and values[k - 1] > _BLURRED * values[0]:
            return False
        return self.centring.is_graded(self.rank_bound)

    def full_moments(self) -> Moments:
        """With the whole scatter matrix, by another pass if only its diagonal is known."""
        if self.moments.scatter.ndim == 2:
            return self.moments
        moments = self.source.moments(full=True)
        assert moments is not None
        return moments if self.centered else moments.about_zero()


class Side(ABC):
    """`A.T @ A` or `A @ A.T`: the same spectrum, with vectors as columns."""

    size: int

    def __init__(self, problem: Problem) -> None:
        self.problem, self.centring, self.source = problem, problem.centring, problem.source

    @abstractmethod
    def apply(self, vectors: np.ndarray) -> np.ndarray:
        """The product, by a pass over the data."""

    @abstractmethod
    def exposure(self, vectors: np.ndarray) -> np.ndarray:
        """For each vector, the sum of squares that its product handles, and so rounds against."""

    @abstractmethod
    def rounding(self) -> np.ndarray:
        """Per coordinate, the eigenvalue that rounding alone could give."""

    @abstractmethod
    def axes(self, values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The principal axes, as rows, for these eigenpairs."""

    def blurs(self, values: np.ndarray, k: int) -> bool:
        """Whether the first k components must be found on the other side."""
        return False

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

    def exposure(self, vectors: np.ndarray) -> np.ndarray:
        return self.centring.squares[self.live] @ vectors**2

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
    """Every entry mixes all columns, so the rounding of the largest is in every direction."""

    source: Resident

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.size = self.source.n_rows

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        return self.source.times(
            self.centring, self.source.transposed_times(self.centring, vectors)
        )

    def exposure(self, vectors: np.ndarray) -> np.ndarray:
        return np.full(vectors.shape[1], self.centring.squares.sum())

    def blurs(self, values: np.ndarray, k: int) -> bool:
        return self.problem.needs_column_precision(values, k)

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


def dense_source(problem: Problem) -> DenseSource:
    """For the solvers that are chosen only for a NumPy array."""
    assert isinstance(problem.source, DenseSource)
    return problem.source


def is_wide(source: Source) -> bool:
    return isinstance(source, Resident) and source.n_rows < source.n_features


def smaller_side(problem: Problem) -> Side:
    return RowSide(problem) if is_wide(problem.source) else ColumnSide(problem)
