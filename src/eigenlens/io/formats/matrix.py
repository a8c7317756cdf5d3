"""A matrix of numbers, dense or sparse, with any columns that came beside it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eigenlens.core.names import distinct, made_up_names
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.carried import typed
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


class MatrixSheet(Sheet):
    """`rows` is the matrix itself, or a picklable function from (start, stop) to those rows."""

    def __init__(
        self,
        origin: str,
        rows: Any,
        shape: Sequence[int] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        shape = tuple(rows.shape if shape is None else shape)
        is_images = len(shape) == 3 or (len(shape) == 4 and shape[3] in (1, 3))
        if not shape or not shape[0]:
            raise NoRowsError(f"{origin} has no rows of data.")
        self.n_rows, self._width = shape[0], math.prod(shape[1:])
        limits.check_columns(self._width, origin)
        self.origin, self._rows, self.named = origin, rows, names is not None
        self.names = made_up_names(self._width) if names is None else distinct(map(str, names))
        self.kinds = ["number"] * self._width
        self.beside: dict[int, np.ndarray] = {}
        self._top: Any = None
        if is_images:
            self.image_shape = shape[1:3] if shape[3:] == (1,) else shape[1:]

    def attach(self, columns: Mapping[str, np.ndarray]) -> MatrixSheet:
        """Add columns that are never features. The one called "" holds the row names."""
        for name, column in columns.items():
            self.beside[len(self.names)] = values = typed(np.asarray(column))
            self.names = distinct([*self.names, name])
            self.kinds = [*self.kinds, "text" if values.dtype.kind == "O" else "number"]
            self.attached += 1
        return self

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
    rows: Any  # or a function that reads them
    beside: dict[int, np.ndarray]
    selection: Selection
    start: int
    fraction: float

    def __call__(self) -> Block:
        matrix = _as_numbers(self.rows() if callable(self.rows) else self.rows, self.origin)
        features = self.selection.features
        if max(features, default=0) >= matrix.shape[1]:
            raise InputError(
                f"{self.origin}: {self.names[max(features)]!r} is not a column of the matrix, "
                "so it cannot be a feature. Check --keep."
            )
        values = take_columns(matrix, features)
        check_finite(
            values,
            lambda column: self.names[features[column]],
            lambda row: f"{self.origin}, row {self.start + row + 1}",
        )
        own = {i: _column(matrix, i) for i in self.selection.carried if i not in self.beside}
        return Block(values, own | self.beside, self.fraction)


def _as_numbers(rows: Any, origin: str) -> Any:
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


def _column(matrix: Any, column: int) -> np.ndarray:
    values = matrix[:, [column]]
    return typed((values if isinstance(values, np.ndarray) else values.toarray()).ravel())
