"""Data that comes in parts: blocks of a file, batches, or folds."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments
from eigenlens.sources.base import Resident, Source

Result = TypeVar("Result")


class Partitioned(Source):
    """Each part is summarised in memory, and the summaries merged."""

    n_rows: int | None = None

    @abstractmethod
    def fold(
        self, summarise: Callable[[Resident], Result | None], merge: Callable[[Any, Any], Result]
    ) -> Result | None:
        """The merge of every part's summary; None stands for no rows."""

    def moments(self, full: bool) -> Moments | None:
        return self.fold(partial(_moments, full), Moments.merge)

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        image = self.fold(partial(_scatter_times, centring, vectors), np.add)
        assert image is not None
        return image


def _moments(full: bool, part: Resident) -> Moments | None:
    return part.moments(full)


def _scatter_times(centring: Centring, vectors: np.ndarray, part: Resident) -> np.ndarray:
    return part.scatter_times(centring, vectors)


def merge_present(merge: Callable[[Any, Any], Result], first: Any, second: Any) -> Result | None:
    if first is None or second is None:
        return second if first is None else first
    return merge(first, second)


class Partitions(Partitioned):
    """Parts that are read one after another, in this process."""

    def __init__(
        self,
        parts: Callable[[], Iterable[Resident]],
        n_features: int,
        single: bool,
        rereadable: bool = True,
    ) -> None:
        self.parts, self.n_features = parts, n_features
        self.single, self.rereadable = single, rereadable

    def fold(
        self, summarise: Callable[[Resident], Result | None], merge: Callable[[Any, Any], Result]
    ) -> Result | None:
        total = None
        for part in self.parts():
            if part.n_rows:
                total = merge_present(merge, total, summarise(part))
        return total
