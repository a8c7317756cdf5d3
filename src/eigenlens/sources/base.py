"""What the solvers may ask of data, and the scan that every in-memory kind shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments, diagonal, unit_for
from eigenlens.errors import InputError

_SAMPLE_ROWS = 33


class Source(ABC):
    """Rows that can be summarised. Below, A is the working matrix of a `Centring`."""

    n_features: int
    n_rows: int | None  # None until a stream has been read
    is_float32: bool  # whether the values are float32, and so the results
    rereadable = True

    @abstractmethod
    def moments(self, full: bool) -> Moments | None:
        """With the whole scatter matrix, or only its diagonal. None if no row has weight."""

    @abstractmethod
    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        """`A.T @ (A @ vectors)`, without the loss of precision in forming `A.T @ A`."""


@dataclass(frozen=True)
class Place:
    """Where a matrix sits in the user's data, for messages."""

    names: Sequence[str] | None = None
    first_row: int = 0
    part: str = ""

    def refuse(self, value: float, row: int, column: int) -> NoReturn:
        name = repr(self.names[column]) if self.names is not None else column
        where = f"row {self.first_row + row}, column {name}{self.part} (counting from 0)"
        if np.isnan(value):
            raise GapError(where, 'Fill or drop it, or use missing="impute".')
        raise InputError(f"Input X contains infinity at {where}. Replace it or drop that row.")


class GapError(InputError):
    """A value is missing."""

    def __init__(self, where: str, advice: str) -> None:
        super().__init__(f"Input X contains NaN, a missing value, at {where}. {advice}")
        self.where, self.advice = where, advice

    def __reduce__(self) -> tuple[type[GapError], tuple[str, str]]:
        return GapError, (self.where, self.advice)


class Resident(Source):
    """A matrix that is held whole, in this process."""

    n_rows: int
    stored: int  # entries that a pass reads
    shifts_all_alike = True  # whether moving every column's origin costs no more than moving one

    def __init__(self, values: Matrix, weights: np.ndarray | None, place: Place) -> None:
        self.values, self.weights, self.place = values, weights, place
        self.n_rows, self.n_features = values.shape
        self.roots = None if weights is None else np.sqrt(weights)
        self.stored = self.n_rows * self.n_features

    @abstractmethod
    def take(self, rows: np.ndarray) -> Matrix:
        """Those rows of `values`, in kind."""

    @abstractmethod
    def dense_rows(self, rows: np.ndarray) -> np.ndarray:
        """A few rows as float64."""

    @abstractmethod
    def times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        """`A @ vectors`."""

    @abstractmethod
    def transposed_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        """`A.T @ vectors`."""

    @abstractmethod
    def row_gram(self, centring: Centring) -> Matrix:
        """`A @ A.T`."""

    @abstractmethod
    def project(self, origin: np.ndarray, offset: np.ndarray, matrix: np.ndarray) -> Matrix:
        """`(values - origin - offset) @ matrix` in the dtype of `matrix`, refusing bad values."""

    @abstractmethod
    def squared_norms(self, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
        """Each row's sum of `((x - mean) * factor) ** 2`."""

    @abstractmethod
    def check_finite(self) -> None:
        """Refuse the first value that is missing or infinite."""

    @abstractmethod
    def _products(
        self, origin: np.ndarray, unit: np.ndarray, full: bool
    ) -> tuple[np.ndarray, Matrix]:
        """Weighted sums and products (or squares) of `(x - origin) / unit`."""

    @abstractmethod
    def _peaks(self, origin: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The largest `abs(x - origin)` in each of these columns."""

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        return self.transposed_times(centring, self.times(centring, vectors))

    def subset(self, rows: np.ndarray) -> Resident:
        weights = None if self.weights is None else self.weights[rows]
        return type(self)(self.take(rows), weights, self.place)

    def sample(self, size: int = _SAMPLE_ROWS) -> np.ndarray:
        """Evenly spaced rows that have weight."""
        if self.weights is None:
            return self.dense_rows(np.arange(0, self.n_rows, -(-self.n_rows // size)))
        weighted = np.flatnonzero(self.weights)
        return self.dense_rows(weighted[:: -(-len(weighted) // size)])

    def moments(self, full: bool) -> Moments | None:
        """One pass about a guessed origin, repeated only if the result shows the guess was poor."""
        if self.weights is None:
            rows, weight = self.n_rows, float(self.n_rows)
        else:
            rows, weight = int(np.count_nonzero(self.weights)), float(self.weights.sum())
        if not rows:
            return None
        with np.errstate(all="ignore"):
            origin = self._guess_origin()
            unit = np.ones(self.n_features)
            for _ in range(3):
                sums, products = self._products(origin, unit, full)
                squares = diagonal(products)
                if not (squares.min() > 1e-200 and squares.max() < 1e200):
                    unit = self._units(origin, unit, squares)
                    if (unit != 1).any():
                        sums, products = self._products(origin, unit, full)
                        squares = diagonal(products)
                far = sums * (sums / weight) > 0.97 * squares
                if not far.any():
                    break
                origin = origin + np.where(far, sums / weight * unit, 0.0)
            else:
                sums, products = self._products(origin, unit, full)
        return Moments.from_products(rows, weight, origin, unit, sums, products)

    def _guess_origin(self) -> np.ndarray:
        """A value from each column that lies far from 0, so a constant column cancels exactly."""
        sample = self.sample(max(3, min(_SAMPLE_ROWS, 100_000 // self.n_features)))
        sample.sort(axis=0)
        middle = sample[len(sample) // 2]
        spreads = 0.75 if len(sample) > 16 else 3.0
        far = np.abs(middle) > spreads * (sample[-1] - sample[0])
        return middle if self.shifts_all_alike and far.any() else np.where(far, middle, 0.0)

    def _units(self, origin: np.ndarray, unit: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Units for columns whose squares overflowed, or may have vanished."""
        if not np.isfinite(squares).all():
            self.check_finite()
        # A column that varies about a larger origin has steps whose squares cannot vanish.
        doubtful = ~(squares < 1e200) | (squares <= 1e-200) & (np.abs(origin) < 1e-80)
        unit = unit.copy()
        if doubtful.any():
            peaks = self._peaks(origin, np.flatnonzero(doubtful))
            if not peaks.max() < 1e300:
                raise InputError("Values beyond 1e300 are out of range. Use a larger unit.")
            unit[doubtful] = unit_for(peaks)
        return unit
