"""Parquet, in flat memory whatever the size of its row groups.

A large file is read in PyArrow's batches. Those hold pages of every column at once, which is too
much where a group has many long columns: pandas writes groups of a million rows. Polars can skip
to any row of a column, so it reads such a file a few columns at a time.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, starmap
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.errors import EigenlensError
from eigenlens.io import limits
from eigenlens.io.formats.frame import BLOCKS_AT_ONCE, Batches, FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_PAGE_BYTES = 2_400_000  # the most that PyArrow holds of a column: a page, and its dictionary
_MOST_REREADS = 3  # of a group; each slice of a column costs Polars the whole of it


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    stored = file if isinstance(file, Path) else file.getvalue()
    scan, metadata = _scan(stored), pl.read_parquet_metadata(stored).get("pandas")
    n_columns = len(scan.collect_schema())
    limits.check_columns(n_columns, source.name)
    n_rows = scan.select(pl.len()).collect().item()
    size = stored.stat().st_size if isinstance(stored, Path) else len(stored)
    if limits.is_small(n_rows, n_columns, size):
        return FrameSheet(source.name, scan.collect(), pandas_metadata=metadata)
    return FrameSheet(source.name, _batches(stored, n_columns), n_rows, metadata)


def _batches(stored: Path | bytes, n_columns: int) -> Batches:
    with _pages(stored) as file:
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    largest = max(groups, key=lambda group: group.total_byte_size)
    chunks = [largest.column(i) for i in range(largest.num_columns)]
    pages = sum(
        min(c.total_uncompressed_size * (1 if c.compression == "UNCOMPRESSED" else 2), _PAGE_BYTES)
        for c in chunks
    )
    longest = max(chunk.total_compressed_size for chunk in chunks)
    starts = np.cumsum([0, *(group.num_rows for group in groups)])
    if longest < 4 * limits.BLOCK_BYTES < pages:
        return _ByColumns(stored, starts, n_columns, max(limits.BLOCK_BYTES // (2 * longest), 1))
    return _ByPages(stored, starts)


def _scan(stored: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(stored, glob=False, hive_partitioning=False)


def _pages(stored: Path | bytes) -> ParquetFile:
    import pyarrow.parquet

    source = stored if isinstance(stored, Path) else pyarrow.BufferReader(stored)
    return pyarrow.parquet.ParquetFile(source, buffer_size=2**16, pre_buffer=False)


@dataclass(frozen=True, eq=False)
class _ByColumns:
    stored: Path | bytes
    starts: np.ndarray  # the first row of each group
    n_columns: int
    at_once: int

    def __call__(self, start: int, stop: int, step: int) -> Iterator[pl.DataFrame]:
        span = step * BLOCKS_AT_ONCE
        if min(np.diff(self.starts).max(), stop - start) <= _MOST_REREADS * span:
            for first in range(start, stop, span):
                yield from _joined(self._strips(first, min(first + span, stop))).iter_slices(step)
            return
        for first, last in pairwise(np.unique(self.starts.clip(start, stop)).tolist()):
            yield from _by_way_of_disk(self._strips(first, last), last - first, step)

    def _strips(self, start: int, stop: int) -> Iterator[pl.DataFrame]:
        scan, every = _scan(self.stored).slice(start, stop - start), range(self.n_columns)
        for first in every[:: self.at_once]:
            yield scan.select(pl.nth(every[first : first + self.at_once])).collect()


def _joined(strips: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.DataFrame([column for strip in strips for column in strip])


def _by_way_of_disk(
    strips: Iterable[pl.DataFrame], n_rows: int, step: int
) -> Iterator[pl.DataFrame]:
    """Blocks of rows from strips of columns that are too long to hold together."""
    with tempfile.TemporaryFile() as file:
        places: dict[int, list[tuple[int, int]]] = {row: [] for row in range(0, n_rows, step)}
        for strip in strips:
            for row, found in places.items():
                packed = strip[row : row + step].write_ipc_stream(None).getbuffer()
                try:
                    found.append((file.tell(), file.write(packed)))
                except OSError as error:
                    raise EigenlensError(
                        f"Large Parquet row groups need room in {tempfile.gettempdir()}: "
                        f"{error.strerror}. Set TMPDIR elsewhere."
                    ) from error

        def read(offset: int, size: int) -> pl.DataFrame:
            file.seek(offset)
            return pl.read_ipc_stream(file.read(size))

        for found in places.values():
            yield _joined(starmap(read, found))


@dataclass(frozen=True, eq=False)
class _ByPages:
    stored: Path | bytes
    starts: np.ndarray  # the first row of each group

    def __call__(self, start: int, stop: int, step: int) -> Iterator[pl.DataFrame]:
        from eigenlens.io.formats.arrow import rows_between

        first = int(self.starts.searchsorted(start, "right")) - 1
        with _pages(self.stored) as file:
            batches = file.iter_batches(step, range(first, file.num_row_groups), use_threads=False)
            yield from rows_between(batches, self.starts[first], start, stop, step)
