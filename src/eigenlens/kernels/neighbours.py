"""Exact nearest neighbours in the first 1, 2, ... K dimensions, all in one pass.

Distances to a leaf of training rows grow one dimension at a time in float32, and the leaf is
dropped once no row of it can matter at any k. That is only a filter, widened by its own rounding
error: a row that passes is measured in float64.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.kernels.compiler import kernel
from eigenlens.kernels.simd import bits, load, lowest_bit, smaller, splat

LEAF = 32
GROUP = 16  # queries that visit the leaves together, while each leaf is in cache
_LANES = LEAF // 2  # one AVX-512 register; LLVM splits it where registers are narrower


@kernel
def search(
    leaves: Any,  # (leaves, K, LEAF) float32
    leaf_rows: Any,  # (leaves, LEAF) positions in `train`; -1 for padding
    train: Any,  # (n, K)
    queries: Any,  # (m, K)
    visits: Any,  # (groups, leaves): the order in which each group sees the leaves
    slots: Any,  # (K,): the place of dimension count k + 1 in `nearest`, or -1
    nearest: Any,  # (m, ks, neighbours), filled in
) -> None:
    dims, count = train.shape[1], nearest.shape[2]
    widening = 1 + 3e-4 + 2e-7 * dims
    best = np.empty((GROUP, dims, count))
    bounds = np.empty((GROUP, dims), np.float32)
    slack = np.empty((GROUP, dims))
    rough = np.empty((GROUP, dims), np.float32)
    for group in range(len(visits)):
        first = group * GROUP
        members = min(GROUP, len(queries) - first)
        for q in range(members):
            length = 0.0
            for k in range(dims):
                rough[q, k] = queries[first + q, k]
                length += queries[first + q, k] ** 2
                slack[q, k] = 1e-9 * length + 1e-36
                bounds[q, k] = 1e30 if slots[k] >= 0 else -1.0
                for place in range(count):
                    best[q, k, place] = np.inf if slots[k] >= 0 else -1.0
        for leaf in visits[group]:
            for q in range(members):
                hits = 0
                reach = bounds[q, dims - 1]
                a = b = splat(np.float32(0), _LANES)
                for k in range(np.uint64(dims)):
                    at, x = (leaf * dims + np.int64(k)) * LEAF, rough[np.uint64(q), k]
                    step = load(leaves, at, _LANES) - x
                    a += step * step
                    step = load(leaves, at + _LANES, _LANES) - x
                    b += step * step
                    least, bound = smaller(a, b), bounds[np.uint64(q), k]
                    if not bits(least <= reach):
                        break
                    if bits(least <= bound):
                        hits |= bits(a <= bound) | bits(b <= bound) << _LANES
                while hits:
                    row = leaf_rows[leaf, lowest_bit(hits)]
                    hits &= hits - 1
                    distance, query, u = 0.0, np.uint64(first + q), np.uint64(q)
                    for k in range(np.uint64(dims)):
                        distance += (train[np.uint64(row), k] - queries[query, k]) ** 2
                        if distance > reach:
                            break
                        if distance > bounds[u, k]:
                            continue
                        slot, place = np.uint64(slots[k]), count
                        # Among equal distances the earlier row wins, whatever the visiting order.
                        while place and (
                            distance < best[u, k, place - 1]
                            or (
                                distance == best[u, k, place - 1]
                                and row < nearest[query, slot, place - 1]
                            )
                        ):
                            place -= 1
                            if place + 1 < count:
                                best[u, k, place + 1] = best[u, k, place]
                                nearest[query, slot, place + 1] = nearest[query, slot, place]
                        if place < count:
                            best[u, k, place], nearest[query, slot, place] = distance, row
                            bounds[u, k] = min(best[u, k, count - 1] * widening + slack[u, k], 1e30)
