"""The statistics used to read a fitted PCA, as labelled frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from eigenlens.core.arguments import host_matrix, whole_number
from eigenlens.core.arrays import Data, Matrix
from eigenlens.core.interpretation import quality
from eigenlens.core.interpretation.annotations import relate
from eigenlens.core.interpretation.limits import check_confidence
from eigenlens.core.interpretation.varimax import varimax_rotation
from eigenlens.core.labels import as_column
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.screening import cos2
from eigenlens.screening.outliers import (
    CONFIDENCE,
    error_limit,
    fitted_outliers,
    good_rows,
    hotelling_limit,
    outlier_terms,
)
from eigenlens.screening.residuals import dense_rows
from eigenlens.sources.inputs import is_pandas
from eigenlens.sources.scoring import transform

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Frame: TypeAlias = "pd.DataFrame | pl.DataFrame"


class InterpretMixin:
    """Frames are pandas, with an index, after a fit on pandas; otherwise Polars.

    Whitening changes none of these statistics. docs/report.md and docs/screening.md give their
    conventions.
    """

    if TYPE_CHECKING:
        robust: bool

        @property
        def model_(self) -> Model: ...
        @property
        def _fitted_on_pandas(self) -> bool: ...
        def _matched(self, X: Data) -> Matrix: ...

    def loadings(self) -> Frame:
        """Each variable's weight in each unit-length component: `components_.T`, labelled."""
        return self._by_variable(quality.loadings(self.model_))

    def variable_correlations(self) -> Frame:
        """The correlation of each variable with each component; NaN for a constant variable."""
        return self._by_variable(quality.variable_correlations(self.model_))

    def variable_cos2(self) -> Frame:
        """The share of each variable's variance that each component holds."""
        return self._by_variable(quality.variable_correlations(self.model_) ** 2)

    def variable_contributions(self) -> Frame:
        """The percentage of each component's variance that comes from each variable."""
        return self._by_variable(quality.variable_contributions(self.model_))

    def row_cos2(self, X: Data) -> Frame:
        """The share of each row's squared distance from the mean that lies along each component.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows, with the columns that were fitted.
        """
        values, scores = self._scored(X)
        shares = cos2(self.model_, values, scores)
        return self._by_row(X, _named(shares, "PC"))

    def row_contributions(self, X: Data) -> Frame:
        """The percentage of each component's variance that comes from each row.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows, with the columns that were fitted.
        """
        shares = quality.row_contributions(self.model_, self._scored(X)[1])
        return self._by_row(X, _named(shares, "PC"))

    def annotation_relations(self, X: Data, annotations: Data) -> Frame:
        """How columns left out of the PCA relate to each component.

        The result has a row for each annotation and component: `correlation` (NaN for classes),
        `r2` (r² for numbers, η² for classes) and the F test's `p_value`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows, with the columns that were fitted.
        annotations : data frame, mapping from names to columns, or one column
            A value for each row of X: numbers or classes.
        """
        scores, names = self._scored(X)[1], self.model_.component_names
        relations = {
            name: relate(scores, as_column(column, f"Annotation {name!r}", len(scores)))
            for name, column in _columns_of(annotations).items()
        }
        blank = np.full(len(names), np.nan)
        found = relations.values()
        return self._frame(
            {
                "annotation": [name for name in relations for _ in names],
                "component": list(names) * len(relations),
            },
            {
                "correlation": np.concatenate(
                    [blank if each.correlations is None else each.correlations for each in found]
                ),
                "r2": np.concatenate([each.shares for each in found]),
                "p_value": np.concatenate([each.p_values for each in found]),
            },
        )

    def varimax(self, normalize: bool = True) -> Frame:
        """Loadings times standard deviations, rotated so that each factor has few variables.

        Parameters
        ----------
        normalize : bool, default=True
            Whether every variable counts alike in the rotation (Kaiser's normalisation).
        """
        coordinates = quality.variable_coordinates(self.model_)
        return self._by_variable(coordinates @ varimax_rotation(coordinates, normalize), "RC")

    def varimax_scores(self, X: Data, normalize: bool = True) -> Frame:
        """Scores on the factors of `varimax`: uncorrelated, and of variance 1.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows, with the columns that were fitted.
        normalize : bool, default=True
            Whether every variable counts alike in the rotation (Kaiser's normalisation).
        """
        rotation = varimax_rotation(quality.variable_coordinates(self.model_), normalize)
        rotated = quality.standard_scores(self.model_, self._scored(X)[1]) @ rotation
        return self._by_row(X, _named(rotated, "RC"))

    def outliers(
        self, X: Data, *, training: Data | None = None, confidence: float = CONFIDENCE
    ) -> Frame:
        """Each row's `t2` and `spe`, their limits, and whether it is an `outlier` by either.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows fitted, or with `training`, new rows.
        training : array-like, sparse matrix or data frame, optional
            The rows fitted, or a sample of them.
        confidence : float, default=0.95
            The share of good rows that each limit lets through.
        """
        values, scores = self._scored(X)
        reference = None if training is None else host_matrix(self._matched(training))
        found = fitted_outliers(self.model_, values, scores, reference, confidence, self.robust)
        columns = {
            "t2": found.t2,
            "t2_limit": np.full(len(scores), found.t2_limit),
            "spe": found.spe,
            "spe_limit": np.full(len(scores), found.spe_limit),
            "outlier": found.outlier,
        }
        return self._by_row(X, columns)

    def outlier_limits(self, training: Data, confidence: float = CONFIDENCE) -> dict[str, float]:
        """The textbook limits `t2_training`, `t2_new` and `spe`.

        Parameters
        ----------
        training : array-like, sparse matrix or data frame
            The rows fitted, or a sample of them.
        confidence : float, default=0.95
            The share of good rows that each limit lets through.
        """
        check_confidence(confidence)
        model = self.model_
        values = host_matrix(self._matched(training))
        if self.robust:
            values = good_rows(model, values)
        return {
            "t2_training": hotelling_limit(model, confidence, new_rows=False),
            "t2_new": hotelling_limit(model, confidence, new_rows=True),
            "spe": error_limit(model, model.n_components, values, confidence),
        }

    def outlier_variables(self, X: Data, row: int | str) -> Frame:
        """Each variable's `value` and `restored` value in one row, and its part of `t2` and `spe`.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows, with the columns that were fitted.
        row : int or str
            A position from 0, or a text label in a pandas index.
        """
        values = host_matrix(self._matched(X))
        labels = _pandas_index(X)
        if isinstance(row, str) and labels is not None:
            if row not in labels:
                raise InputError(f"X has no row named {row!r}. Give a label or a position.")
            row = list(labels).index(row)
        position = whole_number(row, "row", 0, values.shape[0] - 1)
        terms = outlier_terms(self.model_, dense_rows(values, [position]))
        features = {"feature": quality.feature_names(self.model_)}
        return self._frame(features, {name: cells[0] for name, cells in terms.items()})

    def _scored(self, X: Data) -> tuple[Matrix, np.ndarray]:
        """The matrix of X, and its scores without whitening."""
        model = replace(self.model_, whiten=False)
        values = host_matrix(self._matched(X))
        return values, transform(model, values)

    def _by_variable(self, values: np.ndarray, prefix: str = "PC") -> Frame:
        return self._frame({"feature": quality.feature_names(self.model_)}, _named(values, prefix))

    def _by_row(self, X: Data, columns: Mapping[str, np.ndarray]) -> Frame:
        labels = _pandas_index(X)
        n_rows = len(next(iter(columns.values()), ()))
        if labels is None or len(labels) != n_rows:
            return self._frame({"row": range(n_rows)}, columns)
        if self._fitted_on_pandas:
            import pandas as pd

            return pd.DataFrame(columns, index=labels)
        return self._frame({"row": [str(label) for label in labels]}, columns)

    def _frame(
        self, keys: Mapping[str, Sequence[str | int]], columns: Mapping[str, np.ndarray]
    ) -> Frame:
        if self._fitted_on_pandas:
            import pandas as pd

            return pd.DataFrame({**keys, **columns}).set_index(list(keys))
        import polars as pl

        return pl.DataFrame({**keys, **columns})


def _named(values: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}{i}": column for i, column in enumerate(np.ascontiguousarray(values.T), 1)}


def _pandas_index(X: Data) -> pd.Index | None:
    return X.index if is_pandas(X) else None


def _columns_of(annotations: Data) -> dict[str, Data]:
    if isinstance(annotations, Mapping):
        names = list(annotations)
    elif hasattr(annotations, "columns"):
        names = list(getattr(annotations, "column_names", annotations.columns))
    else:
        return {str(getattr(annotations, "name", None) or "label"): annotations}
    if not names:
        raise InputError("annotations has no columns. Give at least one.")
    return {str(name): annotations[name] for name in names}
