"""The Savitzky-Golay derivative along each row, which takes baselines out of spectra."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import polynomial

from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.steps.base import Step, as_floats

WINDOW = 11  # columns
_HIGHEST_ORDER = 4


@dataclass(frozen=True)
class Derivative(Step):
    name = "derivative"
    description = f"Savitzky-Golay, over {WINDOW} columns"
    mixes_columns = True
    lost = "each row's baseline"

    order: int = 1

    @classmethod
    def of(cls, argument: int | None) -> Derivative:
        if argument not in (None, *range(1, _HIGHEST_ORDER + 1)):
            raise InputError(f"The step derivative takes an order from 1 to {_HIGHEST_ORDER}.")
        return cls(argument or 1)

    def apply(self, table: Table) -> Table:
        self.refuse_sparse(table)
        values, half = as_floats(table.values), WINDOW // 2
        if values.shape[1] < WINDOW:
            raise InputError(
                f"The step derivative needs at least {WINDOW} columns, and {table.origin} has "
                f"{values.shape[1]}. Leave the step out."
            )
        weights = self._weights().astype(values.dtype)
        windows = np.lib.stride_tricks.sliding_window_view(values, WINDOW, axis=1)
        start, end = windows[:, 0] @ weights[:half].T, windows[:, -1] @ weights[half + 1 :].T
        middle = np.einsum("ijk,k->ij", windows, weights[half])
        return replace(table, values=np.hstack([start, middle, end]))

    def _weights(self) -> np.ndarray:
        """Row i gives the derivative, at place i, of the polynomial fitted to a window."""
        places, degree = np.arange(WINDOW) - WINDOW // 2, max(2, self.order)
        coefficients = np.linalg.pinv(polynomial.polyvander(places, degree))
        return polynomial.polyval(places, polynomial.polyder(coefficients, self.order)).T

    def __str__(self) -> str:
        return f"derivative:{self.order}"
