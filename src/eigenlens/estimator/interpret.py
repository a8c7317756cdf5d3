"""The statistics used to read a fitted PCA, as labelled frames."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.core.arguments import host_matrix, whole_number
from eigenlens.core.interpretation import quality
from eigenlens.core.interpretation.annotations import relate
from eigenlens.core.interpretation.limits import check_confidence
from eigenlens.core.interpretation.varimax import varimax_rotation
from eigenlens.core.labels import as_column
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.screening.outliers import (
    CONFIDENCE,
    error_limit,
    fitted_outliers,
    hotelling_limit,
    outlier_terms,
)
from eigenlens.screening.residuals import dense_rows
from eigenlens.sources.scoring import squared_distances, transform


class InterpretMixin:
    """Frames are pandas, with an index, after a fit on pandas; otherwise Polars.

    Whitening changes none of these statistics. docs/report.md gives each one's convention.
    """

    if TYPE_CHECKING:

        @property
        def model_(self) -> Model: ...
        @property
        def _fitted_on_pandas(self) -> bool: ...
        def _matched(self, X: Any) -> Any: ...

    def loadings(self) -> Any:
        """Each variable's weight in each unit-length component: `components_.T`, labelled."""
        return self._by_variable(quality.loadings(self.model_))

    def variable_correlations(self) -> Any:
        """The correlation of each variable with each component; NaN for a constant variable."""
        return self._by_variable(quality.variable_correlations(self.model_))

    def variable_cos2(self) -> Any:
        """The share of each variable's variance that each component holds."""
        return self._by_variable(quality.variable_correlations(self.model_) ** 2)

    def variable_contributions(self) -> Any:
        """The percentage of each component's variance that comes from each variable."""
        return self._by_variable(quality.variable_contributions(self.model_))

    def row_cos2(self, X: Any) -> Any:
        """The share of each row's squared distance from the mean that lies along each component."""
        values, scores = self._scored(X)
        # Measured in the data's own spread, as squares of huge or tiny units leave float64.
        unit = self.model_.total_deviation or 1.0
        in_unit = replace(
            self.model_,
            scaled=True,
            column_deviations=self.model_.scale * unit,
            indicator_weights=None,
        )
        shares = quality.row_cos2(scores / unit, squared_distances(in_unit, values))
        return self._by_row(X, _named(shares, "PC"))

    def row_contributions(self, X: Any) -> Any:
        """The percentage of each component's variance that comes from each row."""
        shares = quality.row_contributions(self.model_, self._scored(X)[1])
        return self._by_row(X, _named(shares, "PC"))

    def annotation_relations(self, X: Any, annotations: Any) -> Any:
        """How columns left out of the PCA relate to each component.

        `annotations` is a frame, a mapping from names to columns, or one column. The result has a
        row for each annotation and component: `correlation` (NaN for classes), `r2` (r² for
        numbers, η² for classes) and the F test's `p_value`.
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

    def varimax(self, normalize: bool = True) -> Any:
        """Loadings times standard deviations, rotated so that each factor has few variables."""
        coordinates = quality.variable_coordinates(self.model_)
        return self._by_variable(coordinates @ varimax_rotation(coordinates, normalize), "RC")

    def varimax_scores(self, X: Any, normalize: bool = True) -> Any:
        """Scores on the factors of `varimax`: uncorrelated, and of variance 1."""
        rotation = varimax_rotation(quality.variable_coordinates(self.model_), normalize)
        rotated = quality.standard_scores(self.model_, self._scored(X)[1]) @ rotation
        return self._by_row(X, _named(rotated, "RC"))

    def outliers(self, X: Any, *, training: Any = None, confidence: float = CONFIDENCE) -> Any:
        """Each row's `t2` and `spe`, their limits, and whether it is an `outlier` by either.

        X is the rows fitted. To judge new rows, pass the rows fitted as `training`.
        """
        values, scores = self._scored(X)
        reference = None if training is None else host_matrix(self._matched(training))
        found = fitted_outliers(self.model_, values, scores, reference, confidence)
        columns = {
            "t2": found.t2,
            "t2_limit": np.full(len(scores), found.t2_limit),
            "spe": found.spe,
            "spe_limit": np.full(len(scores), found.spe_limit),
            "outlier": found.outlier,
        }
        return self._by_row(X, columns)

    def outlier_limits(self, training: Any, confidence: float = CONFIDENCE) -> dict[str, float]:
        """The limits `t2_training`, `t2_new` and `spe`, given the rows fitted or a sample."""
        check_confidence(confidence)
        model = self.model_
        values = host_matrix(self._matched(training))
        return {
            "t2_training": hotelling_limit(model, confidence, new_rows=False),
            "t2_new": hotelling_limit(model, confidence, new_rows=True),
            "spe": error_limit(model, model.n_components, values, confidence),
        }

    def outlier_variables(self, X: Any, row: int | str) -> Any:
        """Each variable's `value` and `restored` value in one row, and its part of `t2` and `spe`.

        `row` is a position from 0, or a text label in a pandas index.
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

    def _scored(self, X: Any) -> tuple[Any, np.ndarray]:
        """The matrix of X, and its scores without whitening."""
        model = replace(self.model_, whiten=False)
        values = host_matrix(self._matched(X))
        return values, transform(model, values)

    def _by_variable(self, values: np.ndarray, prefix: str = "PC") -> Any:
        return self._frame({"feature": quality.feature_names(self.model_)}, _named(values, prefix))

    def _by_row(self, X: Any, columns: Mapping[str, np.ndarray]) -> Any:
        labels = _pandas_index(X)
        n_rows = len(next(iter(columns.values()), ()))
        if labels is None or len(labels) != n_rows:
            return self._frame({"row": range(n_rows)}, columns)
        if self._fitted_on_pandas:
            return self._frame({"row": range(n_rows)}, columns).set_axis(labels)
        return self._frame({"row": [str(label) for label in labels]}, columns)

    def _frame(self, keys: Mapping[str, Sequence[Any]], columns: Mapping[str, np.ndarray]) -> Any:
        if self._fitted_on_pandas:
            import pandas as pd

            return pd.DataFrame({**keys, **columns}).set_index(list(keys))
        import polars as pl

        return pl.DataFrame({**keys, **columns})


def _named(values: np.ndarray, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}{i}": column for i, column in enumerate(np.ascontiguousarray(values.T), 1)}


def _pandas_index(X: Any) -> Any:
    pandas = sys.modules.get("pandas")
    return X.index if pandas and isinstance(X, pandas.DataFrame) else None


def _columns_of(annotations: Any) -> dict[str, Any]:
    if isinstance(annotations, Mapping):
        names = list(annotations)
    elif hasattr(annotations, "columns"):
        names = list(getattr(annotations, "column_names", annotations.columns))
    else:
        return {str(getattr(annotations, "name", None) or "label"): annotations}
    if not names:
        raise InputError("annotations has no columns. Give at least one.")
    return {str(name): annotations[name] for name in names}
