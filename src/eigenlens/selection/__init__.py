"""Choosing the number of components by how well they predict a label."""

from eigenlens.selection.prediction import predict
from eigenlens.selection.sweeping import sweep

__all__ = ["predict", "sweep"]
