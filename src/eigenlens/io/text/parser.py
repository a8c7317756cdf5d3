"""Reading a chunk of text: by Polars, or cell by cell where Polars cannot read it exactly."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from eigenlens.errors import InputError
from eigenlens.io.inputs import Input
from eigenlens.io.sheet import take_columns
from eigenlens.io.text import chunks
from eigenlens.io.text.chunks import Chunk
from eigenlens.io.text.dialect import SPACES, Row, split_rows
from eigenlens.io.text.encoding import Decoder
from eigenlens.io.text.grid import Grid, Part

_WIDEST_FOR_POLARS = 5_000  # its cost for each column of each chunk then outweighs the parsing


def as_utf8(data: bytes, decoder: Decoder) -> bytes:
    if not data.isascii() and not decoder.is_wide:  # a wide one's chunks are UTF-8 already
        data = decoder.text(data).encode()
    return data.removeprefix(codecs.BOM_UTF8)


@dataclass
class Parser:
    """All that it takes to read any chunk of one file."""

    grid: Grid
    separator: str
    decoder: Decoder
    byte_columns: np.ndarray  # which have held nothing but 0 to 255 so far
    quote: str | None = '"'  # None where quotes have so far been part of words

    def whole_file(self, source: Input, features: Sequence[int]) -> Part:
        parts = [self.read(chunk, features) for chunk in chunks.chunks(source, self.decoder)]
        return Part(
            np.concatenate([part.values for part in parts]),
            pl.concat([part.text for part in parts]),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        )

    def byte_range(self, path: Path, start: int, stop: int, features: Sequence[int]) -> Part:
        data, offset = chunks.read_range(path, start, stop)
        fraction = (offset + len(data)) / path.stat().st_size
        try:
            line = self.grid.heading.first_line + 1 if offset else 1
            return self.read(Chunk(data, line, fraction), features)
        except InputError:  # only now is it worth counting the lines before this part
            return self.read(Chunk(data, chunks.line_at(path, offset), fraction), features)

    def read(self, chunk: Chunk, features: Sequence[int]) -> Part:
        data = as_utf8(chunk.data, self.decoder)
        part = self._read_quickly(data, chunk, features)
        if part is None:
            rows = split_rows(data, self.separator, self.grid.origin, chunk.line)
            part = self.grid.read(rows, features, chunk.fraction)
        return replace(part, notes=(*self.decoder.notes, *part.notes))

    def _read_quickly(self, data: bytes, chunk: Chunk, features: Sequence[int]) -> Part | None:
        """What Polars reads, or None where it fails or might let a fault pass."""
        grid, heading = self.grid, self.grid.heading
        above = max(heading.first_line - chunk.line, 0)
        if (
            not heading.width <= heading.fields <= _WIDEST_FOR_POLARS
            # Polars would fill each blank or short line with a whole row of gaps.
            or (chunks.count_lines(data) - above) * heading.fields > len(data)
            or (features and self.separator == grid.notation.decimal)
            or any(grid.units(features).values())
        ):
            return None
        if above:
            *lines, data = data.split(b"\n", above)
            if len(lines) < above or any(b"\r" in line.rstrip(b"\r") for line in lines):
                return None
        if self.separator == SPACES:
            data = data.replace(b" \n", b"\n")
        if chunk.fraction == 1:
            if data.endswith((b"\n\n", b"\n\r\n")):
                data = data.rstrip(b"\r\n")
            last = data[data.rfind(b"\n", 0, -1) + 1 :].decode().split(self.separator)
            if not grid.body(True).holds_data(Row(0, [cell.strip('"\r\n') for cell in last])):
                return None  # a footer, perhaps
        found = None
        if self.byte_columns[list(features)].all():
            found = self._by_polars(data, features, pl.UInt8())
            self.byte_columns &= found is not None
        found = found or self._by_polars(data, features, pl.Float64())
        return found and Part(*found, chunk.fraction)

    def _by_polars(
        self, data: bytes, chosen: Sequence[int], number: pl.DataType
    ) -> tuple[np.ndarray, pl.DataFrame] | None:
        grid, heading = self.grid, self.grid.heading
        features = list(map(str, chosen))
        schema: dict[str, pl.DataType] = dict.fromkeys(map(str, range(heading.fields)), pl.String())
        schema.update(dict.fromkeys(features, number))
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                quote_char=self.quote,
                schema=schema,
                decimal_comma=bool(features) and grid.notation.decimal == ",",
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
        for i in range(heading.width, heading.fields):
            if text.drop_in_place(str(i)).count():
                return None
        return take_columns(values, np.argsort(np.argsort(chosen)).tolist()), text

    def _is_regular(
        self, data: bytes, text: pl.DataFrame, values: np.ndarray, last_has_gaps: bool
    ) -> bool:
        """Whether the chunk is free of what Polars lets pass, such as short and blank rows."""
        heading, n_rows = self.grid.heading, len(values)
        cells = pl.concat(text.get_columns()) if text.width else pl.Series(dtype=pl.String)

        def outside_text(mark: str) -> int:
            inside = cells.str.count_matches(mark, literal=True).sum()
            return chunks.count_byte(data, mark) - int(inside)

        may_group = self.grid.notation.decimal != "." and (self.separator != "," or b'"' in data)
        is_float = values.size and values.dtype != np.uint8
        if may_group and is_float and b"." in data and outside_text("."):
            return False  # points that mark thousands, or may
        misread = r'\r|^ "' if self.quote else r'\r|^".*"$'
        if text.width and cells.str.contains(misread + r"|\n" * (self.separator == SPACES)).any():
            return False
        if self.separator == SPACES and (b"  " in data or b"\n " in data or data[:1] == b" "):
            return False
        if self.quote and data.count(b'"', data.rfind(b"\n") + 1) % 2:
            return False  # cut off inside a quoted cell
        if not last_has_gaps:
            return True
        if outside_text(self.separator) != n_rows * (heading.fields - 1):
            return False
        if self.separator == SPACES and (b" \r" in data or data[-1:] == b" "):
            return False
        no_text = cells.str.strip_chars().fill_null("").eq("").to_numpy()
        blank = np.isnan(values).all(axis=1) & no_text.reshape(text.width, n_rows).all(axis=0)
        return not blank.any()
