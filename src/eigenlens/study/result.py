"""The outcome of `analyze`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.table import Table
from eigenlens.pipeline.findings import Findings
from eigenlens.study.rows import Rows
from eigenlens.study.summary import summary_lines

if TYPE_CHECKING:
    from eigenlens.estimator.loaded import TablePCA


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Study(Findings):
    """The findings on one table. In Jupyter it shows as the report."""

    rows: Rows
    inputs: tuple[Data, ...] = ()  # the files that were read
    on_pandas: bool = False
    submission: Table | None = None

    @cached_property
    def pca(self) -> TablePCA:
        """The components kept, as a fitted estimator that prepares new rows as these were."""
        from eigenlens.estimator.loaded import TablePCA

        return TablePCA.from_fitted(self.fitted, self.on_pandas)

    @property
    def predictions(self) -> np.ndarray | None:
        """The labels predicted for the test rows."""
        return None if self.test is None else self.test.predictions

    @property
    def classes_(self) -> np.ndarray | None:
        """The order of the columns of `predict_proba`; None for a regression."""
        return self.fitted.require_predictor().classes

    def predict(self, X: Data) -> np.ndarray:
        """The label of each new row.

        Parameters
        ----------
        X : path, frame or array
            With the training table's columns.
        """
        return self.fitted.predict(X)

    def predict_proba(self, X: Data) -> np.ndarray:
        """Each new row's probability of each of `classes_`.

        Parameters
        ----------
        X : path, frame or array
            With the training table's columns.
        """
        return self.fitted.probabilities(X)

    def screen(self, X: Data) -> Data:
        """A frame of each new row's `t2` and `spe`, their limits, `outlier`, and the `causes`.

        Parameters
        ----------
        X : path, frame or array
            With the training table's columns.
        """
        return self.pca.screen(X)

    def write(self, folder: str | os.PathLike[str], figures: str | None = None) -> list[Path]:
        """Write the report, the model and the tables, all or none, and return their paths.

        Parameters
        ----------
        folder : path
            Made if need be. Files of an earlier run are replaced, and others are left alone.
        figures : {"png", "svg", "pdf"}, optional
            Also write the figures, in this format.
        """
        from eigenlens.study.outputs import write_folder

        return write_folder(self, self.rows, self.submission, self.inputs, folder, figures)

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self, "python"))

    def _repr_html_(self) -> str:
        from eigenlens.views.report import inline_report

        return inline_report(self)
