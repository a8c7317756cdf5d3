"""scikit-learn's fitted attributes, read from the one `Model`."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.exceptions import NotFittedError

from eigenlens.core.arrays import Matrix, to_device_of, to_host
from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.fitting import Settings
from eigenlens.fitting.accumulator import Accumulator
from eigenlens.pipeline.fitted import Fitted


class Fit:
    """The state of a fitted estimator. After `partial_fit` the model is solved on first use."""

    def __init__(
        self,
        n_features: int,
        names: tuple[str, ...] | None,
        template: Matrix | None = None,
        on_pandas: bool = False,
    ) -> None:
        self.n_features, self.names, self.on_pandas = n_features, names, on_pandas
        self.template = template  # an empty array on the input's device; None for NumPy
        self.library = type(template).__module__
        self.score_variances, self.total_variance = np.zeros(0), 1.0  # for TruncatedSVD
        self.batches: tuple[Accumulator, Settings] | None = None
        self.moments: Moments | None = None  # lets partial_fit go on from fit
        self.origin: Fitted | None = None  # of a model that was loaded, or came from a Study

    @cached_property
    def model(self) -> Model:
        assert self.batches is not None
        return self.batches[0].model(self.batches[1])

    def __getstate__(self) -> dict[str, object]:
        # The moments are p x p, where the model is k x p, and a device may not be there on loading.
        return {**self.__dict__, "moments": None, "template": None}


class FittedAttributes:
    _fit: Fit
    whiten: bool

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in self.__dict__

    @property
    def _state(self) -> Fit:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first."
            )
        return self._fit

    @property
    def model_(self) -> Model:
        """The fit as a plain value."""
        model, whiten = self._state.model, bool(self.whiten)  # which may be switched after a fit
        return model if model.whiten == whiten else replace(model, whiten=whiten)

    @property
    def fitted_(self) -> Fitted:
        """The model with all that goes with it: what the commands, plots and model file hold."""
        origin = self._state.origin
        return origin.with_model(self.model_) if origin else Fitted.of_model(self.model_)

    @property
    def components_(self) -> Matrix:
        return self._in_kind(self.model_.components)

    @components_.setter
    def components_(self, value: Matrix) -> None:
        self._fit.model = replace(self.model_, components=to_host(value))

    @property
    def mean_(self) -> Matrix:
        return self._in_kind(self.model_.mean)

    @mean_.setter
    def mean_(self, value: Matrix) -> None:
        self._fit.model = replace(self.model_, mean=to_host(value).astype(np.float64))

    @property
    def scale_(self) -> Matrix:
        """What each centred column is divided by: 1 unless `scale=True`."""
        return self._in_kind(self.model_.scale)

    @property
    def explained_variance_(self) -> Matrix:
        return self._in_kind(self.model_.variances)

    @property
    def explained_variance_ratio_(self) -> Matrix:
        return self._in_kind(self.model_.variance_ratios)

    @property
    def cumulative_variance_ratio_(self) -> Matrix:
        return self._in_kind(self.model_.cumulative_ratios)

    @property
    def singular_values_(self) -> Matrix:
        return self._in_kind(self.model_.deviations * self.model_.dof**0.5)

    @property
    def noise_variance_(self) -> Matrix:
        return self._in_kind(np.asarray(self.model_.noise_deviation) ** 2)[()]

    @property
    def n_components_(self) -> int:
        return self.model_.n_components

    @property
    def n_samples_(self) -> int:
        return self.model_.n_samples

    n_samples_seen_ = n_samples_

    @property
    def solver_(self) -> str:
        """The algorithm that ran: covariance, gram, mixed, lanczos or qr."""
        return self.model_.solver

    @property
    def n_features_in_(self) -> int:
        return self._state.n_features

    @property
    def feature_names_in_(self) -> np.ndarray:
        if self._state.names is None:
            raise AttributeError("feature_names_in_ exists only after a fit on named columns.")
        return np.array(self._state.names, dtype=object)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    @property
    def _fitted_on_pandas(self) -> bool:
        return self._state.on_pandas

    def _in_kind(self, array: np.ndarray) -> Matrix:
        """In the precision, library and device of the data that was fitted."""
        with np.errstate(over="ignore", under="ignore"):
            array = np.asarray(array, self.model_.components.dtype)
        return array if self._fit.template is None else to_device_of(self._fit.template, array)
