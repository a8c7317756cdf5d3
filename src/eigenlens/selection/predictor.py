"""A learner fitted to scores, which can be saved without a pickle and used again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import is_continuous, is_known
from eigenlens.core.results import Sweep
from eigenlens.selection.prediction import predict_from_scores
from eigenlens.selection.validation import Progress, Validation


@dataclass(frozen=True, eq=False)
class Predictor:
    train: np.ndarray
    labels: np.ndarray
    classifier: Data

    @property
    def classes(self) -> np.ndarray | None:
        return None if is_continuous(self.labels) else np.unique(self.labels)

    @property
    def can_save(self) -> bool:
        return isinstance(self.classifier, str)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return predict_from_scores(self.train, self.labels, scores, self.classifier)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return 1.0 * (self.predict(scores)[:, None] == self.classes)

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> tuple[str, float]:
        return "accuracy", float((labels == predictions).mean())

    def state(self) -> tuple[dict[str, object], dict[str, np.ndarray]]:
        return {"learner": self.classifier, "labels": self.labels.tolist()}, {"train": self.train}


def train_predictor(
    scores: np.ndarray,
    labels: np.ndarray,
    validation: Validation,
    sweep: Sweep | None,
    progress: Progress,
) -> Predictor:
    known = is_known(labels)
    return Predictor(scores[known], labels[known], validation.classifier or "knn")


def load_predictor(
    record: Mapping[str, Data], arrays: Mapping[str, np.ndarray], n_components: int
) -> Predictor:
    return Predictor(arrays["train"], np.array(record["labels"]), record["learner"])
