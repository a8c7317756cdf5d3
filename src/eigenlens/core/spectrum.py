"""Order, sign and null components, settled here for every solver."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.kernels.threads import blas_for, parallel_map, spans

_SIGN_TIE = 1e-9
_FLOAT32_SIGN_TIE = 1e-5
_CELLS_AT_A_TIME = 500_000


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The leading components of the working matrix that are not null, largest first."""

    squares: np.ndarray  # (m,) squared singular values
    axes: np.ndarray  # (m, p)
    total: float
    complete: bool  # whether every other component is null
    unseen: float = 0.0  # the sum of squares of the other components

    @classmethod
    def settle(
        cls, squares: np.ndarray, axes: np.ndarray, centring: Centring, complete: bool
    ) -> Spectrum:
        """Sort a solver's components and drop those below the data's own rounding."""
        if len(squares) and (
            squares.min() <= centring.rounding.max() or (squares[1:] > squares[:-1]).any()
        ):
            order = np.argsort(-squares, kind="stable")
            order = order[(squares > centring.rounding_along(axes))[order]]
            # A null axis on large columns may outweigh unseen real ones on small columns.
            finest = centring.rounding[centring.factor > 0].min()
            complete |= len(order) < len(squares) and bool(squares.min() <= 1e4 * finest)
            squares, axes = squares[order], axes[order]
        if complete:
            return cls(squares, axes, float(squares.sum()), complete)
        total = float(centring.squares.sum())
        unseen = total - squares.sum()
        if unseen < 1e-12 * total and centring.is_graded(len(squares) + 1):
            # Column by column, since the rounding of a huge one would drown all the others.
            left = centring.squares - np.einsum("i,ij,ij->j", squares, axes, axes)
            unseen = left[np.abs(left) > 1e-8 * centring.squares].sum()
        return cls(squares, axes, total, complete, max(float(unseen), 0.0))

    def residual(self, k: int) -> float:
        """The sum of squares past the first k components."""
        return float(self.squares[k:].sum() + self.unseen)

    def leading(self, k: int, live: np.ndarray, is_float32: bool) -> tuple[np.ndarray, np.ndarray]:
        """k sums of squares and signed orthonormal axes, made up with null ones where needed."""
        squares, axes = self.squares[:k], self.axes[:k]
        signed = np.empty((k, len(live)), np.float32 if is_float32 else np.float64)
        tie = _FLOAT32_SIGN_TIE if is_float32 else _SIGN_TIE

        def sign(rows: slice) -> None:
            np.multiply(axes[rows], _signs(axes[rows], tie)[:, None], out=signed[rows])

        parallel_map(sign, spans(len(axes), _CELLS_AT_A_TIME // len(live) + 1))
        if len(axes) < k:
            with blas_for(8 * (k - len(axes)) * k * len(live)):
                null = _null_axes(axes, k - len(axes), live)
            signed[len(axes) :] = null * _signs(null, tie)[:, None]
            squares = np.concatenate([squares, np.zeros(len(null))])
        if not live.all():
            signed[:, ~live] += 0.0  # no negative zeros
        return squares, signed


def _signs(axes: np.ndarray, tie: float) -> np.ndarray:
    """Make each largest entry positive; among entries that tie for largest, the first."""
    high, low = axes.max(axis=1), -axes.min(axis=1)
    signs = np.where(high >= low, 1.0, -1.0)
    for row in (np.abs(high - low) <= tie * high).nonzero()[0]:
        sizes = np.abs(axes[row])
        signs[row] = np.sign(axes[row, np.argmax(sizes >= (1 - tie) * sizes.max())])
    return signs


def _null_axes(axes: np.ndarray, count: int, live: np.ndarray) -> np.ndarray:
    """Axes across the rest of space that depend on the span of `axes` alone, not on the solver."""
    mixed = min(count, int(live.sum()) - len(axes))
    null = np.zeros((count, len(live)))
    null[:mixed, live] = np.random.default_rng(0).standard_normal((mixed, int(live.sum())))
    for _ in range(2 if mixed else 0):
        rest = null[:mixed] - (null[:mixed] @ axes.T) @ axes
        across, triangle = np.linalg.qr(rest[:, live].T)
        null[:mixed, live] = across.T
        if np.abs(triangle.diagonal()).min() > 0.5 * live.sum() ** 0.5:  # little has cancelled
            break
    null[np.arange(mixed, count), np.flatnonzero(~live)[: count - mixed]] = 1.0
    return null
