"""The source that suits whatever a caller passes as X."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.kernels.threads import spans
from eigenlens.sources import resident
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.inputs import as_matrix, as_weights, column_labels, is_dask, is_pandas
from eigenlens.sources.partitioned import Partitions

_FRAME_BLOCK_CELLS = 6_000_000


def open_source(
    data: Any, weights: Any, names: tuple[str, ...] | None, in_blocks: bool = False
) -> Source:
    """With `in_blocks`, a tall frame that would have to be copied is converted part by part."""
    if is_dask(data):
        with holding_off_forks():
            from eigenlens.sources.distributed import from_collection

        return from_collection(data, weights)
    if in_blocks and _is_tall_frame_of_many_buffers(data):
        return _frame_blocks(data, as_weights(weights, len(data)), names)
    return open_resident(data, names, weights)


def open_resident(data: Any, names: tuple[str, ...] | None, weights: Any = None) -> Resident:
    """For work that needs every row at hand."""
    values = require_cells(as_matrix(data.compute() if is_dask(data) else data))
    return resident(values, as_weights(weights, values.shape[0]), names)


def require_cells(values: Any) -> Any:
    for size, what in zip(values.shape, ("sample", "feature"), strict=True):
        if not size:
            raise InputError(
                f"Found array with 0 {what}(s) (shape={tuple(values.shape)}) while a minimum of "
                "1 is required. Check how X was selected."
            )
    return values


def _is_tall_frame_of_many_buffers(data: Any) -> bool:
    if column_labels(data) is None or not hasattr(data, "shape"):
        return False
    n_rows, width = data.shape
    if n_rows * width < 2 * _FRAME_BLOCK_CELLS or width > 2000:
        return False
    return not (is_pandas(data) and np.may_share_memory(*(data[:2].to_numpy() for _ in "ab")))


def _frame_blocks(frame: Any, weights: np.ndarray | None, names: Any) -> Partitions:
    n_rows, width = frame.shape
    by_position = frame.iloc if is_pandas(frame) else frame

    def parts() -> Iterator[Resident]:
        for rows in spans(n_rows, _FRAME_BLOCK_CELLS // width):
            share = None if weights is None else weights[rows]
            yield resident(as_matrix(by_position[rows]), share, names, rows.start)

    source = Partitions(parts, width, as_matrix(by_position[:1]).dtype == np.float32)
    source.n_rows = n_rows
    return source
