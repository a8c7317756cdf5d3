"""RBF kernel values and their weighted sums, in one sweep through the registers.

Rows are scaled so that the kernel is 2 ** (x . y - h(x) - h(y)), with h half the squared length,
which each row carries as its last entry.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from eigenlens.kernels.compiler import kernel
from eigenlens.kernels.simd import larger, load, narrow, power_of_two, smaller, splat, store, widen

PANEL = 16  # rows whose entries are stored side by side
BATCH = 6  # support vectors per tile: with a panel, twelve of AVX2's sixteen registers
_PANELS_IN_CACHE = 24


@cache
def rbf_kernel(dtype: Any) -> Any:
    """`add_sums(panels, vectors, weights, sums, values)` for float32 or float64 arithmetic.

    It adds `weights @ K` to `sums`, and writes K to `values` as float32 unless that is empty.
    `vectors` has a multiple of BATCH rows; `panels` is (panels, width, PANEL).
    """
    real = np.dtype(dtype).type
    single = real is np.float32
    lanes = PANEL if single else PANEL // 2
    # Adding this rounds to a whole number and leaves its biased exponent in the lowest bits.
    rounder = real(1.5 * 2**23 + 127 if single else 1.5 * 2**52 + 1023)
    series = np.polynomial.Chebyshev.interpolate(np.exp2, 5 if single else 9, domain=(-0.5, 0.5))
    terms = tuple(map(real, series.convert(kind=np.polynomial.Polynomial).coef[::-1]))

    def add_sums(panels: Any, vectors: Any, weights: Any, sums: Any, values: Any) -> None:
        width = panels.shape[1]
        last, stride = width - 1, len(panels) * PANEL
        exponents = np.empty(BATCH * lanes, real)
        for first in range(0, stride, _PANELS_IN_CACHE * PANEL):
            for s in range(0, len(vectors), BATCH):
                batch = vectors[s : s + BATCH]
                for row in range(first, min(first + _PANELS_IN_CACHE * PANEL, stride), lanes):
                    at = row // PANEL * width * PANEL + row % PANEL
                    a = b = c = d = e = f = splat(real(0), lanes) - load(
                        panels, at + last * PANEL, lanes
                    )
                    for k in range(np.uint64(last)):
                        x = load(panels, at + np.int64(k) * PANEL, lanes)
                        a += x * batch[0, k]
                        b += x * batch[1, k]
                        c += x * batch[2, k]
                        d += x * batch[3, k]
                        e += x * batch[4, k]
                        f += x * batch[5, k]
                    store(exponents, 0, a)
                    store(exponents, lanes, b)
                    store(exponents, 2 * lanes, c)
                    store(exponents, 3 * lanes, d)
                    store(exponents, 4 * lanes, e)
                    store(exponents, 5 * lanes, f)
                    total = splat(real(0), lanes)
                    for i in range(BATCH):
                        x = load(exponents, i * lanes, lanes) - batch[i, np.uint64(last)]
                        x = smaller(larger(x, -60), 0)
                        whole = x + rounder
                        x = x - (whole - rounder)
                        value = splat(terms[0], lanes)
                        for term in range(1, len(terms)):
                            value = value * x + terms[term]
                        value = value * power_of_two(whole)
                        total += value * weights[np.uint64(s + i)]
                        if len(values):
                            store(values, (s + i) * stride + row, narrow(value))
                    store(sums, row, load(sums, row, lanes) + widen(total))

    add_sums.__qualname__ = f"add_sums_{real.__name__}"  # a cache file and a symbol of its own
    return kernel(add_sums)
