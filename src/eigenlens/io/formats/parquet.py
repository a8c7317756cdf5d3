"""Parquet, in flat memory whatever the size of its row groups.

To give any rows of a column, Polars loads that column's whole row group, and pandas writes groups
of a million rows. Large groups are therefore read a few columns at a time.
"""

from __future__ import annotations

import io
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from eigenlens.core.schema import Schema
from eigenlens.errors import EigenlensError
from eigenlens.io import limits
from eigenlens.io.formats.frame import FramePart, FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Block, Selection, Sheet

_FOOTER_BYTES_PER_CHUNK = 120  # 80 to 140 from the usual writers
_LONGEST_SPAN = 2_000_000  # rows


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    stored = file if isinstance(file, Path) else file.getvalue()
    names = _scan(stored).collect_schema().names()
    limits.check_columns(len(names), source.name)
    n_rows = _scan(stored).select(pl.len()).collect().item()
    noted = pl.read_parquet_metadata(stored)

    # Polars does not say how many row groups there are, but the footer has an entry for each.
    with file.open("rb") if isinstance(file, Path) else file as opened:
        size = opened.seek(-8, io.SEEK_END)
        footer = int.from_bytes(opened.read(4), "little") - sum(map(len, noted.values()))
    n_groups = max(round(footer / (_FOOTER_BYTES_PER_CHUNK * max(len(names), 1))), 1)
    at_once = max(int(len(names) * 2 * limits.BLOCK_BYTES * n_groups / size), 1)

    sheet: Sheet
    if limits.is_small(n_rows, len(names), size):
        sheet = FrameSheet(source.name, _scan(stored).collect())
    else:
        sheet = _ParquetSheet(
            source.name, _Rows(stored, names, at_once), n_rows, n_rows // n_groups
        )
    index = json.loads(noted.get("pandas", "{}")).get("index_columns", ())
    sheet.index = next((i for i, name in enumerate(sheet.names) if name in index), None)
    return sheet


def _scan(stored: Path | bytes) -> pl.LazyFrame:
    return pl.scan_parquet(stored, glob=False, hive_partitioning=False)


@dataclass(frozen=True)
class _Rows:
    stored: Path | bytes
    names: list[str]
    at_once: int  # columns

    def __call__(self, start: int, stop: int) -> pl.DataFrame:
        return _side_by_side(list(self.strips(start, stop)))

    def strips(self, start: int, stop: int) -> Iterator[pl.DataFrame]:
        scan = _scan(self.stored).slice(start, stop - start)
        if self.at_once >= len(self.names):
            yield scan.collect()
            return
        for first in range(0, len(self.names), self.at_once):
            yield scan.select(
                pl.nth(range(len(self.names))[first : first + self.at_once])
            ).collect()


def _side_by_side(strips: list[pl.DataFrame]) -> pl.DataFrame:
    for strip in strips[1:]:
        strips[0].hstack(strip, in_place=True)
    return strips[0]


class _ParquetSheet(FrameSheet):
    def __init__(self, origin: str, rows: _Rows, n_rows: int, group_rows: int) -> None:
        super().__init__(origin, rows, n_rows)
        self._file, self._span = rows, min(group_rows, _LONGEST_SPAN)

    def blocks(self, selection: Selection) -> Iterator[Block]:
        parts = self.parts(selection)
        count = self._span // parts[0].stop
        if self._file.at_once >= len(self._file.names) or count < 3:
            yield from (part() for part in parts)
            return
        for first in range(0, len(parts), count):
            yield from self._through_spool(parts[first : first + count])

    def _through_spool(self, parts: list[FramePart]) -> Iterator[Block]:
        """Read many blocks' rows in one go, by way of a temporary file, not once for each block."""
        start, stop = parts[0].start, parts[-1].stop
        at_once = min(self._file.at_once, limits.rows_per_block(stop - start))
        places: list[list[tuple[int, int]]] = [[] for _ in parts]
        with tempfile.SpooledTemporaryFile(2 * limits.BLOCK_BYTES) as spool:
            for strip in replace(self._file, at_once=at_once).strips(start, stop):
                for part, found in zip(parts, places, strict=True):
                    packed = strip[part.start - start : part.stop - start].write_ipc_stream(None)
                    try:
                        found.append((spool.tell(), spool.write(packed.getvalue())))
                    except OSError as error:
                        raise EigenlensError(
                            f"{self.origin} has large row groups, which need room in "
                            f"{tempfile.gettempdir()}: {error.strerror}. Set TMPDIR elsewhere."
                        ) from error
            for part, found in zip(parts, places, strict=True):
                strips = []
                for offset, size in found:
                    spool.seek(offset)
                    strips.append(pl.read_ipc_stream(spool.read(size)))
                yield replace(part, rows=_side_by_side(strips))()
