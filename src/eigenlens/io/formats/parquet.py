"""Parquet, in flat memory whatever the size of its row groups.

A large file is read in PyArrow's batches. Those hold pages of every column at once, which is too
much where a group has many long columns: pandas writes groups of a million rows. Polars can skip
to any row of a column, so it reads such a file a few columns at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.io import limits
from eigenlens.io.formats.frame import BLOCKS_AT_ONCE, Batches, FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_PAGE_BYTES = 2_400_000  # the most that PyArrow holds of a column: a page, and its dictionary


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
    if longest < 4 * limits.BLOCK_BYTES < pages:
        return _ByColumns(stored, n_columns, max(limits.BLOCK_BYTES // (2 * longest), 1))
    return _ByPages(stored, np.cumsum([0, *(group.num_rows for group in groups)]))


def _scan(stored: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(stored, glob=False, hive_partitioning=False)


def _pages(stored: Path | bytes) -> ParquetFile:
    import pyarrow.parquet

    source = stored if isinstance(stored, Path) else pyarrow.BufferReader(stored)
    return pyarrow.parquet.ParquetFile(source, buffer_size=2**16, pre_buffer=False)


@dataclass(frozen=True)
class _ByColumns:
    stored: Path | bytes
    n_columns: int
    at_once: int

    def __call__(self, start: int, stop: int, step: int) -> Iterator[pl.DataFrame]:
        span = step * BLOCKS_AT_ONCE
        for first in range(start, stop, span):
            yield from self._rows(first, min(span, stop - first)).iter_slices(step)

    def _rows(self, start: int, count: int) -> pl.DataFrame:
        scan, every = _scan(self.stored).slice(start, count), range(self.n_columns)
        strips = (scan.select(pl.nth(every[i : i + self.at_once])) for i in every[:: self.at_once])
        return pl.DataFrame([column for strip in strips for column in strip.collect()])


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
