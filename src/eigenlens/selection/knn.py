"""K nearest neighbours for every number of components, and of neighbours, at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.errors import UnusableLabelError
from eigenlens.fitting.nearest import product_search
from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.neighbours import GROUP
from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.messages import option
from eigenlens.selection.knn_search import Search, leaf_search, plain_search, tree_order
from eigenlens.selection.learner import (
    USUAL_FOLDS,
    Advance,
    Estimator,
    FittedLearner,
    Fold,
    Learner,
    Setting,
    in_unit,
    plain_unit,
    weighting,
)

DEFAULT_NEIGHBOURS = 5
_SECONDS_PER_DISTANCE = 1e-9  # for each pass that NumPy makes over it
_SECONDS_PER_TREE = 5e-4  # for the smallest one
_MOST_PLAIN_ROWS = 5000
_LEAST_QUERIES = 64  # fewer do not repay building a tree


@dataclass(frozen=True, eq=False)
class Knn(Learner):
    neighbours: Sequence[int] = (DEFAULT_NEIGHBOURS,)
    weightings: Sequence[np.ndarray | None] = (None,)  # what each class's votes count for
    name = "KNN"
    is_slow = False

    @property
    def settings(self) -> Sequence[Setting]:
        return [
            {"neighbors": count, **weighting(weights)}
            for weights in self.weightings
            for count in self.neighbours
        ]

    def estimators(self, classes: np.ndarray | None) -> Sequence[Estimator]:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        kind = KNeighborsRegressor if classes is None else KNeighborsClassifier
        return [kind(count) for count in self.neighbours]

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return n_rows > 5000

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        count = max(self.neighbours)
        _require_rows(count, len(fold.train))
        fold = fold.in_plain_units(ks[-1])
        train, test = fold.train, fold.test
        search, order, depth = _sweep_search(train, test, ks, count)
        predictions = np.empty((len(self.settings), len(ks), len(test)), fold.targets.dtype)

        def answer(part: slice) -> None:
            seen = np.ascontiguousarray(fold.targets[search(order[part]).T])
            if fold.classes is None:
                answers = [seen[:first].mean(axis=0) for first in self.neighbours]
            else:
                answers = [a for w in self.weightings for a in _votes(seen, self.neighbours, w)]
            predictions[:, :, order[part]] = answers
            advance(len(ks) * (part.stop - part.start) / len(test))

        parallel_map(answer, spans(len(test), depth))
        return predictions

    def fit(self, scores: np.ndarray, targets: np.ndarray, classes: np.ndarray | None) -> FittedKnn:
        _require_rows(self.neighbours[0], len(scores))
        weights = self.weightings[0]
        if weights is None:
            weights = np.ones(0 if classes is None else len(classes))
        return FittedKnn(scores, targets, np.array(self.neighbours[:1]), weights)


@dataclass(frozen=True, eq=False)
class FittedKnn(FittedLearner):
    """Each way of searching is prepared once, when first needed. They find the same rows."""

    train: np.ndarray  # (n, k) the training rows' scores
    targets: np.ndarray  # (n,)
    neighbours: np.ndarray  # (1,)
    weights: np.ndarray  # (classes,) what a vote for each counts for; empty for a regression

    about_probabilities = "A class's probability is its share of the nearest neighbours' votes."

    def is_sound(self, n_components: int, n_classes: int) -> bool:
        n_rows, codes = len(self.train), self.targets
        return (
            (self.train.shape, codes.shape) == ((n_rows, n_components), (n_rows,))
            and (self.neighbours.shape, self.weights.shape) == ((1,), (n_classes,))
            and 1 <= int(self.neighbours[0]) <= n_rows
            and bool((self.weights > 0).all())
            and (
                not n_classes
                or (codes.dtype.kind == "i" and 0 <= codes.min() <= codes.max() < n_classes)
            )
        )

    def predict(self, scores: np.ndarray) -> np.ndarray:
        seen = self.targets[self._nearest(scores)]
        if not len(self.weights):
            return np.asarray(seen.mean(axis=1))
        return _votes(np.ascontiguousarray(seen.T), [seen.shape[1]], self.weights)[0]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(scores), len(self.weights)))
        np.add.at(counts, (np.arange(len(scores))[:, None], self.targets[self._nearest(scores)]), 1)
        votes = counts * self.weights
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def _nearest(self, scores: np.ndarray) -> np.ndarray:
        # Further out, every training row is equally far, and float32 squares would overflow.
        queries = np.clip(in_unit(scores, self._unit), -1e12, 1e12)
        saving = _SECONDS_PER_DISTANCE * len(queries) * len(self.train) * (1 + scores.shape[1] / 50)
        if len(queries) < _LEAST_QUERIES or not worth_assembling(saving, on_any_cpu=True):
            return self._by_products(queries)
        search, order = self._by_leaves, tree_order(queries, GROUP)
        parts = spans(len(queries), _leaf_depth(self.train))
        nearest = np.empty((len(queries), int(self.neighbours[0])), np.int32)
        nearest[order] = np.concatenate(
            parallel_map(lambda p: search(queries[order[p]])[:, 0], parts)
        )
        return nearest

    @cached_property
    def _unit(self) -> float:
        return plain_unit(self.train)

    @cached_property
    def _rows(self) -> np.ndarray:
        return in_unit(self.train, self._unit)

    @cached_property
    def _by_products(self) -> Callable[[np.ndarray], np.ndarray]:
        return product_search(self._rows, int(self.neighbours[0]))

    @cached_property
    def _by_leaves(self) -> Search:
        return leaf_search(self._rows, [self.train.shape[1]], int(self.neighbours[0]))

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        """Without the searches, which are closures and cannot be pickled."""
        return FittedKnn, (self.train, self.targets, self.neighbours, self.weights)


def _sweep_search(
    train: np.ndarray, test: np.ndarray, ks: Sequence[int], count: int
) -> tuple[Search, np.ndarray, int]:
    """A search that takes positions in `test`, their best order, and how many at a time."""
    passes = len(ks) * (1 + count / 3) + 2 * ks[-1]
    saving = _SECONDS_PER_DISTANCE * len(train) * len(test) * passes - _SECONDS_PER_TREE
    if worth_assembling(USUAL_FOLDS * saving, on_any_cpu=True):
        search, order, depth = (
            leaf_search(train, ks, count),
            tree_order(test, GROUP),
            _leaf_depth(train),
        )
    elif len(train) > _MOST_PLAIN_ROWS:
        each_k = [product_search(train[:, :k], count)(test[:, :k]).astype(np.int32) for k in ks]
        return np.stack(each_k, axis=1).__getitem__, np.arange(len(test)), 256
    else:
        search, order = plain_search(train, ks, count), np.arange(len(test))
        depth = 60_000 // len(train)
    return lambda rows: search(test[rows]), order, depth


def _require_rows(count: int, n_rows: int) -> None:
    if n_rows < count:
        raise UnusableLabelError(
            f"KNN needs {count} training rows, and there are {n_rows}. "
            f"Give more rows, or {option('neighbors', n_rows)}."
        )


def _leaf_depth(train: np.ndarray) -> int:
    """Queries for one call of the compiled search: few enough that a stop is noticed soon."""
    return int(np.clip(2e9 // train.size // 16, 1, 16)) * 16


def _votes(seen: np.ndarray, counts: Sequence[int], weights: np.ndarray | None) -> list[np.ndarray]:
    """The leading class among the first `count` along the first axis, for each count.

    The lowest wins a tie, as in scikit-learn. Only the class just seen can take the lead.
    """
    leaders, most = [], np.zeros(seen.shape[1:], np.int16)
    leader, tally_type = seen[0], np.int16 if len(seen) < 2**15 else np.int32
    for place, latest in enumerate(seen):
        votes = (seen[: place + 1] == latest).sum(axis=0, dtype=tally_type)
        if weights is not None:
            votes = votes * weights[latest]
        leader = np.where((votes > most) | (votes == most) & (latest < leader), latest, leader)
        most = np.maximum(votes, most)
        leaders.append(leader)
    return [leaders[count - 1] for count in counts]
