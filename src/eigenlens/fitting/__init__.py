"""From a source to a model: scan, solve, and apply the rule for k."""

from eigenlens.fitting.entry import fit
from eigenlens.fitting.settings import Settings

__all__ = ["Settings", "fit"]
