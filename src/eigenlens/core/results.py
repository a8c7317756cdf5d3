"""What a sweep and a whole analysis found: the records that tables, plots and reports read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.table import Table


@dataclass(frozen=True, eq=False)
class Confusion:
    """Cross-validated counts: `counts[i, j]` rows of class i were predicted as class j."""

    classes: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True, eq=False)
class Sweep:
    """Cross-validated scores against the number of components."""

    ks: np.ndarray  # ascending
    scores: np.ndarray  # (len(ks), folds); higher is better
    classifier: str  # "KNN", "SVM", or the estimator's class name
    metric: str  # "accuracy", "R²", or the scorer's name
    n_rows: int  # rows that the folds were cut from
    sampled_from: int | None = None  # the full row count, where those rows are a sample
    confusion: Confusion | None = None  # at chosen_k

    @property
    def mean(self) -> np.ndarray:
        return self.scores.mean(axis=1)

    @property
    def std(self) -> np.ndarray:
        return self.scores.std(axis=1)

    @property
    def standard_error(self) -> np.ndarray:
        return self.std / np.sqrt(max(self.scores.shape[1] - 1, 1))

    @property
    def best_k(self) -> int:
        """The k of the highest mean score; the smallest such k on a tie."""
        return self._first_within(0.0)

    @property
    def chosen_k(self) -> int:
        """The smallest k within one standard error of the best."""
        return self._first_within(self.standard_error[self.ks == self.best_k][0])

    def _first_within(self, margin: float) -> int:
        best = np.nanmax(self.mean)
        # Equal means of different fold scores can differ in their last bits.
        return int(self.ks[np.argmax(self.mean >= best - margin - 1e-12 * abs(best))])


@dataclass(frozen=True, eq=False)
class Findings:
    """Everything that the report, the figures and the CSV files show."""

    table: Table  # the rows analysed, gaps filled; a sample where the input was streamed
    full_model: Model  # every component computed: at least those of `model`, often all
    scores: np.ndarray  # (table.n_rows, m): the first m of full_model's scores, m >= k
    k: int  # the number of components kept
    reason: str  # one sentence: which k, and why
    rules: Mapping[str, int] = field(default_factory=dict)  # k by each rule, keyed by its title
    sweep: Sweep | None = None
    notes: tuple[str, ...] = ()  # plain sentences on all that was done to the data

    @property
    def model(self) -> Model:
        """The model of the k components kept."""
        return self.full_model.truncated(self.k)
