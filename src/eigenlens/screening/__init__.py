"""Which rows lie far from a model, and why. docs/screening.md gives the definitions."""

from eigenlens.screening.causes import Cause
from eigenlens.screening.limits import Limits, learn_limits
from eigenlens.screening.rows import Screening, cos2, screen
from eigenlens.screening.unusual import Diagnostics, unusual_rows

__all__ = [
    "Cause",
    "Diagnostics",
    "Limits",
    "Screening",
    "cos2",
    "learn_limits",
    "screen",
    "unusual_rows",
]
