"""NumPy's .npy files."""

from __future__ import annotations

import io

from numpy.lib import format as npy

from eigenlens.core.schema import Schema
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_array
from eigenlens.io.formats.raw_array import Header, array_rows
from eigenlens.io.inputs import Input, Stream
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

MAX_HEADER_BYTES = 4_000_000  # NumPy's own limit refuses a record of some 500 fields


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    rows, shape = array_rows(source, _read_header)
    return (
        MatrixSheet(source.name, rows, shape) if callable(rows) else open_array(rows, source.name)
    )


def _read_header(stream: Stream) -> Header:
    version = npy.read_magic(stream)[0]
    length = int.from_bytes(stream.read(2 if version == 1 else 4), "little")
    # Version 3 is version 2 in UTF-8, and NumPy has no public reader for its header.
    text = stream.read(min(length, MAX_HEADER_BYTES)).decode("utf-8" if version == 3 else "latin-1")
    header = text.encode("latin-1", "backslashreplace")
    second = io.BytesIO(len(header).to_bytes(4, "little") + header)
    return Header(*npy.read_array_header_2_0(second, max_header_size=len(header)))
