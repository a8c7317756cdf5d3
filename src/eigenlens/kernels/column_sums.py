"""Each column's sum and sum of squares about an origin, in float64, in one reading."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.assembler import Assembler, assembled, vector_type

_LANES = 8
_ROWS = 8  # added up in registers before the totals in memory are touched


def column_sums(block: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """(2, width), for a float32 or float64 block whose rows are contiguous."""
    assert block.dtype in (np.float32, np.float64) and block.strides[1] == block.itemsize
    totals = np.zeros((3, block.shape[1]))
    totals[2] = origin
    assembled(_emit, block.dtype)(
        block.ctypes.data, *block.shape, block.strides[0], totals.ctypes.data
    )
    return totals[:2]


def _emit(
    dtype: np.dtype, code: Assembler, block: Any, n_rows: Any, width: Any, stride: Any, totals: Any
) -> None:
    def add_columns(first_row: Any, lanes: int, column: Any) -> None:
        given, wide = vector_type(dtype, lanes), vector_type(np.float64, lanes)
        places = [code.offset(totals, code.offset(column, width, i), 8) for i in range(3)]
        *so_far, origin = (code.read(place, wide) for place in places)

        def add_row(row: Any, sums: Any, squares: Any) -> list[Any]:
            values = code.read(
                code.offset(code.offset(block, row, stride), column, dtype.itemsize), given
            )
            steps = code.fsub(code.convert(values, np.float64), origin)
            return [code.fadd(sums, steps), code.multiply_add(steps, steps, squares)]

        last_row = code.least(code.offset(first_row, _ROWS), n_rows)
        results = code.loop(first_row, last_row, 1, add_row, *so_far)
        for place, result in zip(places, results, strict=False):
            code.write(place, result)

    code.loop(0, n_rows, _ROWS, lambda row: code.cover(width, _LANES, partial(add_columns, row)))
