"""Parts that Dask holds or reads: summarised where they are, and merged up a tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from eigenlens.errors import InputError, import_extra
from eigenlens.kernels.threads import single_threaded
from eigenlens.sources import is_sparse, resident
from eigenlens.sources.base import Resident
from eigenlens.sources.inputs import as_matrix, as_weights, column_names
from eigenlens.sources.partitioned import Partitioned, Result, merge_present

_FAN_IN = 8

dask = import_extra("dask", "dask")


class DaskSource(Partitioned):
    """Each part is a tuple of arguments, delayed or plain, that `opener` makes a `Resident` of."""

    def __init__(
        self,
        opener: Callable[..., Resident],
        parts: Sequence[tuple[Any, ...]],
        n_features: int,
        single: bool,
    ) -> None:
        self.opener, self.parts = opener, parts
        self.n_features, self.single = n_features, single

    def fold(
        self, summarise: Callable[[Resident], Result | None], merge: Callable[[Any, Any], Result]
    ) -> Result | None:
        return tree_fold(partial(_summarise, self.opener, summarise), merge, self.parts)


def _summarise(opener: Callable[..., Resident], summarise: Any, *arguments: Any) -> Any:
    part = opener(*arguments)
    return summarise(part) if part.n_rows else None


def tree_fold(
    task: Callable[..., Any], merge: Callable[[Any, Any], Any], parts: Sequence[tuple[Any, ...]]
) -> Any:
    """`task` of every part on the current scheduler, merged in a fixed order."""
    # As one node, so that the arrays it holds travel once to each worker.
    shared = dask.delayed([task], traverse=False)
    level = [dask.delayed(_run)(shared, *part) for part in parts]
    while len(level) > 1:
        groups = range(0, len(level), _FAN_IN)
        level = [dask.delayed(_merge_all)(merge, *level[i : i + _FAN_IN]) for i in groups]
    return level[0].compute() if level else None


def spread(task: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    """`task` of each item on the current scheduler."""
    call = dask.delayed(_run)
    return list(dask.compute(*(call([partial(task, item)]) for item in items)))


def _run(shared: list[Callable[..., Any]], *arguments: Any) -> Any:
    with single_threaded():  # the scheduler already runs one task per core
        return shared[0](*arguments)


def _merge_all(merge: Callable[[Any, Any], Any], *summaries: Any) -> Any:
    return reduce(partial(merge_present, merge), summaries)


def width_of(data: Any) -> int:
    width = len(data.columns) if hasattr(data, "columns") else data.shape[-1]
    if data.ndim != 2 or np.isnan(width):
        raise InputError(
            f"Expected a 2D Dask array with a known column count, got shape {data.shape}. "
            "Reshape it, or call compute_chunk_sizes()."
        )
    return int(width)


def is_single(data: Any) -> bool:
    return all(
        kind == np.float32 for kind in (data.dtypes if hasattr(data, "columns") else [data.dtype])
    )


def from_collection(data: Any, weights: Any) -> DaskSource:
    """The source for a Dask array or frame, however it is chunked."""
    width = width_of(data)
    if hasattr(data, "columns"):
        rows = [[piece] for piece in data.to_delayed()]
        sizes: Any = [np.nan] * len(rows)
    else:
        rows, sizes = data.to_delayed().tolist(), data.chunks[0]
    if weights is not None and np.isnan(sizes).any():
        sizes = dask.compute(*(dask.delayed(np.size)(pieces[0], 0) for pieces in rows))
    starts = np.cumsum([0, *sizes])
    split: Any = [None] * len(rows)
    if weights is not None:
        split = np.split(np.asarray(as_weights(weights, starts[-1])), starts[1:-1])
    parts = [(i, starts[i], split[i], *pieces) for i, pieces in enumerate(rows)]
    return DaskSource(partial(_open, column_names(data)), parts, width, is_single(data))


def _open(names: Any, index: int, start: float, weights: Any, *pieces: Any) -> Resident:
    if len(pieces) > 1 and is_sparse(pieces[0]):
        import scipy.sparse

        pieces = (scipy.sparse.hstack(pieces),)
    try:
        matrices = [as_matrix(piece) for piece in pieces]
    except InputError as error:
        raise InputError(f"In partition {index}: {error}") from error
    values = matrices[0] if len(matrices) == 1 else np.hstack(matrices)
    if np.isnan(start):
        return resident(values, weights, names, 0, f" of partition {index}")
    return resident(values, weights, names, int(start), f", in partition {index}")


def map_rows(data: Any, apply: Callable[[Resident], Any], names: Sequence[str], dtype: Any) -> Any:
    """A lazy collection of the same kind, whose parts are `apply` of those of `data`."""
    given = column_names(data)

    def run(piece: Any, index: int, start: float) -> np.ndarray:
        part = _open(given, index, start, None, piece)
        return _run([apply], part) if part.n_rows else np.empty((0, len(names)), dtype)

    if hasattr(data, "columns"):
        import pandas

        def on_frame(piece: Any, partition_info: Any = None) -> Any:
            values = run(piece, partition_info["number"], np.nan)
            return pandas.DataFrame(values, piece.index, list(names), dtype)

        meta = pandas.DataFrame(index=data._meta.index, columns=list(names), dtype=dtype)
        return data.map_partitions(on_frame, meta=meta)
    starts = np.cumsum([0, *data.chunks[0]])
    return data.rechunk({1: -1}).map_blocks(
        lambda piece, block_id: run(piece, block_id[0], starts[block_id[0]]),
        chunks=(data.chunks[0], (len(names),)),
        meta=np.empty((0, 0), dtype),
    )
