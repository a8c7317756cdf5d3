"""Weight, mean and centred scatter: the summary of rows that merges exactly."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of, to_host

_PLAIN_RANGE = 1e100  # spreads within this factor of 1 can be squared and summed as they are


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean is `origin + offset`, in two parts so that a large offset costs no precision.

    `scatter` sums products of deviations, each column in its own `unit`: a power of two that is
    1 unless squares would overflow or vanish. It is (p, p), or (p,) for the diagonal alone.
    """

    rows: int  # with a positive weight
    weight: float
    origin: np.ndarray
    offset: np.ndarray
    unit: np.ndarray
    scatter: Matrix

    @classmethod
    def from_products(
        cls,
        rows: int,
        weight: float,
        origin: np.ndarray,
        unit: np.ndarray,
        sums: np.ndarray,
        products: Matrix,
    ) -> Moments:
        """From sums and products about an origin near the mean. Takes over `products`."""
        _add_square(products, sums / weight**0.5, -1.0)
        return cls(rows, weight, origin, sums / weight * unit, unit, products)

    @property
    def mean(self) -> np.ndarray:
        return self.origin + self.offset

    @property
    def squares(self) -> np.ndarray:
        return diagonal(self.scatter)

    @property
    def dof(self) -> float:
        """Weights count rows. Those that total less than two rows are taken as relative."""
        return self.weight - 1 if self.weight >= 2 else self.weight * (1 - 1 / self.rows)

    @property
    def n_samples(self) -> int:
        return max(self.rows, int(self.weight + 1e-9))

    def about_zero(self) -> Moments:
        """The same rows as an uncentred fit sees them: a mean of 0, and the products about it."""
        unit = unit_for(np.maximum(np.sqrt(self.squares) * self.unit, np.abs(self.mean)))
        scatter = self._scatter_in(unit) + 0.0  # a copy, on any device
        _add_square(scatter, self.mean / unit * self.weight**0.5, 1.0)
        zero = np.zeros(len(unit))
        return Moments(self.rows, self.weight, zero, zero, unit, scatter)

    def merge(self, other: Moments) -> Moments:
        """The moments of both sets of rows. Only sums of squares are added, so nothing cancels."""
        weight = self.weight + other.weight
        step = (other.origin - self.origin) + (other.offset - self.offset)
        spreads = [np.sqrt(part.squares) * part.unit for part in (self, other)]
        unit = unit_for(np.maximum(np.maximum(*spreads), np.abs(step)))
        scatter = self._scatter_in(unit) + other._scatter_in(unit)
        _add_square(scatter, step / unit * (self.weight / weight * other.weight) ** 0.5, 1.0)
        heavy, light, toward = (
            (self, other, 1) if self.weight >= other.weight else (other, self, -1)
        )
        offset = heavy.offset + step * (toward * light.weight / weight)
        origin = heavy.origin + offset
        offset -= origin - heavy.origin
        return Moments(self.rows + other.rows, weight, origin, offset, unit, scatter)

    def _scatter_in(self, unit: np.ndarray) -> Matrix:
        if (unit == self.unit).all():
            return self.scatter
        return rescaled(self.scatter, np.where(self.squares > 0, self.unit, 0.0) / unit)


def unit_for(spread: np.ndarray) -> np.ndarray:
    """1 for an ordinary spread, and a power of two near it for an extreme one."""
    extreme = (spread > _PLAIN_RANGE) | (spread < 1 / _PLAIN_RANGE)
    return np.ldexp(1.0, np.where(extreme, np.frexp(spread)[1].clip(-1000, 1000), 0))


def diagonal(scatter: Matrix) -> np.ndarray:
    if scatter.ndim == 2:
        xp = namespace(scatter)
        scatter = scatter.diagonal() if xp is np else xp.linalg.diagonal(scatter)
    return np.maximum(to_host(scatter), 0.0)


def rescaled(scatter: Matrix, factors: np.ndarray) -> Matrix:
    """The scatter of columns that have been multiplied by `factors`."""
    across = to_device_of(scatter, factors)
    result = scatter * across
    result *= across if scatter.ndim == 1 else across[:, None]
    return result


def _add_square(scatter: Matrix, vector: np.ndarray, sign: float) -> None:
    left, right = to_device_of(scatter, sign * vector), to_device_of(scatter, vector)
    if scatter.ndim == 1:
        scatter += left * right
    elif len(vector) <= 256 or not isinstance(scatter, np.ndarray):
        scatter += left[:, None] * right
    else:
        for start in range(0, len(vector), 64):  # no second p x p array
            scatter[start : start + 64] += left[start : start + 64, None] * right
