"""How far from a model a good new row may lie."""

from __future__ import annotations

import math
from dataclasses import dataclass

from eigenlens.core.arrays import Matrix
from eigenlens.core.model import Model
from eigenlens.fitting import Settings
from eigenlens.screening.outliers import CONFIDENCE, error_limit, hotelling_limit
from eigenlens.screening.residuals import fill_gaps


@dataclass(frozen=True)
class Limits:
    """Plain numbers, for the model file. None where a distance can tell nothing."""

    t2: float | None
    spe: float | None
    t2_far: float | None
    spe_far: float | None
    confidence: float = CONFIDENCE


def learn_limits(model: Model, values: Matrix, settings: Settings) -> Limits | None:
    values = fill_gaps(model, values[:2000])[0]
    t2 = hotelling_limit(model, CONFIDENCE, True)
    spe = error_limit(model, model.n_components, values, CONFIDENCE)
    return Limits(*(None if math.isnan(x) else x for x in (t2, spe, 4 * t2, 4 * spe)))
