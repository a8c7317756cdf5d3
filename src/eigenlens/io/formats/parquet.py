"""Parquet, in flat memory whatever the size of its row groups.

pandas writes groups of a million rows. PyArrow's batches need 2 MB for each column of such a
group, and Polars loads a column's whole group to give any of its rows. So Polars reads a few
columns at a time, and PyArrow reads the files where one column is too much, as vectors are.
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
    chunk = max(largest.column(i).total_compressed_size for i in range(largest.num_columns))
    if at_once := limits.BLOCK_BYTES // chunk:
        return _ByColumns(stored, n_columns, at_once)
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
        span = step * (BLOCKS_AT_ONCE if self.at_once < self.n_columns else 1)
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
