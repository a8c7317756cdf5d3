"""What the user asked of a fit."""

from __future__ import annotations

import re
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from eigenlens.core.model import Missing
from eigenlens.core.rules import RULE_TITLES
from eigenlens.errors import InputError

Components = int | float | str | None


@dataclass(frozen=True, eq=False)
class Settings:
    n_components: Components = None
    scale: bool = False
    whiten: bool = False
    missing: Missing = "error"
    solver: str = "auto"
    seed: int = 0
    feature_names: tuple[str, ...] | None = None
    indicator_weights: np.ndarray | None = None  # as `column_scale` takes them
    center: bool = True
    robust: bool = False
    kept: int | None = None  # where the model will be cut to this many components afterwards

    def __post_init__(self) -> None:
        object.__setattr__(self, "n_components", _plain(self.n_components))
        if self.missing not in ("error", "impute"):
            raise InputError(f"missing must be 'error' or 'impute', not {self.missing!r}.")

    @property
    def count(self) -> int | None:
        return self.n_components if isinstance(self.n_components, int) else None

    @property
    def gap_rank(self) -> int | None:
        """The rank at which gaps are filled; None leaves it to the data."""
        return self.kept or self.count


def recall_share(wanted: object) -> float | None:
    """The 0.9 of "recall:0.9"; None for anything else."""
    found = isinstance(wanted, str) and re.fullmatch(r"recall:(0?\.\d+|1(\.0*)?)", wanted)
    return float(found[1]) if found else None


def _plain(wanted: object) -> Components:
    if wanted is None or (
        isinstance(wanted, str) and (wanted in RULE_TITLES or recall_share(wanted))
    ):
        return wanted
    if isinstance(wanted, Integral) and int(wanted) >= 0:
        return int(wanted)
    if isinstance(wanted, Real) and 0 < float(wanted) < 1:
        return float(wanted)
    raise InputError(
        f"The number of components cannot be {wanted!r}. Give a count, a variance fraction "
        f"between 0 and 1, recall:0.9, or one of: {', '.join(RULE_TITLES)}."
    )
