"""What a caller gave to a plot, a Study or a fitted PCA with data, in one shape."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenlens.core.interpretation.quality import feature_names
from eigenlens.core.model import Model
from eigenlens.core.results import Findings
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.sources.scoring import transform
from eigenlens.views.arguments import host_matrix, row_column, whole_numbers
from eigenlens.views.colours import Colouring, colour_by
from eigenlens.views.outliers import Outliers, find_outliers, fitted_outliers
from eigenlens.views.subject import Subject


@dataclass(frozen=True, eq=False)
class Given:
    fitted: Any
    X: Any
    model: Model  # every component at hand
    k: int
    study: Findings | None

    @classmethod
    def of(cls, fitted: Any, X: Any = None) -> Given:
        if isinstance(fitted, Findings):
            return cls(fitted, X, fitted.full_model, fitted.k, fitted)
        model = getattr(fitted, "model_", None)
        if not isinstance(model, Model):
            raise InputError(
                f"Cannot plot this {type(fitted).__name__}. Pass a Study from eigenlens.analyze, "
                "or an eigenlens.PCA that has been fitted."
            )
        if not model.n_components:
            raise InputError("This PCA kept no component. Fit it with n_components of 1 or more.")
        return cls(fitted, X, model, model.n_components, None)

    @property
    def features(self) -> tuple[str, ...]:
        return self.study.table.features if self.study else feature_names(self.model)

    @property
    def table(self) -> Table | None:
        """The Study's table, unless other rows were given."""
        return self.study.table if self.study and self.X is None else None

    @cached_property
    def values(self) -> Any:
        if self.table:
            return self.table.values
        if self.X is None:
            raise InputError("This figure shows rows, and a PCA holds none. Pass the data as X.")
        return self._matched(self.X)

    def scores(self, count: int) -> np.ndarray:
        if self.study and self.table and count <= self.study.scores.shape[1]:
            return self.study.scores[:, :count]
        return transform(replace(self.model.truncated(count), whiten=False), self.values)

    def pair(self, components: Any) -> tuple[int, int]:
        """Two component numbers, as positions."""
        if self.model.n_components < 2:
            raise InputError("This figure needs two components. Fit with n_components=2 or more.")
        numbers = whole_numbers(components, "components", 1, self.model.n_components)
        if len(numbers) != 2 or numbers[0] == numbers[1]:
            raise InputError(f"components is {components!r}. Give two that differ, such as (1, 2).")
        return numbers[0] - 1, numbers[1] - 1

    def colouring(self, labels: Any) -> Colouring | None:
        subject = Subject(self.study) if self.study and self.table else None
        if labels is None:
            return subject.colouring if subject else None
        if not isinstance(labels, str):
            title = str(getattr(labels, "name", None) or "")
            return colour_by(title, row_column(labels, "labels", self.values.shape[0]))
        known = {**self.table.annotations, **subject.annotations} if subject and self.table else {}
        if labels not in known:
            choices = f"Choose from {', '.join(map(repr, known))}, or pass" if known else "Pass"
            raise InputError(f"There is no column {labels!r}. {choices} the values themselves.")
        return colour_by(labels, known[labels])

    def row_names(self, names: Any) -> np.ndarray | None:
        if names is False:
            return None
        if names is not None and names is not True:
            return row_column(names, "names", self.values.shape[0]).astype(str)
        if self.table:
            return self.table.row_names
        index = getattr(self.X, "index", None)
        is_text = getattr(index, "inferred_type", None) == "string"
        return np.asarray(index) if is_text else None

    def image_shape(self, stated: Any) -> tuple[int, ...]:
        p = self.model.n_features
        if stated is None:
            stated = (self.study and self.study.table.schema.image_shape) or (math.isqrt(p),) * 2
        shape = tuple(whole_numbers(stated, "image_shape", 1, p))
        if math.prod(shape) != p or len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
            raise InputError(
                f"The {p:,} columns do not make an image of shape {shape}. "
                "Pass image_shape=(height, width) or (height, width, 3)."
            )
        return shape[:2] if shape[2:] == (1,) else shape

    def outliers(self, training: Any, confidence: float) -> Outliers:
        values, scores = self.values, self.scores(self.k)
        if self.study:
            reference = None if self.table else self.study.table.values
            return find_outliers(self.model, values, scores, reference, confidence)
        reference = None if training is None else self._matched(training)
        return fitted_outliers(self.model, values, scores, reference, confidence)

    def _matched(self, X: Any) -> Any:
        return host_matrix((self.fitted.pca if self.study else self.fitted)._matched(X))
