"""The model file, from Python."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from eigenlens.errors import InputError
from eigenlens.pipeline.findings import Findings
from eigenlens.pipeline.model_file import load_model, save_model

if TYPE_CHECKING:
    from eigenlens.estimator import PCA
    from eigenlens.estimator.loaded import TablePCA


def save(pca: PCA | Findings, path: str | os.PathLike[str], *, predictor: bool = False) -> None:
    """Write a model file, atomically and without pickle.

    Parameters
    ----------
    pca : PCA or Study
        Of a Study, the components that it kept.
    path : path
    predictor : bool
        Whether to include the learner, which may hold the training rows' scores.
    """
    fitted = pca.fitted if isinstance(pca, Findings) else None
    if fitted is None:
        from eigenlens.estimator import PCA

        if not isinstance(pca, PCA):
            raise InputError(f"save takes an eigenlens PCA or Study, not {type(pca).__name__}.")
        fitted = pca.fitted_
    save_model(replace(fitted, predictor=fitted.require_predictor() if predictor else None), path)


def load(path: str | os.PathLike[str]) -> TablePCA:
    """The fitted PCA in a model file, which takes new rows just as the commands do.

    Parameters
    ----------
    path : path
        A model or a predictor, whether Python or the command line wrote it.
    """
    from eigenlens.estimator.loaded import TablePCA

    return TablePCA.from_fitted(load_model(path))
