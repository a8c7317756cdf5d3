"""CSV and TSV that are safe to open in a spreadsheet."""

from __future__ import annotations

import io
from collections.abc import Iterable
from typing import BinaryIO

import polars as pl

from eigenlens.io.text.formulas import guarded

_CELLS_AT_ONCE = 1_000_000  # a number takes about 20 bytes as text


def write_delimited(frames: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    for number, frame in enumerate(frames):
        texts = [n for n, t in frame.schema.items() if t in (pl.String, pl.Categorical, pl.Enum)]
        frame = frame.with_columns(guarded(frame[name].cast(pl.String)) for name in texts)
        frame.columns = guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()
        step = max(_CELLS_AT_ONCE // max(frame.width, 1), 100)
        for start in range(0, frame.height or 1, step):
            # Python does the writing, so that a full disk or a closed pipe is its usual error.
            text = io.BytesIO()
            is_first = number == start == 0
            frame.slice(start, step).write_csv(text, separator=separator, include_header=is_first)
            file.write(text.getbuffer())
    file.flush()
