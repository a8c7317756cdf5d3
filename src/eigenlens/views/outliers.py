"""The outlier statistics, under the names that the views still import."""

from eigenlens.core.results import Findings
from eigenlens.screening.outliers import (
    CONFIDENCE,
    Outliers,
    find_outliers,
    fitted_outliers,
    outlier_terms,
)

__all__ = ["CONFIDENCE", "Outliers", "find_outliers", "fitted_outliers", "outlier_terms"]


def study_outliers(findings: Findings, confidence: float = CONFIDENCE) -> Outliers:
    scores = findings.scores[:, : findings.k]
    return find_outliers(findings.full_model, findings.table.values, scores, None, confidence)
