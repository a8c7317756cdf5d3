"""How far a square matrix from float32 products may be off, and what that does to its eigenpairs.

Write the rough matrix as C + E. Rounding makes the entries of E independent, with a size of
sqrt(e[i] e[j]), where e is measured on the diagonal (`entry_errors`). For unit axes u and v,
u'Ev then has the size sqrt(e(u) e(v)), with e(u) = sum(e[i] u[i]²). Perturbation theory for
symmetric matrices (Golub and Van Loan, Matrix Computations, section 8.1) gives the rest:

- an eigenvalue moves by u'Eu, plus the sum of (u'Ev)² / gap over the other axes v;
- an axis turns toward each v by u'Ev / gap, and these turns add in squares.

The bounds are statistical: about eight standard deviations of a rounding error.
"""

from __future__ import annotations

import numpy as np

from eigenlens.core.moments import diagonal
from eigenlens.kernels.threads import serial_blas
from eigenlens.solvers.krylov import RESOLVED, Pairs
from eigenlens.solvers.problem import ColumnSide, Side
from eigenlens.solvers.square import Square

_ASSUMED_ERROR = 1e-6
# An axis this far from both neighbours, as a share of its variance, must be right.
_SEPARATED = 5e-3


def entry_errors(square: Square, side: Side) -> np.ndarray:
    """A bound per coordinate. The diagonal rounds worst, so where its truth is known, it tells."""
    rough = diagonal(square.matrix)
    if not isinstance(side, ColumnSide):
        return _ASSUMED_ERROR * rough
    exact = side.centring.squares[side.live]
    misses = np.abs(rough - exact)
    usual = np.sqrt(np.mean((misses / np.maximum(exact, 1e-300)) ** 2))
    return 8 * np.maximum(misses, max(usual, 1e-8) * exact)


def suits_float32(square: Square, side: Side, pairs: Pairs, k: int, entries: np.ndarray) -> bool:
    """Whether the first k rough pairs already meet the contract for float32 data."""
    values, axes = pairs[0], pairs[1][:, :k]
    if not isinstance(side, ColumnSide) or values[k - 1] <= RESOLVED * values[0]:
        return False
    errors = np.einsum("i,ij,ij->j", entries, axes, axes)
    excess = _excess(square, side, values, errors)
    if 1 <= excess < 20:  # data of few values rounds far worse on the diagonal than off it
        excess = _excess(square, side, values, _probed(square, side, axes, errors))
    return excess < 1


def _probed(square: Square, side: Side, axes: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The axes' bounds, scaled to what one thin float64 pass finds for the last of them."""
    last = slice(-8, None)
    missed = side.apply(axes[:, last]) - square.apply(axes[:, last])
    with serial_blas():
        shares = np.abs(axes.T @ missed) / np.outer(np.sqrt(errors), np.sqrt(errors[last]))
    return errors * (2.5 if shares.size > 50 else 6.0) * shares.max()


@np.errstate(all="ignore")
def _excess(square: Square, side: Side, values: np.ndarray, errors: np.ndarray) -> float:
    """The worst error over what it may be, if `errors` couple each kept axis to any other."""
    k, kept, total = len(errors), values[: len(errors)], side.centring.squares.sum()
    has_rest = k < len(values)
    gaps = np.abs(kept[:, None] - values)
    np.fill_diagonal(gaps, np.inf)
    # At worst, the pairs not found crowd just below the last one. So many errors average out.
    crowd = np.clip((total - values.sum()) / values[-1], 0, square.size) if has_rest else 0.0
    pull = errors * crowd**0.5 / 4
    turns = np.minimum(pull / gaps[:, -1], 1.0)

    toward_found = ((errors[:, None] / gaps) ** 2).sum(axis=1)
    angles = np.sqrt(toward_found + turns**2 + square.size * (errors / kept / 4) ** 2)
    shifts = errors + pull * turns
    is_separated = gaps.min(axis=1) + 2 * errors > _SEPARATED * kept
    worst = [
        (shifts / kept / np.where(kept > 1e-4 * kept[0], 1e-4, 1e-2)).max(),
        angles[is_separated].max(initial=0) / 1e-3,
    ]
    if has_rest:
        rest_error = abs(total - diagonal(square.matrix).sum()) + errors.max()
        worst.append(rest_error / (1e-3 * abs(total - kept.sum())))
    return float(np.max(worst)) if kept[-1] > 0 else np.inf
