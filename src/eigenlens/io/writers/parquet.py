"""A Parquet file from blocks whose types may widen along the way."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Blocks wait on the disk until the last one has settled the types."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        parts: list[Path] = []
        widest, tallest = pl.DataFrame(), 1
        try:
            for frame in frames:
                empty = frame.clear()
                widest = pl.concat([widest, empty], how="vertical_relaxed") if parts else empty
                tallest = max(tallest, frame.height)
                parts.append(Path(folder, str(len(parts))))
                frame.write_ipc_stream(parts[-1])

            def blocks(*_: Any) -> Iterator[pl.DataFrame]:
                for part in parts:
                    frame = pl.read_ipc_stream(part.read_bytes())
                    part.unlink()
                    yield frame if frame.schema == widest.schema else frame.cast(widest.schema)

            register_io_source(blocks, schema=widest.schema).sink_parquet(
                path, row_group_size=tallest
            )
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk here
            raise OSError(str(error)) from error
