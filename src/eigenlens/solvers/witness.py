"""An independent search for a component that Lanczos has missed.

Small residuals show that pairs are eigenpairs, not that they are the largest: an axis at right
angles to the whole starting block is never seen. By the Courant-Fischer theorem, one vector across
the first k axes whose Rayleigh quotient exceeds the kth eigenvalue proves such a miss.
"""

from __future__ import annotations

import numpy as np

_MOST_STEPS = 32


class Witness:
    """A Krylov sequence of its own, which rides along as one more vector in each product.

    Its start is unseeded, so no data can be built against it. It never enters a result.
    """

    def __init__(self, size: int) -> None:
        start = np.random.default_rng().standard_normal(size)
        self.vector = start / np.linalg.norm(start)
        self._basis, self._images = np.empty((2, _MOST_STEPS, size))
        self._steps, self._is_over = 0, False

    def advance(self, image: np.ndarray) -> None:
        """Take the operator's product with `vector`, and choose the next vector."""
        if self._is_over:
            return
        self._basis[self._steps], self._images[self._steps] = self.vector, image
        self._steps += 1
        basis, rest = self._basis[: self._steps], image / (np.abs(image).max() or 1.0)
        for _ in range(2):
            rest = rest - (basis @ rest) @ basis
        length = np.linalg.norm(rest)
        self._is_over = self._steps == _MOST_STEPS or not length > 1e-10
        if not self._is_over:
            self.vector = rest / length

    def largest_across(self, values: np.ndarray, axes: np.ndarray) -> float:
        """A lower bound on the largest eigenvalue that is not among these pairs."""
        basis, images = self._basis[: self._steps], self._images[: self._steps]
        along = basis @ axes
        lengths, directions = np.linalg.eigh(np.eye(self._steps) - along @ along.T)
        clear = lengths > 1e-2  # directions mostly inside the axes would magnify rounding
        straighten = directions[:, clear] / np.sqrt(lengths[clear])
        cross = (images @ axes) @ along.T
        projected = basis @ images.T - cross - cross.T + (along * values) @ along.T
        return float(np.linalg.eigvalsh(straighten.T @ projected @ straighten).max(initial=0.0))
