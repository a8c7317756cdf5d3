"""The model file, from Python."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import load_model, save_model
from eigenlens.study.result import Study

if TYPE_CHECKING:
    from eigenlens.estimator import PCA


def save(pca: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted PCA, or the components that a Study kept, atomically and without pickle."""
    if isinstance(pca, Study):
        return save_model(pca.model, path, pca.data.layout)
    from eigenlens.estimator import PCA

    if not isinstance(pca, PCA):
        raise InputError(f"save takes an eigenlens PCA or Study, not {type(pca).__name__}.")
    return save_model(pca.model_, path, pca._fit.layout)


def load(path: str | os.PathLike[str]) -> PCA:
    """The fitted PCA in a model file, whether Python or the command line wrote it."""
    return estimator_of(*load_model(path))


def estimator_of(model: Model, layout: Schema) -> PCA:
    from eigenlens.estimator import PCA

    pca = PCA.from_model(model)
    pca._fit.layout = layout
    return pca
