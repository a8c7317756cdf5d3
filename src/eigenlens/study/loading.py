"""Whether a table is held whole or streamed."""

from __future__ import annotations

import math

from eigenlens.core.memory import fits
from eigenlens.io import TableStream
from eigenlens.io.assembly import concatenated
from eigenlens.sources import is_sparse
from eigenlens.study.dataset import Dataset, Held, Progress
from eigenlens.study.streamed import WIDEST_IN_ONE_PASS, Streamed, drained

_HELD_FOR_FIT = 130e6  # bytes of values
_HELD_FOR_STUDY = 400e6


def load_dataset(
    stream: TableStream, in_memory: bool, rereads: bool, on_dask: bool, progress: Progress
) -> Dataset:
    """Small tables are held, and so are wide or sparse ones that fit.

    `rereads` says that the job needs the rows more than once, which a pipe allows only if held.
    """
    if on_dask and not in_memory and stream.rereadable:
        return Streamed(stream, [], stream.blocks(), True, progress)
    most_bytes = _HELD_FOR_STUDY if rereads else _HELD_FOR_FIT
    if in_memory or is_sparse(stream.head.values) or (rereads and not stream.rereadable):
        most_bytes = math.inf
    is_wide = len(stream.head.features) > WIDEST_IN_ONE_PASS
    blocks, held, size = stream.blocks(), [], 0
    for block in blocks:
        progress("Reading", stream.fraction_read)
        held.append(block)
        size += getattr(block.values, "nbytes", 0)
        expected = size / ((stream.rereadable and stream.fraction_read) or 1.0)
        if (
            stream.fraction_read != 1
            and expected > most_bytes
            and not (is_wide and fits(3 * expected))
        ):
            return Streamed(stream, held, blocks, False, progress)
    del block, stream, blocks  # so that each block is freed as it is joined
    return Held(concatenated(drained(held)), progress)
