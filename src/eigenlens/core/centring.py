"""How the data's columns become the working matrix that the solvers decompose."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.moments import Moments

EPSILON = float(np.finfo(np.float64).eps)
NEAR_ZERO = 16  # standard deviations: a mean this small can come off after a product
_FLOAT32_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class Centring:
    """The working matrix is `sqrt(weight) * (x - origin - offset) * factor`.

    `origin` is all zero where the means are so small that they can come off after a product.

    `rounding` follows the model fl(x) = x(1 + d), with independent |d| <= eps/2, under which
    errors add in squares. It has three terms, each with a margin:

    - The stored values, mean included, are off by eps/2 each. An n x p matrix of such errors has
      a norm about 1 + sqrt(p/n) times that of one column (the Bai-Yin law).
    - A score is a sum of p products in float64, so its squared error is about p eps² times the
      squares that were multiplied.
    - The mean's own error is repeated in every row.
    """

    origin: np.ndarray
    offset: np.ndarray
    factor: np.ndarray  # 0 for a constant column
    unit: float  # a working singular value times this is a standard deviation
    squares: np.ndarray  # of each working column
    rounding: np.ndarray  # the part of `squares` that the data's own rounding could explain
    column_deviations: np.ndarray

    @classmethod
    def of(
        cls,
        moments: Moments,
        scale: bool,
        is_float32: bool,
        indicator_weights: np.ndarray | None = None,
    ) -> Centring:
        norms = np.sqrt(moments.squares) * moments.unit
        root_dof = moments.dof**0.5
        mean = moments.mean
        # Rounding errors fill a random matrix, whose norm exceeds that of one column by this.
        grain = (_FLOAT32_EPSILON if is_float32 else EPSILON) * (
            1 + (len(mean) / moments.rows) ** 0.5
        )
        mean_norms = np.abs(mean) * moments.weight**0.5
        if scale or indicator_weights is not None:
            # Scaling would blow a column that differs only in its last bit up to full size.
            norms[norms <= mean_norms * (0.5 * EPSILON)] = 0.0
            divisors = root_dof * column_scale(mean, norms / root_dof, scale, indicator_weights)
            factor = np.divide(1.0, divisors, out=np.zeros(len(norms)), where=norms > 0)
            unit = 1.0
        else:
            largest = norms.max()
            power = 1.0 if 1e-50 < largest < 1e50 else float(np.ldexp(1.0, _exponent(largest)))
            factor = (norms > 0) / power
            unit = power / root_dof
        squares = (norms * factor) ** 2
        mean_squares = (mean_norms * factor) ** 2
        if (mean_squares <= NEAR_ZERO**2 * squares).all():
            origin, offset, multiplied = np.zeros(len(mean)), mean, squares + mean_squares / 16
        else:
            origin, offset, multiplied = mean, moments.offset - (mean - moments.origin), squares
        rounding = grain**2 * (4 * squares + mean_squares / 4)
        rounding += 16 * (16 + len(mean)) * EPSILON**2 * multiplied
        rounding += moments.weight * (100 * EPSILON * moments.offset * factor) ** 2  # in the mean
        return cls(origin, offset, factor, unit, squares, rounding, norms / root_dof)

    @property
    def rescales(self) -> bool:
        return bool(((self.factor != 1) & (self.factor != 0)).any())

    def is_graded(self, rank: int) -> bool:
        """Whether fewer than `rank` columns hold all but a millionth of the sum of squares."""
        return bool(np.sort(self.squares)[::-1][rank - 1 :].sum() < 1e-6 * self.squares.sum())

    def rounding_along(self, axes: np.ndarray) -> np.ndarray:
        """The sum of squares that rounding alone could give each axis (one per row)."""
        return np.einsum("ij,ij,j->i", axes, axes, self.rounding)


def column_scale(
    mean: np.ndarray, deviations: np.ndarray, scale: bool, indicator_weights: np.ndarray | None
) -> np.ndarray:
    """What each centred column is divided by; 1 for a constant one.

    A column with an indicator weight w > 0 marks one level of a categorical variable. As in the
    factor analysis of mixed data, a level with a share p of the rows gets the variance w²(1 - p).
    """
    divisors = np.where(deviations > 0, deviations, 1.0) if scale else np.ones(len(mean))
    if indicator_weights is not None:
        levels = (indicator_weights > 0) & (deviations > 0)
        spreads = indicator_weights[levels] * np.sqrt(1 - mean[levels])
        divisors[levels] = deviations[levels] / spreads
    return divisors


def _exponent(value: float) -> int:
    return int(np.clip(np.frexp(value)[1], -1000, 1000))
