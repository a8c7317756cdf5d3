"""Dask arrays and frames: as a source, and mapped lazily."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.core.arrays import Data, Matrix
from eigenlens.errors import InputError
from eigenlens.sources import is_sparse, resident
from eigenlens.sources.base import Resident
from eigenlens.sources.inputs import as_matrix, as_weights, column_names
from eigenlens.sources.partitioned import Partitions, Parts
from eigenlens.sources.scheduler import dask, on_one_core
from eigenlens.sources.scheduler import spread as spread


def width_of(data: Data) -> int:
    width = len(data.columns) if hasattr(data, "columns") else data.shape[-1]
    if data.ndim != 2 or np.isnan(width):
        raise InputError(
            f"Expected a 2D Dask array with a known column count, got shape {data.shape}. "
            "Reshape it, or call compute_chunk_sizes()."
        )
    return int(width)


def is_single(data: Data) -> bool:
    return all(
        kind == np.float32 for kind in (data.dtypes if hasattr(data, "columns") else [data.dtype])
    )


def from_collection(data: Data, weights: Data) -> Partitions:
    """The source for a Dask array or frame, however it is chunked."""
    width = width_of(data)
    if hasattr(data, "columns"):
        rows = [[piece] for piece in data.to_delayed()]
        sizes: Sequence[float] = [np.nan] * len(rows)
    else:
        rows, sizes = data.to_delayed().tolist(), data.chunks[0]
    if weights is not None and np.isnan(sizes).any():
        sizes = dask.compute(*(dask.delayed(np.size)(pieces[0], 0) for pieces in rows))
    starts = np.cumsum([0, *sizes])
    split: Sequence[np.ndarray | None] = [None] * len(rows)
    if weights is not None:
        split = np.split(np.asarray(as_weights(weights, starts[-1])), starts[1:-1])
    opener = partial(_open, column_names(data))
    tasks = [(opener, i, starts[i], split[i], *pieces) for i, pieces in enumerate(rows)]
    return Partitions(Parts(tuple, lambda: tasks), width, is_single(data))


def _open(
    names: Sequence[str] | None, index: int, start: float, weights: np.ndarray | None, *pieces: Data
) -> Resident:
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


def map_rows(
    data: Data, apply: Callable[[Resident], Matrix], names: Sequence[str], dtype: DTypeLike
) -> Data:
    """A lazy collection of the same kind, whose parts are `apply` of those of `data`."""
    given = column_names(data)

    def run(piece: Data, index: int, start: float) -> np.ndarray:
        part = _open(given, index, start, None, piece)
        return on_one_core(apply, part) if part.n_rows else np.empty((0, len(names)), dtype)

    if hasattr(data, "columns"):
        import pandas

        def on_frame(piece: Data, partition_info: Data = None) -> Data:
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
