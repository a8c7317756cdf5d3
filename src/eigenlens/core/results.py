"""What a sweep found: the record that tables, plots and reports read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Confusion:
    """Cross-validated counts: `counts[i, j]` rows of class i were predicted as class j."""

    classes: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """Cross-validated scores against the number of components."""

    ks: np.ndarray  # ascending
    scores: np.ndarray  # (len(ks), folds); higher is better
    classifier: str  # "KNN", "SVM", "linear", or the estimator's class name
    metric: str  # "accuracy", "balanced accuracy", "R²", or the scorer's name
    n_rows: int  # rows that the folds were cut from
    sampled_from: int | None = None  # the full row count, where those rows are a sample
    confusion: Confusion | None = None  # at k
    baseline: float | None = None  # the score of a guess that ignores the columns
    beats_baseline: bool = False  # by more than luck, allowing for everything that was tried
    settings: Mapping[str, float | str] = field(default_factory=dict)  # the learner's winning ones
    rmse: np.ndarray | None = None  # (len(ks),) of a regression's held-out predictions
    k: int | None = None  # that of `predictions` and `confusion`: chosen_k, unless one was fixed
    predictions: np.ndarray | None = None  # held out, by row; None or NaN where not swept
    others: Mapping[str, float] = field(default_factory=dict)  # best scores of learners not kept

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

    def to_dict(self) -> dict[str, object]:
        """Plain values for JSON, without the predictions."""
        confusion = self.confusion and {
            "classes": self.confusion.classes.tolist(),
            "counts": self.confusion.counts.tolist(),
        }
        return {
            "ks": self.ks.tolist(),
            "mean": json_numbers(self.mean),
            "std": json_numbers(self.std),
            "best_k": self.best_k,
            "chosen_k": self.chosen_k,
            "classifier": self.classifier,
            "settings": dict(self.settings),
            "others": dict(self.others),
            "metric": self.metric,
            "baseline": self.baseline,
            "beats_baseline": self.beats_baseline,
            "rmse": None if self.rmse is None else json_numbers(self.rmse),
            "n_rows": self.n_rows,
            "n_folds": self.scores.shape[1],
            "sampled_from": self.sampled_from,
            "k": self.k,
            "confusion": confusion,
        }

    def score_at(self, k: int) -> float:
        """The mean score at one of `ks`."""
        return float(self.mean[self.ks.tolist().index(k)])

    def __repr__(self) -> str:
        baseline = "" if self.baseline is None else f", baseline {self.baseline:.4g}"
        return (
            f"<Sweep of {len(self.ks)} k: {self.classifier} {self.metric} "
            f"{self.score_at(self.chosen_k):.4g} at chosen_k={self.chosen_k}{baseline}>"
        )

    def _first_within(self, margin: float) -> int:
        best = np.nanmax(self.mean)
        # Equal means of different fold scores can differ in their last bits.
        return int(self.ks[np.argmax(self.mean >= best - margin - 1e-12 * abs(best))])


def json_numbers(values: np.ndarray) -> list[float | None]:
    """JSON has neither infinity nor NaN."""
    return [value if np.isfinite(value) else None for value in values.tolist()]
