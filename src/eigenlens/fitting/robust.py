"""Which rows a robust fit keeps."""

from __future__ import annotations

import numpy as np

from eigenlens.fitting.settings import Settings
from eigenlens.sources.base import Resident


def robust_weights(source: Resident, settings: Settings) -> np.ndarray:
    return np.ones(source.n_rows)
