"""The tables of loadings.csv and variance.csv."""

from __future__ import annotations

import numpy as np
import polars as pl

from eigenlens.core.interpretation.quality import loadings
from eigenlens.pipeline.findings import Findings


def n_written(findings: Findings) -> int:
    """Components in scores.csv and loadings.csv: those kept, and at least the two of the map."""
    return min(max(findings.k, 2), findings.full_model.n_components)


def loadings_table(findings: Findings) -> pl.DataFrame:
    """`feature`, then the unit-length axis of each component written."""
    model = findings.full_model.truncated(n_written(findings))
    axes = dict(zip(model.component_names, np.ascontiguousarray(loadings(model).T), strict=True))
    return pl.DataFrame({"feature": pl.Series(findings.table.features, dtype=pl.String), **axes})


def variance_table(findings: Findings) -> pl.DataFrame:
    """One row for each component computed."""
    model = findings.full_model
    return pl.DataFrame(
        {
            "component": pl.Series(model.component_names, dtype=pl.String),
            "standard_deviation": model.deviations,
            "variance": model.variances,
            "ratio": model.variance_ratios,
            "cumulative_ratio": model.cumulative_ratios,
        }
    )
