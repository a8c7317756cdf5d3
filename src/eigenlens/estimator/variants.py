"""scikit-learn's `TruncatedSVD` and `IncrementalPCA`, as `PCA` under their parameters."""

from __future__ import annotations

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from eigenlens.core.arrays import Data, Matrix, to_host
from eigenlens.core.moments import Moments
from eigenlens.estimator.parameters import Seed, settings_of
from eigenlens.estimator.pca import PCA
from eigenlens.fitting.accumulator import Accumulator
from eigenlens.sources.base import Source
from eigenlens.sources.inputs import as_weights, is_dask


class TruncatedSVD(PCA):
    """The exact leading singular vectors of data that is not centred.

    Parameters
    ----------
    n_components : int
        How many to keep.
    algorithm, n_iter, n_oversamples, power_iteration_normalizer, random_state, tol
        Accepted as in scikit-learn, with no effect: the result is always converged.
    """

    center = scale = whiten = robust = False
    missing, svd_solver = "error", "auto"
    # Its variances are those of the scores, which batches would not keep.
    partial_fit = available_if(lambda _: False)(PCA.partial_fit)

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
        tol: float = 0.0,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.tol = tol

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Fit on X, with the parameters of `PCA.fit`."""
        self._fit_scores(X, sample_weight)
        return self

    def fit_transform(self, X: Data, y: Data = None, sample_weight: Data = None) -> Matrix:
        """The same as `fit`, then `transform`."""
        return self._fit_scores(X, sample_weight)

    @property
    def explained_variance_(self) -> Matrix:
        """Of each score about its own mean, dividing by n. They need not descend."""
        return self._in_kind(self._state.score_variances[: self.n_components_])

    @property
    def explained_variance_ratio_(self) -> Matrix:
        state = self._state
        return self._in_kind(state.score_variances[: self.n_components_] / state.total_variance)

    @property
    def cumulative_variance_ratio_(self) -> Matrix:
        return self._in_kind(np.cumsum(to_host(self.explained_variance_ratio_)))

    def to_sklearn(self) -> BaseEstimator:
        """The same fit as scikit-learn's own class."""
        from sklearn import decomposition

        from eigenlens.estimator.export import with_attributes

        names = "components_ explained_variance_ explained_variance_ratio_ singular_values_"
        return with_attributes(
            decomposition.TruncatedSVD(self.n_components_),
            self.model_,
            **{name: to_host(getattr(self, name)).copy() for name in names.split()},
        )

    def _fit_scores(self, X: Data, sample_weight: Data) -> Matrix:
        source, moments = self._fit_source(X, sample_weight)
        scores = self._scores(X) if is_dask(X) else self._scores_of(source)
        held = np.asarray(scores.compute()) if is_dask(X) else to_host(scores)
        weights = as_weights(sample_weight, len(held))
        centred = held - np.average(held.astype(np.float64, copy=False), 0, weights)
        self._fit.score_variances = np.average(np.square(centred, out=centred), 0, weights)
        self._fit.total_variance = moments.squares @ moments.unit**2 / moments.weight or 1.0
        return scores


class IncrementalPCA(PCA):
    """PCA from batches. The result is exact, whatever their sizes and order.

    Parameters
    ----------
    n_components : int, float, str or None
        As for `PCA`.
    whiten : bool
        Give the scores unit variance.
    copy, batch_size
        Accepted as in scikit-learn, with no effect: `fit` always reads in small blocks.
    """

    center, scale, robust = True, False, False
    missing, svd_solver = "error", "covariance_eigh"  # whose matrix later batches add to

    def __init__(
        self,
        n_components: int | None = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size

    @property
    def var_(self) -> Matrix:
        """Each column's variance, dividing by n."""
        model = self.model_
        return self._in_kind(model.column_deviations**2 * (model.dof / (model.dof + 1)))

    @property
    def batch_size_(self) -> int:
        return self.batch_size or 5 * self.n_features_in_

    def _fit_source(self, X: Data, sample_weight: Data) -> tuple[Source, Moments]:
        source, moments = super()._fit_source(X, sample_weight)
        state = self._fit
        if state.moments is not None:  # held as batches are, so that a pickle can go on too
            batches = Accumulator.resuming(state.model, state.moments)
            state.batches = batches, settings_of(self, state.names)
        return source, moments
