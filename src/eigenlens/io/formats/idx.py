"""IDX, the format of MNIST: a type, the dimensions, and big-endian values."""

from __future__ import annotations

import numpy as np

from eigenlens.core.schema import Schema
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.raw_array import Header, array_rows
from eigenlens.io.inputs import Input, Stream
from eigenlens.io.options import ReadOptions
from eigenlens.io.paths import idx_labels
from eigenlens.io.sheet import Sheet

_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    sheet = MatrixSheet(source.name, *array_rows(source, _read_header))
    if source.path and not options.transpose:
        sheet.label_file = idx_labels(source.path)
    return sheet


def _read_header(stream: Stream) -> Header:
    _, _, code, n_dimensions = stream.read(4)
    shape = np.frombuffer(stream.read(4 * n_dimensions), ">u4", n_dimensions)
    return Header(tuple(shape.tolist()), False, np.dtype(_TYPES[code]))
