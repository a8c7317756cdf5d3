"""Whether a table is held whole or streamed."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from eigenlens.core.memory import fits
from eigenlens.io import ReadOptions, open_stream
from eigenlens.io.assembly import concatenated
from eigenlens.io.paths import expand, is_paths
from eigenlens.sources import is_sparse
from eigenlens.study.dataset import Dataset, Held, Progress, drained
from eigenlens.study.streamed import Streamed

_HELD_FOR_FIT = 130e6  # bytes of values
_HELD_FOR_STUDY = 400e6
_WIDEST_STREAMED = 4096


def open_for_fit(source: Any, options: ReadOptions, on_dask: bool, progress: Progress) -> Dataset:
    return _open(source, options, _HELD_FOR_FIT, on_dask, progress)


def open_for_study(source: Any, options: ReadOptions, on_dask: bool, progress: Progress) -> Dataset:
    """For work that reads the rows more than once, which a pipe allows only by holding them."""
    can_reread = not is_paths(source) or all(Path(name).is_file() for name in expand(source))
    return _open(source, options, _HELD_FOR_STUDY if can_reread else math.inf, on_dask, progress)


def _open(
    source: Any, options: ReadOptions, hold_bytes: float, on_dask: bool, progress: Progress
) -> Dataset:
    """Values of up to `hold_bytes` are held in memory, and so are wide or sparse ones that fit."""
    progress("Reading", None)
    stream = open_stream(source, options)
    head = stream.head
    if on_dask and is_paths(source):
        return Streamed(stream, stream.blocks(), [], True, progress)
    must_hold = not is_paths(source) or is_sparse(head.values)
    is_wide = len(head.features) > _WIDEST_STREAMED
    blocks, held, size = stream.blocks(), [], 0
    for block in blocks:
        progress("Reading", stream.fraction_read)
        held.append(block)
        size += 0 if must_hold else block.values.nbytes
        expected = size / ((stream.rereadable and stream.fraction_read) or 1.0)
        if (
            stream.fraction_read != 1
            and expected > hold_bytes
            and not (is_wide and fits(3 * expected))
        ):
            return Streamed(stream, blocks, held, False, progress)
    del block, head, stream, blocks  # so that each block is freed as it is joined
    return Held(concatenated(drained(held)), progress)
