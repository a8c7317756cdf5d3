"""How variables and rows relate to the components, in FactoMineR's terms."""

from __future__ import annotations

import numpy as np

from eigenlens.core.model import Model


def feature_names(model: Model) -> tuple[str, ...]:
    return model.feature_names or tuple(f"x{j}" for j in range(1, model.n_features + 1))


def loadings(model: Model) -> np.ndarray:
    """(p, k) unit-length axes."""
    return model.components.T.astype(np.float64)


def variable_coordinates(model: Model) -> np.ndarray:
    """(p, k) loadings times each component's standard deviation."""
    return loadings(model) * model.deviations


def variable_correlations(model: Model) -> np.ndarray:
    """(p, k) correlations of the columns with the scores; NaN for a constant column."""
    spread = model.column_deviations / model.scale
    spread = np.where(spread > 0, spread, np.nan)
    return np.clip(variable_coordinates(model) / spread[:, None], -1.0, 1.0)


def variable_contributions(model: Model) -> np.ndarray:
    """(p, k) percentages; each component's sum to 100."""
    return 100 * loadings(model) ** 2


def standard_scores(model: Model, scores: np.ndarray) -> np.ndarray:
    """Scores in standard deviations; 0 on a null component."""
    return scores / np.where(model.deviations > 0, model.deviations, np.inf)


def row_contributions(model: Model, scores: np.ndarray) -> np.ndarray:
    """(n, k) percentages; each component's sum to 100 over the rows fitted."""
    return 100 * standard_scores(model, scores) ** 2 / model.dof


def row_cos2(scores: np.ndarray, squared_distances: np.ndarray) -> np.ndarray:
    """(n, k) shares of each row's squared distance from the mean; NaN for a row at the mean."""
    distances = np.sqrt(np.where(squared_distances > 0, squared_distances, np.nan))
    return np.minimum((scores / distances[:, None]) ** 2, 1.0)


def restoration_errors(model: Model) -> np.ndarray:
    """Root mean squared error of a fitted cell, in the data's units, from 1, 2, ... components."""
    unit = model.column_deviations.max() or 1.0
    total = np.sum((model.column_deviations / unit) ** 2)
    weights = (model.scale / model.scale.max()) ** 2
    lengths = np.sqrt(np.einsum("ij,ij,j->i", model.components, model.components, weights))
    restored = (model.deviations * lengths * (model.scale.max() / unit)) ** 2
    left = np.maximum(total - np.cumsum(restored), 0.0)
    if model.residual_deviation == 0:
        # Summed from the far end, the error reaches exactly 0.
        left = np.append(np.cumsum(restored[::-1])[::-1][1:], 0.0)
    return unit * np.sqrt(left * model.dof / model.n_samples / model.n_features)
