"""Data that comes in parts: blocks of a file or a pipe, batches, folds, or Dask's partitions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Generic, TypeVar

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments
from eigenlens.sources.base import Resident, Source

Part = TypeVar("Part")
Other = TypeVar("Other")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Parts(Generic[Part]):
    """Consecutive parts, read when they are needed: here by `read`, or by Dask's workers.

    Each of the `tasks` is a function and its arguments, plain or delayed, that gives one part.
    """

    read: Callable[[], Iterable[object]]
    tasks: Callable[[], Sequence[tuple[object, ...]]] | None = None
    conversions: tuple[Callable[..., object], ...] = ()

    def map(self, convert: Callable[[Part], Other]) -> Parts[Other]:
        return Parts(self.read, self.tasks, (*self.conversions, convert))

    def __iter__(self) -> Iterator[Part]:
        return map(partial(_converted, self.conversions), self.read())

    def reduce(
        self, summarise: Callable[[Part], Result | None], merge: Callable[[Result, Result], Result]
    ) -> Result | None:
        """The merge, in order, of every part's summary; None stands for no rows."""
        if self.tasks is not None:
            from eigenlens.sources.scheduler import reduce_on_workers

            task = partial(_converted, (*self.conversions, summarise))
            return reduce_on_workers(task, partial(merge_present, merge), self.tasks())
        total = None
        for part in self:
            total = merge_present(merge, total, summarise(part))
        return total


class OnePart(Parts[Part]):
    """A part that is held, and so converted once and at once."""

    def __init__(self, part: Part) -> None:
        super().__init__(lambda: [part])

    def map(self, convert: Callable[[Part], Other]) -> OnePart[Other]:
        return OnePart(convert(next(iter(self))))


def _converted(conversions: Sequence[Callable[..., object]], part: object) -> Other:  # type: ignore[type-var]
    for convert in conversions:
        part = convert(part)
    return part  # type: ignore[return-value]


def merge_present(
    merge: Callable[[Result, Result], Result], first: Result | None, second: Result | None
) -> Result | None:
    if first is None or second is None:
        return second if first is None else first
    return merge(first, second)


class Partitions(Source):
    """Each part is summarised in memory, and the summaries merged."""

    n_rows: int | None = None

    def __init__(
        self,
        parts: Parts[Resident] | Callable[[], Iterable[Resident]],
        n_features: int,
        is_float32: bool,
        rereadable: bool = True,
    ) -> None:
        self.parts: Parts[Resident] = parts if isinstance(parts, Parts) else Parts(parts)
        self.n_features, self.is_float32, self.rereadable = n_features, is_float32, rereadable

    def moments(self, full: bool) -> Moments | None:
        return self.parts.reduce(partial(_moments, full), Moments.merge)

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        image: np.ndarray | None = self.parts.reduce(
            partial(_scatter_times, centring, vectors), add
        )
        assert image is not None
        return image


def _moments(full: bool, part: Resident) -> Moments | None:
    return part.moments(full) if part.n_rows else None


def _scatter_times(centring: Centring, vectors: np.ndarray, part: Resident) -> np.ndarray | None:
    return part.scatter_times(centring, vectors) if part.n_rows else None
