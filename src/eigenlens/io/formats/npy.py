"""NumPy's .npy files."""

from __future__ import annotations

from numpy.lib import format as npy

from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_array
from eigenlens.io.formats.raw_array import array_rows
from eigenlens.io.inputs import Input
from eigenlens.io.layout import Layout
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Layout | None) -> Sheet:
    with source.open() as stream:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(stream)
        if dtype.hasobject:
            raise InputError(
                f"{source.name} holds pickled objects, which could run code. "
                "Save it again as numbers, with array.astype(float)."
            )
        rows = array_rows(source, stream, stream.tell(), shape, dtype, fortran)
    return (
        MatrixSheet(source.name, rows, shape) if callable(rows) else open_array(rows, source.name)
    )
