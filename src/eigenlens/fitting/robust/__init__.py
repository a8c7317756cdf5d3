"""A fit that up to a quarter of bad rows cannot bend. docs/screening.md describes the method."""

from eigenlens.fitting.robust.search import robust_fit, robust_weights

__all__ = ["robust_fit", "robust_weights"]
