"""Work handed to Dask's current scheduler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TypeVar

from eigenlens.errors import import_extra
from eigenlens.kernels.threads import single_threaded

Item = TypeVar("Item")
Result = TypeVar("Result")

_FAN_IN = 8

dask = import_extra("dask", "dask")


def reduce_on_workers(
    summarise: Callable[..., Result | None],
    merge: Callable[[Result | None, Result | None], Result | None],
    tasks: Sequence[tuple[object, ...]],
) -> Result | None:
    """The summary of what each task gives, merged up a tree in a fixed order."""
    # As one node, so that the arrays it holds travel once to each worker.
    shared = dask.delayed([summarise], traverse=False)
    level = [dask.delayed(_summarise)(shared, *task) for task in tasks]
    while len(level) > 1:
        groups = range(0, len(level), _FAN_IN)
        level = [dask.delayed(reduce)(merge, level[i : i + _FAN_IN]) for i in groups]
    return level[0].compute() if level else None


def spread(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`task` of each item."""
    calls = (dask.delayed(partial(on_one_core, task, item), traverse=False)() for item in items)
    return list(dask.compute(*calls))


def on_one_core(task: Callable[[Item], Result], item: Item) -> Result:
    with single_threaded():  # the scheduler already runs one task per core
        return task(item)


def _summarise(
    shared: list[Callable[..., Result]], read: Callable[..., object], *arguments: object
) -> Result:
    return on_one_core(lambda given: shared[0](read(*given)), arguments)
