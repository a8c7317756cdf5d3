"""`eigenlens.PCA`: scikit-learn's interface over the fitting layer."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from eigenlens.core.arrays import Data, Matrix, to_device_of
from eigenlens.core.model import Missing, Model
from eigenlens.core.moments import Moments
from eigenlens.errors import InputError
from eigenlens.estimator.attributes import Fit, FittedAttributes
from eigenlens.estimator.interpret import InterpretMixin
from eigenlens.estimator.parameters import Seed, settings_of
from eigenlens.fitting import fit
from eigenlens.fitting.accumulator import Accumulator
from eigenlens.fitting.settings import Components
from eigenlens.sources import is_sparse, likelihood, resident, scoring
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.device import DeviceSource
from eigenlens.sources.inputs import (
    as_matrix,
    column_labels,
    column_names,
    is_dask,
    is_pandas,
    select_columns,
)
from eigenlens.sources.opening import open_source, require_cells
from eigenlens.sources.partitioned import Partitions


class PCA(
    FittedAttributes,
    InterpretMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
):
    """Principal component analysis with the accuracy of a float64 SVD, on any input.

    Parameters
    ----------
    n_components : int, float, str or None
        A count, a variance fraction, None for all, or a rule: "mle", "gavish-donoho",
        "parallel", "broken-stick", "kaiser", "elbow" or "cv".
    center : bool
        Subtract each column's mean. If False, `mean_` is 0 and all spreads are measured about 0.
    scale : bool
        Divide each column by its sample standard deviation. A constant column stays 0.
    whiten : bool
        Give the scores unit variance. A null component scores 0.
    missing : {"error", "impute"}
        Refuse the first gap, or fill gaps by regularised iterative PCA.
    robust : bool
        Leave outlying rows out of the fit. It needs every row in memory.
    svd_solver : {"auto", "full", "covariance_eigh", "arpack", "randomized"}
        A preference among solvers that all give the same answer. `solver_` names the one that ran.
    random_state : int or None
        Seeds the "parallel" and "cv" rules and the choice of imputation rank. None means 0.
    copy, tol, iterated_power, n_oversamples, power_iteration_normalizer
        Accepted as in scikit-learn, with no effect: the input is never changed, and no solver
        stops early.
    """

    def __init__(
        self,
        n_components: Components = None,
        *,
        center: bool = True,
        scale: bool = False,
        whiten: bool = False,
        missing: Missing = "error",
        robust: bool = False,
        copy: bool = True,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Seed = None,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.scale = scale
        self.whiten = whiten
        self.missing = missing
        self.robust = robust
        self.copy = copy
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """A fitted estimator around a plain model."""
        pca = cls(
            model.n_components,
            center=model.centered,
            scale=model.scaled,
            whiten=model.whiten,
            missing=model.missing,
        )
        pca._fit = Fit(model.n_features, model.feature_names)
        pca._fit.model = model
        return pca

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Fit on X.

        Parameters
        ----------
        X : array, sparse matrix, frame, AnnData object or Dask collection
            One row for each sample. Every column is a feature.
        y : ignored
        sample_weight : one number for each row, or None
            A row of weight w counts as w rows.
        """
        self._fit_source(X, sample_weight)
        return self

    def fit_transform(self, X: Data, y: Data = None, sample_weight: Data = None) -> Matrix:
        """The same as `fit` with these parameters, then `transform`."""
        source, _ = self._fit_source(X, sample_weight)
        return self._scores(X) if is_dask(X) else self._scores_of(source)

    def partial_fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Add rows, in batches of any size. The result is that of `fit` on all rows so far.

        The parameters are those of `fit`.
        """
        earlier = self._fit if self.__sklearn_is_fitted__() else None
        names = earlier.names if earlier else column_names(X)
        settings = settings_of(self, names)
        batch = open_source(self._aligned(X) if earlier else X, sample_weight, names)
        if earlier is None:
            state, batches = self._new_state(X, batch, names), Accumulator(batch.n_features, True)
        else:
            self._check_width(batch.n_features)
            state = Fit(earlier.n_features, names, earlier.template, earlier.on_pandas)
            if earlier.batches:
                batches = earlier.batches[0]
            else:
                batches = Accumulator.resuming(earlier.model, earlier.moments)
        state.batches = batches.add(batch, settings), settings
        self._fit = state
        return self

    def transform(self, X: Data) -> Matrix:
        """The scores of X. A frame's columns are matched by name; a Dask collection stays lazy."""
        return self._scores(X)

    def inverse_transform(self, X: Data) -> Matrix:
        """The rows that these scores stand for, in the data's own units."""
        model = self.model_
        if type(X) is np.ndarray and (restored := scoring.restore_few(model, X)) is not None:
            return restored
        if column_labels(X) is not None:
            for names in (list(self.get_feature_names_out()), list(model.component_names)):
                if set(names) & set(column_labels(X) or ()):
                    X = select_columns(X, names)
        if is_dask(X):
            columns = model.feature_names or [f"x{i}" for i in range(model.n_features)]
            return self._lazy(X, lambda part: _restored(model, part), columns)
        return _restored(model, resident(require_cells(as_matrix(X))))

    def impute(self, X: Data) -> Matrix:
        """X as a matrix in the fitted column order, each gap filled from the rest of its row."""
        return scoring.filled(self.model_, self._matrix(X))

    def truncate(self, n_components: int) -> Self:
        """A fitted copy that keeps the first components only, made without the data."""
        smaller = copy.copy(self)
        smaller.n_components, smaller._fit = n_components, copy.copy(self._state)
        smaller._fit.moments, smaller._fit.template = self._fit.moments, self._fit.template
        smaller._fit.model = self.model_.truncated(n_components)
        return smaller

    def to_sklearn(self) -> BaseEstimator:
        """The same fit as scikit-learn's own `PCA`, in a pipeline after a scaler if it scales.

        The copy needs nothing of eigenlens, and does not fill gaps.
        """
        from eigenlens.estimator.export import to_sklearn

        if self.fitted_.steps:
            raise InputError(
                "This model prepares its columns by steps that scikit-learn's PCA cannot hold. "
                "Export PCA.from_model(pca.model_), and give it rows that are already prepared."
            )
        return to_sklearn(self.model_)

    def get_covariance(self) -> Matrix:
        """The covariance under probabilistic PCA, in the data's own units."""
        return self._in_kind(likelihood.covariance(self.model_))

    def get_precision(self) -> Matrix:
        """The inverse of `get_covariance`, or its pseudo-inverse where that is singular."""
        return self._in_kind(likelihood.precision(self.model_))

    def score_samples(self, X: Data) -> Matrix:
        """The log-likelihood of each row under probabilistic PCA."""
        return self._in_kind(likelihood.log_likelihoods(self.model_, self._matched(X)))

    def score(self, X: Data, y: Data = None) -> float:
        """The mean log-likelihood of the rows."""
        return float(likelihood.log_likelihoods(self.model_, self._matched(X)).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "impute"
        tags.array_api_support = True
        return tags

    def _fit_source(self, X: Data, sample_weight: Data) -> tuple[Source, Moments]:
        names = column_names(X)
        settings = settings_of(self, names)
        in_blocks = (
            settings.missing == "error" and settings.n_components != "cv" and not settings.robust
        )
        source = open_source(X, sample_weight, names, in_blocks)
        state = self._new_state(X, source, names)
        state.model, moments = fit(source, settings)
        state.moments = moments if moments.scatter.ndim == 2 else None
        self._fit = state
        return source, moments

    @staticmethod
    def _new_state(X: Data, source: Source, names: tuple[str, ...] | None) -> Fit:
        return Fit(source.n_features, names, _template(source), is_pandas(X))

    def _scores(self, X: Data) -> Matrix:
        model, X = self.model_, self._aligned(X)
        if is_dask(X):
            from eigenlens.sources.distributed import width_of

            self._check_width(width_of(X))
            return self._lazy(X, partial(scoring.transform, model), self.get_feature_names_out())
        source = open_source(X, None, model.feature_names, in_blocks=True)
        self._check_width(source.n_features)
        library = type(_template(source)).__module__
        if get_config()["array_api_dispatch"] and library != self._fit.library:
            raise InputError(
                f"With array_api_dispatch, {type(self).__name__}.transform() must use the same "
                "namespace as fit. Convert X, or turn that setting off."
            )
        return self._scores_of(source)

    def _scores_of(self, source: Source) -> Matrix:
        if isinstance(source, Partitions):
            return np.concatenate([scoring.transform(self.model_, part) for part in source.parts])
        return scoring.transform(self.model_, source)

    def _lazy(self, X: Data, apply: Callable[[Resident], Matrix], names: Sequence[str]) -> Matrix:
        from eigenlens.sources.distributed import is_single, map_rows

        return map_rows(X, apply, names, self.model_.components.dtype if is_single(X) else float)

    def _aligned(self, X: Data) -> Matrix:
        """X with its columns in the fitted order."""
        fitted, given = self._state.names, column_names(X)
        if fitted == given:
            return X
        if fitted is None and set(column_labels(X) or ()) == set(range(self.n_features_in_)):
            fitted = tuple(map(str, range(self.n_features_in_)))
        if fitted is not None and given is not None:
            return select_columns(X, fitted)
        has, was = ("has", "without") if given else ("does not have valid", "with")
        warnings.warn(
            f"X {has} feature names, but {type(self).__name__} was fitted {was} feature names",
            stacklevel=4,
        )
        return X

    def _matrix(self, X: Data) -> Matrix:
        matrix = require_cells(as_matrix(self._aligned(X.compute() if is_dask(X) else X)))
        self._check_width(matrix.shape[1])
        return matrix

    def _matched(self, X: Data) -> Matrix:
        return self.impute(X) if self.model_.missing == "impute" else self._matrix(X)

    def _check_width(self, width: int) -> None:
        if width != self._state.n_features:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting "
                f"{self._state.n_features} features as input. Pass the columns it was fitted on."
            )


def _template(source: Source) -> Matrix:
    """An empty array of the source's library and device; None where that is NumPy."""
    return to_device_of(source.values, np.zeros(0)) if isinstance(source, DeviceSource) else None


def _restored(model: Model, scores: Resident) -> Matrix:
    if scores.n_features != model.n_components:
        raise InputError(
            f"The scores have {scores.n_features} columns, but the model has "
            f"{model.n_components} components. Use truncate({scores.n_features}) to restore "
            "from the first ones."
        )
    scores.check_finite()
    return scoring.restore(
        model, scores.values.toarray() if is_sparse(scores.values) else scores.values
    )
