"""NumPy's .npy files."""

from __future__ import annotations

from typing import Any

from numpy.lib import format as npy

from eigenlens.core.schema import Schema
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_array
from eigenlens.io.formats.raw_array import Header, array_rows
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    rows, shape = array_rows(source, _read_header)
    return (
        MatrixSheet(source.name, rows, shape) if callable(rows) else open_array(rows, source.name)
    )


def _read_header(stream: Any) -> Header:
    if npy.read_magic(stream) == (1, 0):
        return Header(*npy.read_array_header_1_0(stream))
    return Header(*npy.read_array_header_2_0(stream))
