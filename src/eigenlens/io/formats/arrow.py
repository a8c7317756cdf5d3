"""Arrow IPC files (Feather) and streams."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.io import limits
from eigenlens.io.formats.frame import FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    if not source.start.startswith(b"ARROW1"):  # a stream has no index to find rows by
        return FrameSheet(source.name, pl.read_ipc_stream(file))
    stored = file if isinstance(file, Path) else file.getvalue()
    n_rows = _scan(stored).select(pl.len()).collect().item()
    size = stored.stat().st_size if isinstance(stored, Path) else len(stored)
    if limits.is_small(n_rows, len(_scan(stored).collect_schema()), size):
        return FrameSheet(source.name, _scan(stored).collect())
    return FrameSheet(source.name, partial(_rows, stored), n_rows)


def _scan(stored: Path | bytes) -> pl.LazyFrame:
    return pl.scan_ipc(stored, glob=False, hive_partitioning=False)


def _rows(stored: Path | bytes, start: int, stop: int) -> pl.DataFrame:
    # A new scan each time lets go of the pages that were mapped for the last.
    return _scan(stored).slice(start, stop - start).collect()
