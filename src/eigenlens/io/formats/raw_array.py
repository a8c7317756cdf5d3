"""The rows of an array that is stored as raw bytes after a header, as in .npy and IDX files."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.matrix import RowReader
from eigenlens.io.inputs import Input, Stream


class Header(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype


HeaderReader = Callable[[Stream], Header]


def array_rows(
    source: Input, read_header: HeaderReader
) -> tuple[RowReader | np.ndarray, tuple[int, ...]]:
    """A reader of row ranges, or else the whole array; and the array's shape."""
    with ExitStack() as stack:
        stream = stack.enter_context(source.open())
        header = shape, fortran, dtype = read_header(stream)
        if dtype.hasobject:
            raise pickled(source.name)
        size, path = math.prod(shape) * dtype.itemsize, source.plain_path
        is_matrix = dtype.kind in "biuf" and bool(shape)
        if is_matrix and path is not None:
            _check_size(source.name, path.stat().st_size - stream.tell(), size)
            return _FileRows(path, stream.tell(), shape, dtype, fortran), shape
        if is_matrix and not fortran and size > limits.BLOCK_BYTES:
            limits.check_columns(math.prod(shape[1:]), source.name)
            return _StreamRows(source, header, stream, stack.pop_all()), shape
        limits.check_fits(size, source.name)
        array = _read(stream, header, source.name)
        stream.read(1)  # a packed file's checksum is tested at its end
        return array, shape


def pickled(origin: str) -> InputError:
    return InputError(
        f"{origin} holds pickled objects, which could run code. "
        "Save it again as numbers or text, with array.astype(float) or array.astype(str)."
    )


def _read(stream: Stream, header: Header, origin: str) -> np.ndarray:
    data = np.empty(math.prod(header.shape) * header.dtype.itemsize, np.uint8)
    for start in range(0, len(data), limits.BLOCK_BYTES):
        part = data.data[start : start + limits.BLOCK_BYTES]
        _check_size(origin, stream.readinto(part), len(part))
    return data.view(header.dtype).reshape(header.shape, order="F" if header.fortran else "C")


class _StreamRows:
    """Rows from a pipe or a packed file, which reads only forwards. The first block is kept."""

    def __init__(self, source: Input, header: Header, stream: Stream, stack: ExitStack) -> None:
        self._source, self._header, self._offset = source, header, stream.tell()
        self._step = limits.rows_per_block(math.prod(header.shape[1:]))
        self._follow(stream, stack)
        self._top = self._next(min(self._step, header.shape[0]))

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_stream": None, "_close": None, "_top": self._top[:0]}

    def __call__(self, start: int, stop: int) -> np.ndarray:
        if stop <= len(self._top):
            return self._top[start:stop]
        if self._stream is None or start < self._row:
            stack = ExitStack()
            self._follow(stack.enter_context(self._source.open()), stack)
            self._stream.read(self._offset)
        while self._row < start:
            self._next(min(self._step, start - self._row))
        return self._next(stop - start)

    def _follow(self, stream: Stream, stack: ExitStack) -> None:
        self._stream, self._row, self._close = stream, 0, weakref.finalize(self, stack.close)

    def _next(self, count: int) -> np.ndarray:
        header = self._header._replace(shape=(count, *self._header.shape[1:]))
        rows = _read(self._stream, header, self._source.name)
        self._row += count
        if self._row == self._header.shape[0]:
            self._stream.read(1)  # a packed file's checksum is tested at its end
            self._close()
        return rows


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
