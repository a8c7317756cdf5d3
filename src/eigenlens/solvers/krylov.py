"""The leading eigenpairs of a symmetric operator, by block Lanczos with thick restarts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from eigenlens.core.centring import EPSILON
from eigenlens.kernels.cpu import register_bytes
from eigenlens.kernels.threads import (
    blas_for,
    check_stopped,
    interruptible,
    parallel_map,
    serial_blas,
    shares,
)
from eigenlens.solvers.witness import Witness

Apply = Callable[[np.ndarray], np.ndarray]
Pairs = tuple[np.ndarray, np.ndarray]  # descending values, and vectors as columns

# Squaring leaves an error of EPSILON times the first eigenvalue. Above this share of it, a
# component's variance and axis are still well inside the accuracy contract.
RESOLVED = 1e-7


def all_eigenpairs(matrix: np.ndarray) -> Pairs:
    if len(matrix) > 1000:
        values, vectors = interruptible(lambda: np.linalg.eigh(matrix))
    else:
        with blas_for(9 * len(matrix) ** 3):
            values, vectors = np.linalg.eigh(matrix)
    return values[::-1].copy(), vectors[:, ::-1].copy()


def block_size(k: int) -> int:
    """Vectors per product: the fewest that keep up with memory, since each step then gains most."""
    return register_bytes() // (8 if k <= 3 else 4)


def basis_size(k: int, block: int) -> int:
    return max(3 * k, k + 4 * block) + 6 * block


def lanczos(
    apply: Apply,
    size: int,
    k: int,
    *,
    angle: float,
    block: int,
    cost: float,
    seed: int,
    budget: float = np.inf,
    deflated: float = 0.0,
) -> Pairs | None:
    """The first k pairs, each within `angle` radians by its residual.

    Each product is with `block` vectors, one of them the `Witness`. `cost` is the flops for one
    vector. The result is None if more than `budget` vectors would have to be applied. `deflated`
    is the sum of squares whose rounding is left in an operator that has had axes projected out.
    Pairs past `count_firm` are not converged.
    """
    random = np.random.default_rng(seed)
    while True:
        if size <= basis_size(k, block) + block:
            values, vectors = all_eigenpairs(apply(np.eye(size)))
            return values[:k], vectors[:, :k]
        excess = partial(_excess, k, angle, deflated)
        witness = Witness(size)
        with serial_blas():  # its idle threads would spin against ours
            pairs = _iterate(apply, witness, random, k, excess, block - 1, cost, budget)
            if pairs is None:
                return None
            firm = count_firm(pairs[0], deflated)
            values, vectors = pairs[0][:firm], pairs[1][:, :firm]
            rounding = 1e-6 * _error_scale(values, deflated)  # enough for a float32 matrix
            missed = witness.largest_across(values, vectors) > 1.001 * values[-1] + rounding
        # A block finds no more copies of a repeated eigenvalue than it has vectors.
        copies = _most_copies(pairs[0])
        if not missed and copies < block - 1:
            return pairs
        block = 2 * max(block, copies)


def _most_copies(values: np.ndarray) -> int:
    """The longest run of equal values that is followed by a smaller one."""
    drops = (values[:-1] - values[1:] > 1e-6 * values[:-1]) & (values[:-1] > RESOLVED * values[0])
    return int(np.diff(np.flatnonzero(drops), prepend=-1).max(initial=0))


def _iterate(
    apply: Apply,
    witness: Witness,
    random: np.random.Generator,
    k: int,
    excess: Callable[[np.ndarray, np.ndarray], float],
    block: int,
    cost: float,
    budget: float,
) -> Pairs | None:
    size, capacity = len(witness.vector), basis_size(k, block + 1)
    basis = np.empty((capacity, size))  # orthonormal rows
    projected = np.zeros((capacity, capacity))
    fresh = _orthonormal(random.standard_normal((block, size)), basis[:0], random)
    used = coupled = applied = 0
    unchecked_work, digits_to_go = 0.0, 1.0
    while applied < budget:
        check_stopped()
        newest = slice(used, used + block)
        basis[newest] = fresh
        used, applied = used + block, applied + block
        image = apply(np.vstack([fresh, witness.vector]).T).T
        witness.advance(image[-1])
        image = image[:-1]
        overlaps = image @ basis[coupled:used].T
        projected[newest, coupled:used] = overlaps
        rest = image - overlaps @ basis[coupled:used]
        fresh, coupled = _orthonormal(rest, basis[:used], random), newest.start

        is_full = used + block > capacity
        unchecked_work += block * (cost + 4 * used * size)
        # A check costs about 20 * used**3, and is made less often while the end is far off.
        if not is_full and (used < k + block or unchecked_work < 30 * used**3 * (1 + digits_to_go)):
            continue
        unchecked_work = 0.0
        values, rotation = all_eigenpairs(projected[:used, :used])
        residuals = np.linalg.norm((fresh @ rest.T) @ rotation[newest], axis=0)
        digits_to_go = np.log10(np.clip(excess(values, residuals), 1, 1e8))
        if not digits_to_go:
            return values[:k], _combine(rotation[:, :k].T, basis[:used]).T
        if is_full:
            kept = k + (used - k) // 3
            basis[:kept] = _combine(rotation[:, :kept].T, basis[:used])
            projected[:] = 0.0
            projected[range(kept), range(kept)] = values[:kept]
            used, coupled = kept, 0
    return None


def count_firm(values: np.ndarray, deflated: float = 0.0) -> int:
    """How many of these descending eigenvalues stand clear of the operator's rounding error."""
    reach = min(RESOLVED * _error_scale(values, deflated), 0.1 * values[0])
    return max(1, int(np.count_nonzero(values > reach)))


def _error_scale(values: np.ndarray, deflated: float) -> float:
    return float(abs(values[0]) ** 0.5 * max(abs(values[0]), deflated) ** 0.5)


def _excess(
    k: int, angle: float, deflated: float, values: np.ndarray, residuals: np.ndarray
) -> float:
    """The worst residual, over what it may be."""
    floor = max(4 * EPSILON * _error_scale(values, deflated), 1e-300)
    if (firm := count_firm(values, deflated)) < k:  # the rest will be sought across these
        return float(residuals[:firm].max() / floor)
    # A vector errs toward the eigenvectors not yet found, so its gap is the distance to those.
    unfound = k + np.argmax(residuals[k:] > 1e-4 * values[k:])
    gaps = np.maximum(values[:k] - values[unfound] - residuals[unfound], 1e-2 * values[:k])
    return float((residuals[:k] / np.maximum(angle * gaps, floor)).max())


def _orthonormal(rows: np.ndarray, basis: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Orthonormal rows across `basis` that span `rows`, topped up at random if those collapse."""
    for attempt in range(8):
        lengths, directions = np.linalg.eigh(rows @ rows.T)
        if lengths[0] > 1e-8 * lengths[-1] > 1e-250:
            rows = (directions / np.sqrt(lengths)).T @ rows
        else:
            columns, triangle = np.linalg.qr(rows.T)
            rows = np.ascontiguousarray(columns.T)
            if attempt:
                lost = np.abs(triangle.diagonal()) < 1e-10
                rows[lost] = random.standard_normal((lost.sum(), rows.shape[1]))
        rows = _without(rows, basis)
        lengths, directions = np.linalg.eigh(rows @ rows.T)
        if lengths[0] > 0.25 * max(lengths[-1], 1.0):
            return (directions / np.sqrt(lengths)).T @ rows
    raise ArithmeticError("The Lanczos basis could not be extended.")


def _cuts(basis: np.ndarray) -> list[slice]:
    return shares(basis.shape[1], 400_000 // max(len(basis), 1) + 1)


def _without(rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
    overlaps = sum(parallel_map(lambda cut: basis[:, cut] @ rows[:, cut].T, _cuts(basis)))
    return rows - _combine(np.transpose(overlaps), basis)


def _combine(weights: np.ndarray, basis: np.ndarray) -> np.ndarray:
    result = np.empty((len(weights), basis.shape[1]))
    parallel_map(lambda cut: np.matmul(weights, basis[:, cut], out=result[:, cut]), _cuts(basis))
    return result
