"""Parquet and Arrow files, read a slice of rows at a time."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from eigenlens.io import limits
from eigenlens.io.formats.frame import FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.layout import Layout
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Layout | None) -> Sheet:
    is_parquet, file = source.start.startswith(b"PAR1"), source.seekable()
    if not is_parquet and not source.start.startswith(b"ARROW1"):  # a stream has no index
        return FrameSheet(source.name, pl.read_ipc_stream(file))
    rows = _Slices(file if isinstance(file, Path) else file.getvalue(), is_parquet)
    limits.check_columns(rows.scan().collect_schema().len(), source.name)
    sheet = FrameSheet(source.name, rows, rows.scan().select(pl.len()).collect().item())
    if is_parquet:  # pandas stores its index as a column, and notes which
        noted = json.loads(pl.read_parquet_metadata(rows.file).get("pandas", "{}"))
        names = [name for name in noted.get("index_columns", ()) if name in sheet.names]
        sheet.index = sheet.names.index(names[0]) if names else None
    return sheet


@dataclass(frozen=True)
class _Slices:
    """Scans anew for each slice, so that the pages mapped for the last one are let go."""

    file: Path | bytes
    is_parquet: bool

    def scan(self) -> pl.LazyFrame:
        if self.is_parquet:
            return pl.scan_parquet(self.file, glob=False, hive_partitioning=False)
        return pl.scan_ipc(self.file, glob=False, hive_partitioning=False)

    def __call__(self, start: int, stop: int) -> pl.DataFrame:
        return self.scan().slice(start, stop - start).collect()
