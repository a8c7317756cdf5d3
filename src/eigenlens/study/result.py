"""The outcome of `analyze`, and its files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.core.results import Findings
from eigenlens.errors import InputError
from eigenlens.io import atomic_folder, check_outputs, save_model, write_frame, write_tables
from eigenlens.study.applying import scored, submission_table
from eigenlens.study.dataset import Dataset
from eigenlens.study.summary import Summary

if TYPE_CHECKING:
    from eigenlens.estimator import PCA

_FILES = ("report.html", "model.safetensors", "scores.csv", "loadings.csv", "variance.csv")
_SUBMISSION = "submission.csv"


def check_destination(
    folder: str | os.PathLike[str], inputs: tuple[Any, ...], has_test: bool, figures: str | None
) -> None:
    """Refuse, before the work, what could not be written after it."""
    if figures not in (None, "png", "svg", "pdf"):
        raise InputError(f"Figures come as png, svg or pdf, not {figures!r}.")
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    check_outputs([Path(folder, name) for name in (*_FILES, *[_SUBMISSION] * has_test)], inputs)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Study(Findings):
    """The findings on one table. In Jupyter it shows as the report."""

    data: Dataset
    inputs: tuple[Any, ...] = ()
    submission: Mapping[str, np.ndarray] = field(default_factory=dict)  # test ids, then labels

    @cached_property
    def pca(self) -> PCA:
        """The components kept, as a fitted estimator."""
        from eigenlens.study.models import estimator_of

        return estimator_of(self.model, self.data.layout)

    @property
    def predictions(self) -> np.ndarray | None:
        """The labels predicted for the test rows."""
        return list(self.submission.values())[1] if self.submission else None

    @property
    def summary(self) -> Summary:
        return Summary(
            self.model, self.data.layout, self.notes, self.reason, self.rules, self.sweep
        )

    def write(self, folder: str | os.PathLike[str], figures: str | None = None) -> list[Path]:
        """Write the report, the model and the tables, all or none. `figures` is png, svg or pdf."""
        from eigenlens.views.report import render_report
        from eigenlens.views.tables import loadings_table, variance_table

        check_destination(folder, self.inputs, bool(self.submission), figures)
        model = self.model
        with atomic_folder(folder) as stage:
            report, saved, scores, loadings, variance = written = [stage / name for name in _FILES]
            report.write_text(render_report(self), encoding="utf-8")
            save_model(model, saved, self.data.layout)
            write_tables(
                (scored(model, part) for part in self.data.blocks() if part.n_rows), scores
            )
            write_frame(loadings_table(self), loadings)
            write_frame(variance_table(self), variance)
            if self.submission:
                written.append(stage / _SUBMISSION)
                write_tables([submission_table(dict(self.submission))], written[-1])
            if figures:
                from eigenlens.views.figures import write_figures

                (stage / "figures").mkdir()
                written += write_figures(self, stage / "figures", figures)
        return [Path(folder, path.relative_to(stage)) for path in written]

    def __repr__(self) -> str:
        return "\n".join(self.summary.lines())

    def _repr_html_(self) -> str:
        from eigenlens.views.report import inline_report

        return inline_report(self)
