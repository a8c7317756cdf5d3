"""A matrix of numbers, dense or sparse, with any columns that came beside it."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.labels import typed
from eigenlens.core.names import distinct, made_up_names, quoted
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.inputs import reading
from eigenlens.io.sheet import (
    SAMPLE_ROWS,
    Block,
    NoRowsError,
    Piece,
    Selection,
    Sheet,
    check_finite,
    take_columns,
)
from eigenlens.messages import Note, option

RowReader = Callable[[int, int], np.ndarray]


class MatrixSheet(Sheet):
    """`rows` is the matrix itself, or a picklable function from (start, stop) to those rows."""

    def __init__(
        self,
        origin: str,
        rows: Matrix | RowReader,
        shape: Sequence[int] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.shape = shape = tuple(np.shape(rows) if shape is None else shape)  # type: ignore[arg-type]
        is_images = len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3))
        if not shape or not shape[0]:
            raise NoRowsError(f"{origin} has no rows of data.")
        self.n_rows, self._width = shape[0], math.prod(shape[1:])
        limits.check_columns(self._width, origin)
        self.origin, self._rows, self.named = origin, rows, names is not None
        self.names = made_up_names(self._width) if names is None else distinct(map(str, names))
        self.kinds = ["number"] * self._width
        self.beside: dict[int, np.ndarray] = {}
        self._top: Matrix = None
        if is_images:
            self.image_shape = shape[1:3] if shape[3:] == (1,) else shape[1:]

    def attach(self, columns: Mapping[str, np.ndarray]) -> MatrixSheet:
        """Add columns that are never features. The one called "" holds the row names."""
        for name, column in columns.items():
            values = typed(np.asarray(column))
            if values.dtype == bool:  # true and false are words here, as they are in a text file
                values = values.astype(str).astype(object)
            self.beside[len(self.names)] = values
            self.names = distinct([*self.names, name])
            self.kinds = [*self.kinds, "text" if values.dtype.kind == "O" else "number"]
            self.attached += 1
        return self

    def mapped(self, change: Callable[[np.ndarray], np.ndarray], note: Note) -> MatrixSheet:
        """A sheet of what a picklable function makes of each block of rows."""
        rows = partial(_changed, change, self._rows) if callable(self._rows) else change(self._rows)
        shape = rows(0, 1).shape[1:] if callable(rows) else rows.shape[1:]
        sheet = MatrixSheet(self.origin, rows, (self.n_rows, *shape))
        sheet.notes, sheet.label_file = (*self.notes, note), self.label_file
        return sheet.attach({self.names[i]: column for i, column in self.beside.items()})

    def sample(self, column: int) -> np.ndarray:
        if column in self.beside:
            return self.beside[column][:SAMPLE_ROWS]
        if self._top is None:
            stop = min(self.n_rows, SAMPLE_ROWS, max(limits.rows_per_block(self._width) // 10, 20))
            rows = self._rows(0, stop) if callable(self._rows) else self._rows[:stop]
            self._top = _as_numbers(rows, self.origin)
        return _column(self._top, column)

    def pieces(self, selection: Selection) -> list[Piece]:
        return list(self._pieces(selection))

    def _pieces(self, selection: Selection) -> Iterator[Piece]:
        check_features(self, selection, self._width)
        in_blocks = callable(self._rows)
        step = limits.rows_per_block(self._width) if in_blocks else self.n_rows
        for start in range(0, self.n_rows, step):
            stop = min(start + step, self.n_rows)
            rows = partial(self._rows, start, stop) if in_blocks else self._rows
            beside = {i: self.beside[i][start:stop] for i in selection.carried if i in self.beside}
            yield _Part(self.origin, self.names, rows, beside, selection, start, stop / self.n_rows)


@dataclass(frozen=True, eq=False)
class _Part:
    origin: str
    names: tuple[str, ...]
    rows: Matrix | Callable[[], np.ndarray]
    beside: dict[int, np.ndarray]
    selection: Selection
    start: int
    fraction: float

    def __call__(self) -> Block:
        matrix = _as_numbers(self.rows() if callable(self.rows) else self.rows, self.origin)
        features = self.selection.features
        values = take_columns(matrix, features)
        check_finite(
            values,
            lambda column: self.names[features[column]],
            lambda row: f"{self.origin}, row {self.start + row + 1}",
        )
        own = {i: _column(matrix, i) for i in self.selection.carried if i not in self.beside}
        return Block(values, own | self.beside, self.fraction)


def _changed(
    change: Callable[[np.ndarray], np.ndarray], rows: RowReader, start: int, stop: int
) -> np.ndarray:
    return change(rows(start, stop))


def checked_matrix(matrix: Matrix, origin: str) -> Matrix:
    """A dense matrix as it is, or a sparse one as CSR, once its indices are known to be sound."""
    if isinstance(matrix, np.ndarray):
        return matrix
    from scipy import sparse

    limits.check_fits(8 * matrix.shape[0], origin)
    with reading(origin, "a sparse matrix"):
        if hasattr(matrix, "indptr"):  # SciPy's loops trust these, and crash on bad ones
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its index pointers decrease")
            copy.copy(matrix).check_format(full_check=True)  # which may replace the arrays
        return sparse.csr_array(matrix)


def check_features(sheet: Sheet, selection: Selection, n_columns: int) -> None:
    """Refuse a feature from among the columns that came beside the first `n_columns`."""
    if (last := max(selection.features, default=0)) >= n_columns:
        raise InputError(
            f"{sheet.origin}: {quoted(sheet.names[last])} is not one of the data's own columns, "
            f"so it cannot be a feature. Check {option('keep')}."
        )


def _as_numbers(rows: Matrix, origin: str) -> Matrix:
    """Two dimensions, in this machine's byte order, as integers, float32 or float64."""
    kind = rows.dtype.kind
    if kind not in "biuf":
        what = "complex numbers" if kind == "c" else f"values of type {rows.dtype}"
        raise InputError(f"{origin} holds {what}. A PCA needs real numbers.")
    dtype = np.dtype(np.uint8) if kind == "b" else rows.dtype.newbyteorder("=")
    if kind == "f" and dtype.itemsize != 4:
        dtype = np.dtype(np.float64)
    rows = rows.astype(dtype, copy=False)
    return rows if rows.ndim == 2 else rows.reshape(len(rows), -1)


def _column(matrix: Matrix, column: int) -> np.ndarray:
    values = matrix[:, [column]]
    return typed((values if isinstance(values, np.ndarray) else values.toarray()).ravel())
