"""The eigenpairs of a scatter or Gram matrix, made as accurate as an SVD's.

Forming the matrix squares the condition number. Where the components asked for reach down into
its rounding error, that doubtful tail alone is measured again from the data.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of, to_host
from eigenlens.core.centring import EPSILON
from eigenlens.core.moments import diagonal
from eigenlens.core.spectrum import Spectrum
from eigenlens.kernels.products import choose_product
from eigenlens.kernels.threads import parallel_map, shares
from eigenlens.solvers.costs import prefers_lanczos
from eigenlens.solvers.krylov import (
    RESOLVED,
    Apply,
    Pairs,
    all_eigenpairs,
    block_size,
    count_firm,
    lanczos,
)
from eigenlens.solvers.problem import Problem, Side

_NOISE = 64 * EPSILON  # of a matrix entry, relative to its row's and column's lengths
_MOST_CLEARINGS = 10  # each gains 16 digits


class Square:
    """A symmetric matrix, on any device, that remembers its decomposition once made in full."""

    def __init__(self, matrix: Matrix, problem: Problem) -> None:
        self.matrix, self.size, self.problem = matrix, matrix.shape[0], problem
        self.on_host = isinstance(matrix, np.ndarray)
        self._in_full = (problem.open_ended and self.size <= 2500) or not (
            self.on_host or self.size > 6000
        )
        self._all: tuple[np.ndarray, Matrix] | None = None

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        if not self.on_host:
            return to_host(self.matrix @ to_device_of(self.matrix, vectors))
        count, dtype = vectors.shape[1], self.matrix.dtype
        width = count + -count % 8  # whole registers cost no more, and need fewer kernels
        given, vectors = vectors, np.zeros((self.size, width), dtype)
        vectors[:, :count] = given
        image, zeros = np.empty((self.size, width), dtype), np.zeros(width, dtype)
        add_product = choose_product(16 * self.size**2, width, dtype)  # applied many times
        parallel_map(
            lambda rows: add_product(self.matrix[rows], vectors, zeros, image[rows]),
            shares(self.size, 3_000_000 // (self.size * width) + 1),
        )
        return image[:, :count].astype(np.float64, copy=False)

    @cached_property
    def is_flat(self) -> bool:
        """Whether the eigenvalues' root mean square is within a few times their mean."""
        mean = float(diagonal(self.matrix).mean())
        if not (self.on_host and 1e-15 < mean < 1e15):
            return False
        return bool(np.einsum("ij,ij", self.matrix, self.matrix) < 9 * self.size * mean**2)

    def leading(self, k: int, angle: float = 1e-10) -> Pairs:
        may_iterate = self._all is None and not self._in_full and prefers_lanczos(self.size, k)
        if may_iterate and (prefers_lanczos(self.size, k, flat=True) or not self.is_flat):
            pairs = lanczos(
                self.apply,
                self.size,
                k,
                angle=angle,
                block=block_size(k) if self.size > 1400 else 8,
                cost=self.size**2 * (self.matrix.itemsize / 4 if self.on_host else 2),
                seed=self.problem.seed,
                budget=self.size,
            )
            if pairs is not None:
                return pairs
        if self._all is None:
            self._all = all_eigenpairs(self.matrix) if self.on_host else self._on_device()
        return self._all[0][:k], to_host(self._all[1][:, :k])

    def _on_device(self) -> tuple[np.ndarray, Matrix]:
        xp = namespace(self.matrix)
        values, vectors = xp.linalg.eigh(self.matrix)
        return to_host(values)[::-1], xp.flip(vectors, axis=1)


def solve_square(square: Square, side: Side, k: int) -> Spectrum | None:
    """None where Lanczos must find the components, or finds them more cheaply."""
    values, vectors = square.leading(k)
    if values[-1] > RESOLVED * values[0]:
        return side.spectrum(values, vectors, complete=False)
    if side.blurs(values, k):
        return None
    firm = count_firm(values)
    rereadable = side.source.rereadable
    if rereadable and values[firm] < 1e-12 * values[0]:
        head = values[:firm], vectors[:, :firm]
        if _rest_is_null(side, *head):
            return side.spectrum(*head, complete=True)

    cells = side.problem.moments.rows * side.source.n_features
    if rereadable and square.size > 1000 and 10 * square.size**3 > 5 * cells * (14 * k + 300):
        return None

    # Columns on different scales need no second pass: the matrix holds their small components.
    values, vectors = (np.array(part) for part in square.leading(square.size))
    squares = diagonal(square.matrix)
    _sharpen(square.apply, values, vectors, firm, _NOISE * squares)
    exposure = squares @ vectors**2
    if rereadable:
        doubt = np.maximum.accumulate(exposure[::-1])[::-1]
        doubtful = np.flatnonzero(values < 10 * RESOLVED * doubt)
        if len(doubtful) and doubtful[0] < k:
            _sharpen(side.apply, values, vectors, doubtful[0], side.rounding())
        floor = side.rounding() @ vectors**2
    else:
        floor = 1000 * _NOISE * exposure
    real = np.flatnonzero(values > floor)
    real = real[np.argsort(-values[real], kind="stable")]
    if side.blurs(values[real], k):
        return None
    return side.spectrum(values[real[:k]], vectors[:, real[:k]], complete=len(real) <= k)


def _rest_is_null(side: Side, values: np.ndarray, head: np.ndarray) -> bool:
    """Whether random directions across the head hold nothing but rounding: one thin pass."""
    rounding = side.rounding()
    if EPSILON**2 * rounding.max() > rounding.min():  # the head's own error would hide the rest
        return False
    probes = np.random.default_rng(0).standard_normal((side.size, 4))
    probes *= np.sqrt(rounding.min() / rounding)[:, None]
    for _ in range(2):
        probes -= head @ (head.T @ probes)
    energy = _tail_matrix(side.apply(probes), values, head, probes)[0].trace()
    return bool(energy <= (rounding @ probes**2).sum() / 8)


def _tail_matrix(
    image: np.ndarray, values: np.ndarray, head: np.ndarray, tail: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The operator on `tail`, less what leaks in from `head`; and that leak, per head vector."""
    coupling = head.T @ image
    leak = coupling / values[:, None]
    # Only a small leak is an error in the vectors. A large one is noise divided by noise.
    leak[np.abs(leak) > 1e-6] = 0.0
    return tail.T @ image - coupling.T @ leak, leak


def _sharpen(
    apply: Apply, values: np.ndarray, vectors: np.ndarray, firm: int, rounding: np.ndarray
) -> None:
    """Decompose the pairs past `firm` again, in place, each round seven digits further down.

    In the basis (head, tail) the operator is [[D, B], [B', T]], with D diagonal and B the error of
    the last decomposition. For eigenvalues far below D, block elimination leaves the Schur
    complement T - B' inv(D) B, with the vectors tail - head inv(D) B. That small matrix is formed
    from new products, so its rounding is relative to its own largest eigenvalue, not to D.
    """
    while firm < len(values):
        head, tail = vectors[:, :firm], vectors[:, firm:].copy()
        for _ in range(_MOST_CLEARINGS):
            matrix, leak = _tail_matrix(apply(tail), values[:firm], head, tail)
            tail, head[:] = tail - head @ leak, head + tail @ leak.T
            # Beside a huge column the leak outweighs the tail itself, and the difference cancels.
            if (values[:firm] @ leak**2).sum() <= 1e6 * np.abs(matrix.diagonal()).sum():
                break
        found, rotation = all_eigenpairs((matrix + matrix.T) / 2)
        order = np.argsort(-np.abs(found), kind="stable")
        found = np.abs(found[order])
        values[firm:], vectors[:, firm:] = found, tail @ rotation[:, order]
        unresolved = count_firm(found)
        floors = rounding @ vectors[:, firm + unresolved :] ** 2
        if not found[0] or (found[unresolved:] + 4 * EPSILON * found[0] <= floors).all():
            return
        firm += unresolved
