"""Reading a chunk of text: by Polars, or cell by cell where Polars cannot read it exactly."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.io.inputs import Input
from eigenlens.io.sheet import Block, Selection, take_columns
from eigenlens.io.text import chunks
from eigenlens.io.text.chunks import Chunk
from eigenlens.io.text.dialect import SPACES, split_rows
from eigenlens.io.text.encoding import decoded
from eigenlens.io.text.grid import Grid

_WIDEST_FOR_POLARS = 5_000  # its cost for each column of each chunk then outweighs the parsing


@dataclass
class Parser:
    """All that it takes to read any chunk of one file."""

    grid: Grid
    separator: str
    encoding: str | None
    byte_columns: np.ndarray  # which have held nothing but 0 to 255 so far

    def block(self, chunk: Chunk, selection: Selection) -> Block:
        return self.grid.block(*self.read(chunk, selection), selection, chunk.fraction)

    def whole_file(self, source: Input, wide: str | None, selection: Selection) -> Block:
        values, texts = zip(
            *(self.read(c, selection) for c in chunks.chunks(source, wide)), strict=True
        )
        return self.grid.block(np.concatenate(values), pl.concat(texts), selection, 1.0)

    def byte_range(self, path: Path, start: int, stop: int, selection: Selection) -> Block:
        data, offset = chunks.read_range(path, start, stop)
        fraction = (offset + len(data)) / path.stat().st_size
        try:
            line = self.grid.heading.first_line if offset else 1
            return self.block(Chunk(data, line, fraction), selection)
        except InputError:  # only now is it worth counting the lines before this part
            return self.block(Chunk(data, chunks.line_at(path, offset), fraction), selection)

    def read(self, chunk: Chunk, selection: Selection) -> tuple[np.ndarray, pl.DataFrame]:
        data, origin, heading = chunk.data, self.grid.origin, self.grid.heading
        if not data.isascii():
            data = decoded(data, self.encoding, origin).lstrip("\ufeff").encode()
        above = max(heading.first_line - chunk.line, 0)
        # Polars would fill each blank or short line with a whole row of gaps.
        is_filled = (chunks.count_lines(data) - above) * heading.fields <= len(data)
        if is_filled and heading.width <= heading.fields <= _WIDEST_FOR_POLARS:
            if self.byte_columns[list(selection.features)].all():
                if quick := self._read_quickly(data, above, selection, pl.UInt8()):
                    return quick
                self.byte_columns[:] = False
            if quick := self._read_quickly(data, above, selection, pl.Float64()):
                return quick
        rows = split_rows(data.decode(), self.separator, origin, chunk.line)
        return self.grid.read((row for row in rows if row.line >= heading.first_line), selection)

    def _read_quickly(
        self, data: bytes, above: int, selection: Selection, number: pl.DataType
    ) -> tuple[np.ndarray, pl.DataFrame] | None:
        """What Polars reads, or None where it fails or might let a fault pass."""
        grid, heading = self.grid, self.grid.heading
        features = list(map(str, selection.features))
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(heading.fields)), pl.String())
        schema.update(dict.fromkeys(features, number))
        if above:
            *lines, data = data.split(b"\n", above)
            if len(lines) < above or any(b"\r" in line.rstrip(b"\r") for line in lines):
                return None
        if grid.decimal == "," and self.separator == ",":
            return None
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                schema=schema,
                decimal_comma=grid.decimal == ",",
                null_values=dict.fromkeys(features, grid.gap) if grid.gap and features else None,
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        last_has_gaps = frame.to_series(-1).has_nulls()
        others = [name for name, dtype in schema.items() if dtype is not number]
        text = pl.DataFrame([frame.drop_in_place(name) for name in others])
        values = frame.to_numpy() if features else np.empty((text.height, 0))
        if values.dtype != np.uint8:
            values = values.astype(np.float64, copy=False)
            if np.isinf(values).any():
                return None
        if not self._is_regular(data, text, values, last_has_gaps):
            return None
        values = take_columns(values, np.argsort(np.argsort(selection.features)).tolist())
        return values, pl.DataFrame([text[str(i)] for i in selection.carried])

    def _is_regular(
        self, data: bytes, text: pl.DataFrame, values: np.ndarray, last_has_gaps: bool
    ) -> bool:
        """Whether the chunk is free of what Polars lets pass, such as short and blank rows."""
        heading, n_rows = self.grid.heading, len(values)
        cells = pl.concat(text.get_columns()) if text.width else pl.Series(dtype=pl.String)

        def outside_text(mark: str) -> int:
            inside = cells.str.count_matches(mark, literal=True).sum()
            return data.count(mark.encode()) - int(inside)

        if any(text[str(i)].count() for i in range(heading.width, heading.fields)):
            return False
        if self.grid.decimal == "," and b"." in data and outside_text("."):
            return False  # thousands points
        if (cells.str.contains("\r", literal=True) | cells.str.starts_with(' "')).any():
            return False
        if self.separator == SPACES and (b"  " in data or b"\n " in data or data[:1] == b" "):
            return False
        if data.count(b'"', data.rfind(b"\n") + 1) % 2:
            return False  # cut off inside a quoted cell
        if not last_has_gaps:
            return True
        if outside_text(self.separator) != n_rows * (heading.fields - 1):
            return False
        if self.separator == SPACES and (b" \n" in data or b" \r" in data or data[-1:] == b" "):
            return False
        no_text = cells.str.strip_chars().fill_null("").eq("").to_numpy()
        blank = np.isnan(values).all(axis=1) & no_text.reshape(text.width, n_rows).all(axis=0)
        return not blank.any()
