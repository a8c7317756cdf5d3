"""Arrow IPC files (Feather) and streams, a record batch at a time."""

from __future__ import annotations

import math
import mmap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa

from eigenlens.core.names import distinct
from eigenlens.core.schema import Schema
from eigenlens.io import limits
from eigenlens.io.formats.frame import FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    stored = file if isinstance(file, Path) else file.getvalue()
    data = _mapped(stored)
    schema = _reader(data).schema
    metadata = (schema.metadata or {}).get(b"pandas")
    heights = [batch.num_rows for batch in _batches(data, columns=[0])]
    if limits.is_small(sum(heights), len(schema), len(data)):
        return FrameSheet(source.name, _frame(_reader(data).read_all()), pandas_metadata=metadata)
    rows = _Rows(stored, np.cumsum([0, *heights]))
    return FrameSheet(source.name, rows, sum(heights), metadata)


def rows_between(
    batches: Iterable[pa.RecordBatch], first: int, start: int, stop: int, step: int
) -> Iterator[pl.DataFrame]:
    """Rows `start` to `stop` of batches that begin at row `first`."""
    pa.default_memory_pool().release_unused()
    for batch in batches:
        # Equal parts, so that no short one keeps this batch in memory beside the next.
        begin, end = max(start - first, 0), min(stop - first, batch.num_rows)
        edges = np.linspace(begin, end, max(math.ceil((end - begin) / step), 0) + 1).round()
        for row, next_row in pairwise(edges.astype(int).tolist()):
            yield _frame(batch[row:next_row])
        first += batch.num_rows
        del batch
        pa.default_memory_pool().release_unused()
        if first >= stop:
            return


def _frame(rows: pa.RecordBatch | pa.Table) -> pl.DataFrame:
    rows.validate(full=True)  # Polars trusts the offsets that it is given
    names = list(distinct(rows.schema.names))
    return cast(pl.DataFrame, pl.from_arrow(rows.rename_columns(names), rechunk=False))


@dataclass(frozen=True, eq=False)
class _Rows:
    stored: Path | bytes
    starts: np.ndarray  # the first row of each batch

    def __call__(self, start: int, stop: int, step: int) -> Iterator[pl.DataFrame]:
        data, first = _mapped(self.stored), int(self.starts.searchsorted(start, "right")) - 1
        for frame in rows_between(_batches(data, first), self.starts[first], start, stop, step):
            _release(data)
            yield frame
            del frame


def _mapped(stored: Path | bytes) -> mmap.mmap | bytes:
    if isinstance(stored, bytes):
        return stored
    with stored.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _release(data: mmap.mmap | bytes) -> None:
    """Mapped pages that have been read count as the process's memory until it lets go of them."""
    if hasattr(data, "madvise"):
        data.madvise(mmap.MADV_DONTNEED)


def _reader(
    data: mmap.mmap | bytes, columns: list[int] | None = None
) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
    open_reader = pa.ipc.open_file if data[:6] == b"ARROW1" else pa.ipc.open_stream
    return open_reader(pa.py_buffer(data), options=pa.ipc.IpcReadOptions(included_fields=columns))


def _batches(
    data: mmap.mmap | bytes, first: int = 0, columns: list[int] | None = None
) -> Iterator[pa.RecordBatch]:
    reader = _reader(data, columns)
    if isinstance(reader, pa.RecordBatchStreamReader):
        return islice(reader, first, None)
    return map(reader.get_batch, range(first, reader.num_record_batches))
