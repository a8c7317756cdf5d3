"""The tables behind the CSV files, the figures and the report."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from eigenlens.core.interpretation.quality import loadings
from eigenlens.core.model import Model
from eigenlens.core.results import Findings


def loadings_table(findings: Findings) -> pl.DataFrame:
    """`feature`, then the unit-length axis of each component kept."""
    return loadings_frame(findings.model, findings.table.features)


def variance_table(findings: Findings) -> pl.DataFrame:
    """One row for each component computed."""
    return variance_frame(findings.full_model)


def loadings_frame(model: Model, features: Sequence[str]) -> pl.DataFrame:
    axes = dict(zip(model.component_names, np.ascontiguousarray(loadings(model).T), strict=True))
    return pl.DataFrame({"feature": pl.Series(features, dtype=pl.String), **axes})


def variance_frame(model: Model) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "component": pl.Series(model.component_names, dtype=pl.String),
            "standard_deviation": model.deviations,
            "variance": model.variances,
            "ratio": model.variance_ratios,
            "cumulative_ratio": model.cumulative_ratios,
        }
    )
