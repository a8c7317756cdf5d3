"""Helpers, under the names that the views still import."""

from eigenlens.screening.residuals import dense_rows, standardised

__all__ = ["dense_rows", "standardised"]
