"""The fitted PCA: a plain value that every front end, file and figure shares."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from eigenlens.core.centring import column_scale
from eigenlens.core.names import component_names
from eigenlens.errors import InputError

Missing = Literal["error", "impute"]


@dataclass(frozen=True, eq=False)
class Model:
    """Scores are `((x - mean) / scale) @ components.T`, divided by `deviations` if whitened.

    Spreads are held as standard deviations, because variances overflow for huge units.
    `components` is float32 for float32 input; every other array is float64.
    """

    mean: np.ndarray  # (p,)
    column_deviations: np.ndarray  # (p,) in the data's units; 0 for a constant column
    components: np.ndarray  # (k, p) orthonormal rows
    deviations: np.ndarray  # (k,) of the scores, descending; 0 for a null component
    residual_deviation: float  # root of the summed variance of the components left out
    n_samples: int  # rows fitted; the total weight where weights are counts
    dof: float  # the divisor of variances: n - 1
    solver: str
    scaled: bool = False
    whiten: bool = False
    missing: Missing = "error"
    feature_names: tuple[str, ...] | None = None
    gap_axes: np.ndarray | None = None  # (r, p) shrunken axes that filled the training data's gaps
    indicator_weights: np.ndarray | None = None  # (p,) as `column_scale` takes them
    gap_scale: np.ndarray | None = None  # (p,) the divisors that `gap_axes` were learnt with
    centered: bool = True  # if not, `mean` is 0 and every spread is measured about 0

    @property
    def n_components(self) -> int:
        return len(self.components)

    @property
    def n_features(self) -> int:
        return len(self.mean)

    @property
    def scale(self) -> np.ndarray:
        """What each centred column is divided by."""
        return column_scale(self.mean, self.column_deviations, self.scaled, self.indicator_weights)

    @property
    def rescales(self) -> bool:
        """Whether `scale` can differ from 1."""
        return self.scaled or self.indicator_weights is not None

    @property
    def total_deviation(self) -> float:
        """Root of the total variance of the centred and scaled columns."""
        return float(np.hypot.reduce(self.deviations, initial=self.residual_deviation))

    @property
    def variances(self) -> np.ndarray:
        with np.errstate(over="ignore", under="ignore"):
            return self.deviations**2

    @property
    def variance_ratios(self) -> np.ndarray:
        return (self.deviations / (self.total_deviation or 1.0)) ** 2

    @property
    def cumulative_ratios(self) -> np.ndarray:
        return np.minimum(np.cumsum(self.variance_ratios), 1.0)

    @property
    def noise_deviation(self) -> float:
        """Root of the mean variance of the components left out, as in probabilistic PCA."""
        left_out = min(self.n_samples, self.n_features) - self.n_components
        return self.residual_deviation / left_out**0.5 if left_out > 0 else 0.0

    @property
    def component_names(self) -> tuple[str, ...]:
        return component_names(self.n_components)

    def truncated(self, k: int) -> Model:
        """The model of the first k components, with no new pass over the data."""
        if not 0 <= k <= self.n_components:
            raise InputError(
                f"Cannot keep {k} components: the model has {self.n_components}. "
                f"Choose {self.n_components} or fewer, or fit again."
            )
        residual = np.hypot.reduce(self.deviations[k:], initial=self.residual_deviation)
        return replace(
            self,
            components=self.components[:k].copy(),
            deviations=self.deviations[:k].copy(),
            residual_deviation=float(residual),
        )
