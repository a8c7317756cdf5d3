"""An .npy file whose number of rows is known only at the end."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from eigenlens.io import limits


def write_npy(blocks: Iterable[np.ndarray], path: Path) -> None:
    n_rows, dtype = 0, None
    with path.open("wb+") as file:
        for block in blocks:
            if dtype is None:
                dtype = block.dtype
                _write_header(file, dtype, 0, block.shape[1])
                start = file.tell()
            elif (wider := np.result_type(dtype, block.dtype)) != dtype:
                _widen(file, start, n_rows * block.shape[1], dtype, wider)
                dtype = wider
            file.seek(0, 2)
            file.write(np.ascontiguousarray(block, dtype).data)
            n_rows += len(block)
            _write_header(file, dtype, n_rows, block.shape[1])


def _write_header(file: BinaryIO, dtype: np.dtype, n_rows: int, width: int) -> None:
    # NumPy pads the header so that the number of rows can grow in place.
    file.seek(0)
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": (n_rows, width)}
    npy.write_array_header_1_0(file, header)


def _widen(file: BinaryIO, start: int, count: int, old: np.dtype, new: np.dtype) -> None:
    """Convert what has been written, from the end so that nothing unread is overwritten."""
    step = limits.BLOCK_BYTES // new.itemsize
    for first in reversed(range(0, count, step)):
        file.seek(start + first * old.itemsize)
        values = np.frombuffer(file.read(min(step, count - first) * old.itemsize), old)
        file.seek(start + first * new.itemsize)
        file.write(values.astype(new).data)
