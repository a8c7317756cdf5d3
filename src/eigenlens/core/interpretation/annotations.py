"""How columns that took no part in the PCA relate to its components."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from eigenlens.core.interpretation.quantiles import f_quantile
from eigenlens.core.labels import is_continuous, is_known


@dataclass(frozen=True, eq=False)
class Relation:
    """One annotation against each component, over the rows where it is known."""

    correlations: np.ndarray | None  # None for classes
    shares: np.ndarray  # of each component's variance: r² for numbers, η² for classes
    n_rows: int
    n_terms: int  # degrees of freedom of the fit: 1, or the classes less 1

    @property
    def p_values(self) -> np.ndarray:
        """Of the F test, which for numbers is the two-sided t test of the correlation."""
        from scipy.special import betainc

        spare = self.n_rows - self.n_terms - 1
        if min(spare, self.n_terms) < 1:
            return np.full(len(self.shares), np.nan)
        return betainc(spare / 2, self.n_terms / 2, 1 - self.shares)

    def beats_chance(self, component: int, level: float) -> bool:
        """Whether the p-value is below `level`, found without SciPy's slow import."""
        spare, share = self.n_rows - self.n_terms - 1, self.shares[component]
        if min(spare, self.n_terms) < 1:
            return False
        needed = f_quantile(self.n_terms, spare, 1 - level)
        return bool(share * spare > needed * (1 - share) * self.n_terms)


def relate(scores: np.ndarray, annotation: np.ndarray) -> Relation:
    known = is_known(annotation)
    if annotation.dtype.kind == "f":
        known &= np.isfinite(annotation)
    n_rows = int(known.sum())
    if n_rows < 2:
        return Relation(None, np.full(scores.shape[1], np.nan), n_rows, 0)
    axes = _unit_columns(scores[known])
    if is_continuous(annotation):
        correlations = np.clip(_unit_columns(annotation[known, None])[:, 0] @ axes, -1, 1)
        return Relation(correlations, correlations**2, n_rows, 1)
    classes, codes = encode_classes(annotation[known])
    sums = np.stack([np.bincount(codes, weights=axis) for axis in axes.T])
    shares = np.minimum((sums**2 / np.bincount(codes)).sum(axis=1), 1.0)
    return Relation(None, shares, n_rows, len(classes) - 1)


def encode_classes(labels: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The classes' names in reading order, and each row's position among them (-1: unknown)."""
    if labels.dtype.kind in "fiub":
        known, codes = is_known(labels), np.full(len(labels), -1)
        classes, codes[known] = np.unique(labels[known], return_inverse=True)
        return [_class_name(value) for value in classes], codes
    cells = labels.tolist()
    texts = {cell: str(cell) for cell in set(cells) if cell is not None and cell == cell}
    names = sorted(set(texts.values()), key=_reading_order)
    places = dict(zip(names, range(len(names)), strict=True))
    code_of = {cell: places[text] for cell, text in texts.items()}.get
    return names, np.fromiter(map(code_of, cells, repeat(-1)), int, len(cells))


def _class_name(value: object) -> str:
    """A column with gaps holds its whole numbers as floats; 3.0 was typed as 3."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _reading_order(name: str) -> tuple[str, str]:
    """Puts "site 2" before "site 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name


def _unit_columns(columns: np.ndarray) -> np.ndarray:
    """Centred and of length 1; NaN where constant."""
    columns = columns.astype(np.float64)
    spans = np.ptp(columns, axis=0)
    centred = (columns - columns.mean(axis=0)) / np.where(spans > 0, spans, np.nan)
    return centred / np.linalg.norm(centred, axis=0)
