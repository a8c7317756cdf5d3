"""The loop of the column sums: `totals` holds the sums, the squares and the origin, a row each."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.loops.assembler import Assembler, vector_type

_LANES = 8
_ROWS = 8  # added up in registers before the totals in memory are touched


def emit(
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
