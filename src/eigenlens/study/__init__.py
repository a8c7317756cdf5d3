"""Whole jobs, from a file or a frame to results. The command line only calls these."""

from eigenlens.study.analysis import analyze
from eigenlens.study.result import Study

__all__ = ["Study", "analyze"]
