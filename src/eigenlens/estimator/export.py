"""A fit as scikit-learn's own classes, for tools that know only those, such as ONNX converters."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from eigenlens.core.model import Model

Estimator = TypeVar("Estimator", bound=BaseEstimator)


def to_sklearn(model: Model) -> PCA | Pipeline:
    """A `PCA`, after a `StandardScaler` if the model scales its columns."""
    dtype = model.components.dtype
    # Whitening a null component would divide by 0 there. Without an axis it scores 0, as here.
    muted = (model.deviations == 0) & model.whiten
    pca = with_attributes(
        PCA(model.n_components, whiten=model.whiten),
        model,
        components_=np.where(muted[:, None], 0, model.components),
        mean_=(0 * model.mean if model.rescales else model.mean).astype(dtype),
        explained_variance_=np.where(muted, 1, model.variances).astype(dtype),
        explained_variance_ratio_=model.variance_ratios.astype(dtype),
        singular_values_=(model.deviations * model.dof**0.5).astype(dtype),
        noise_variance_=model.noise_deviation**2,
        n_components_=model.n_components,
        n_samples_=model.n_samples,
    )
    if not model.rescales:
        return pca
    vars(pca).pop("feature_names_in_", None)  # the scaler hands it a plain array
    scaler = with_attributes(
        StandardScaler(),
        model,
        mean_=model.mean.copy(),
        scale_=model.scale,
        var_=model.scale**2,
        n_samples_seen_=model.n_samples,
    )
    return make_pipeline(scaler, pca)


def with_attributes(estimator: Estimator, model: Model, **fitted: np.ndarray | float) -> Estimator:
    """`estimator` as if it had been fitted on the model's columns."""
    vars(estimator).update(fitted, n_features_in_=model.n_features)
    if model.feature_names is not None:
        estimator.feature_names_in_ = np.array(model.feature_names, dtype=object)
    return estimator
