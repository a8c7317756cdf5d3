"""The rows of an array that is stored as raw bytes after a header, as in .npy and IDX files."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.inputs import Input


def array_rows(
    source: Input, stream: Any, offset: int, shape: tuple[int, ...], dtype: np.dtype, fortran: bool
) -> Any:
    """A reader of row ranges where the file allows one, or else the array that `stream` holds."""
    size = math.prod(shape) * dtype.itemsize
    path = source.plain_path
    if path is not None and dtype.kind in "biuf" and shape:
        _check_size(source.name, path.stat().st_size - offset, size)
        return _FileRows(path, offset, shape, dtype, fortran)
    limits.check_fits(size, source.name)
    data = np.empty(size, np.uint8)
    for start in range(0, size, limits.BLOCK_BYTES):
        part = data.data[start : start + limits.BLOCK_BYTES]
        _check_size(source.name, stream.readinto(part), len(part))
    return data.view(dtype).reshape(shape, order="F" if fortran else "C")


def _check_size(origin: str, found: int, needed: int) -> None:
    if found < needed:
        raise InputError(
            f"{origin} is cut off: it has fewer values than its header says. Copy it again."
        )


@dataclass(frozen=True)
class _FileRows:
    """Reads rather than maps the file, because mapped pages would count as the process's memory."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype
    fortran: bool

    def __call__(self, start: int, stop: int) -> np.ndarray:
        n_rows, width = self.shape[0], math.prod(self.shape[1:])
        if self.fortran:
            runs = np.empty((width, stop - start), self.dtype)
            starts = range(start, n_rows * width, n_rows)
        else:
            runs = np.empty((1, (stop - start) * width), self.dtype)
            starts = range(start * width, start * width + 1)
        with self.path.open("rb") as file:
            for run, first in zip(runs, starts, strict=True):
                file.seek(self.offset + first * self.dtype.itemsize)
                _check_size(str(self.path), file.readinto(run.view(np.uint8).data), run.nbytes)
        shape = (stop - start, *self.shape[1:])
        return runs.ravel().reshape(shape, order="F" if self.fortran else "C")
