"""The PCA that `load` and a Study give: it reads and prepares new rows as the commands do."""

from __future__ import annotations

import warnings
from typing import Self

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.estimator.pca import PCA
from eigenlens.pipeline.fitted import Fitted
from eigenlens.sources.inputs import as_matrix, is_dask, is_pandas
from eigenlens.sources.scoring import filled


class TablePCA(PCA):
    """A fitted `PCA` whose methods also take files, match names despite case and spacing, replay
    the model's steps and fill gaps.
    """

    @classmethod
    def from_fitted(cls, fitted: Fitted, on_pandas: bool = False) -> Self:
        pca = cls.from_model(fitted.model)
        pca._fit.origin, pca._fit.on_pandas = fitted, on_pandas
        return pca

    @property
    def classes_(self) -> np.ndarray:
        """The order of the columns of `predict_proba`."""
        predictor = self.fitted_.predictor
        if predictor is None or predictor.classes is None:
            raise AttributeError("classes_ exists only where the model holds a classifier.")
        return predictor.classes

    @property
    def n_features_in_(self) -> int:
        schema = self.fitted_.schema
        return len(schema.features) + len(schema.categorical)

    @property
    def feature_names_in_(self) -> np.ndarray:
        schema = self.fitted_.schema
        if not schema.named:
            raise AttributeError("feature_names_in_ exists only after a fit on named columns.")
        return np.array([*schema.features, *schema.categorical], dtype=object)

    def get_feature_names_out(self, input_features: Data = None) -> np.ndarray:
        """pca0, pca1, ..., as for any PCA. `input_features` is checked, and otherwise unused."""
        names = super().get_feature_names_out(input_features)
        return np.array([f"pca{i}" for i in range(len(names))], dtype=object)

    def partial_fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """As `PCA.partial_fit`, for a model with no steps."""
        self._refuse_steps("partial_fit")
        return super().partial_fit(X, y, sample_weight)

    def _refuse_steps(self, method: str) -> None:
        if self.__sklearn_is_fitted__() and (steps := self.fitted_.steps):
            raise InputError(
                f"{method} would lose this model's steps ({', '.join(map(str, steps))}). "
                "Prepare the rows yourself, and fit a plain PCA."
            )

    def predict(self, X: Data) -> np.ndarray:
        """The label of each row, by the learner saved with the model.

        Parameters
        ----------
        X : path, frame or array
            With the training table's columns.
        """
        return self.fitted_.predict(X)

    def predict_proba(self, X: Data) -> np.ndarray:
        """Each row's probability of each of `classes_`.

        Parameters
        ----------
        X : path, frame or array
            With the training table's columns.
        """
        return self.fitted_.probabilities(X)

    def screen(self, X: Data) -> Data:
        """A frame of each row's `t2` and `spe`, their limits, `outlier`, and the `causes`.

        Parameters
        ----------
        X : path, frame or array
            New rows, with the training table's columns.
        """
        fitted = self.fitted_
        fitted.require_limits()
        table = fitted.read(X)
        columns = fitted.screen(table).columns(fitted.features)
        rows = np.arange(table.n_rows) if table.row_names is None else table.row_names
        return self._as_frame(X, {"row": rows, **columns}, "row")

    def inverse_transform(self, X: Data) -> Data:
        """The rows that these scores stand for, with the steps undone as far as they can be.

        Encoded columns come back as their levels, and the result is then a frame.

        Parameters
        ----------
        X : array or frame
            Scores on all the model's components.
        """
        fitted, values = self.fitted_, super().inverse_transform(X)
        if not fitted.steps:
            return values
        for note in fitted.restore_notes():
            warnings.warn(note, stacklevel=2)
        table = fitted.undo(Table(Schema(fitted.features), np.asarray(values)))
        if not table.annotations:
            return table.values
        numbers = dict(zip(table.features, table.values.T, strict=True))
        return self._as_frame(X, {**numbers, **table.annotations}, None)

    def _as_frame(self, X: Data, columns: dict[str, np.ndarray], index: str | None) -> Data:
        if is_pandas(X) or self._fitted_on_pandas:
            import pandas as pd

            frame = pd.DataFrame(columns)
            frame = frame if index is None else frame.set_index(index)
            return frame.set_axis(X.index) if is_pandas(X) and len(X) == len(frame) else frame
        import polars as pl

        return pl.DataFrame(
            pl.Series(name, column.tolist(), pl.String)
            if column.dtype == object
            else pl.Series(name, column)
            for name, column in columns.items()
        )

    def _aligned(self, X: Data) -> Data:
        fitted = self._state.origin
        if fitted is None:  # fitted again since, as a plain PCA
            return super()._aligned(X)
        is_ready = not (fitted.steps or fitted.schema.missing_codes)
        is_array = hasattr(X, "dtype") and tuple(X.shape[1:]) == (self.model_.n_features,)
        if is_ready and is_dask(X):
            return super()._aligned(X)
        if is_ready and is_array and not fitted.schema.transposed:
            return filled(fitted.model, as_matrix(X))
        return fitted.prepare(X.compute() if is_dask(X) else X).values
