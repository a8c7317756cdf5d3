"""The loops of a matrix product with few columns, which reads its left side where it lies.

BLAS first copies that side into panels, and for few columns the copy costs as much as the
arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir

from eigenlens.kernels.assembler import INDEX, Assembler, assemble, real_type

DEEPEST = 1024
_ROWS = 6  # of a tile; at two registers each, twelve of AVX2's sixteen
_SCANNED = 16  # columns tested for zeros at once


@cache
def thin_kernel(itemsize: int, lanes: int, skips_zeros: bool) -> Callable[..., None]:
    return assemble(partial(_emit, itemsize, lanes, skips_zeros), 13)


def _emit(
    itemsize: int,
    lanes: int,
    skips_zeros: bool,
    code: Assembler,
    n_rows: Any,
    width: Any,  # `lanes` or more
    depth: Any,
    chunk: Any,  # how much of the depth to take in one sweep over the rows, up to DEEPEST
    left: Any,
    left_stride: Any,
    left_step: Any,  # along a row; the other matrices' rows are contiguous
    right: Any,
    right_stride: Any,
    base: Any,
    base_stride: Any,
    out: Any,
    out_stride: Any,
) -> None:
    """`out = base + left @ right`."""
    real = real_type(itemsize)
    vector, lane_numbers = ir.VectorType(real, lanes), ir.VectorType(INDEX, lanes)([*range(lanes)])
    places = code.ptrtoint(code.alloca(INDEX, DEEPEST), INDEX)

    def multiply_add(starts: list[Any], columns: Any, step: Any, *sums: Any) -> list[Any]:
        if skips_zeros:
            step = code.read(code.offset(places, step, 8), INDEX)
        across = code.read(code.offset(columns, step, right_stride), vector)
        entries = (code.read(code.offset(start, step, left_step), real) for start in starts)
        return [
            code.multiply_add(code.spread(entry, lanes), across, total)
            for entry, total in zip(entries, sums, strict=True)
        ]

    def strip(first: Any, row: Any) -> None:
        rows = [code.least(code.offset(row, i), code.offset(n_rows, -1)) for i in range(_ROWS)]
        starts = [code.offset(code.offset(left, r, left_stride), first, left_step) for r in rows]
        steps = code.least(chunk, code.sub(depth, first))
        if skips_zeros:
            steps = _list_nonzero(code, starts, steps, itemsize, places)
        fresh = code.icmp_signed("==", first, INDEX(0))
        so_far = code.select(fresh, base, out), code.select(fresh, base_stride, out_stride)

        def tile(wanted: Any) -> None:
            # The last tile steps back to fit, and keeps what its neighbour wrote.
            column = code.least(wanted, code.offset(width, -lanes))
            overlap = code.sub(wanted, column)
            is_new = code.icmp_signed(">=", lane_numbers, code.spread(overlap, lanes))
            columns = code.offset(code.offset(right, first, right_stride), column, itemsize)
            body = partial(multiply_add, starts, columns)
            sums = code.loop(0, steps, 1, body, *[vector(None)] * _ROWS)
            results = []
            for r, total in zip(rows, sums, strict=True):
                old = code.offset(code.offset(so_far[0], r, so_far[1]), column, itemsize)
                place = code.offset(code.offset(out, r, out_stride), column, itemsize)
                kept = code.select(code.icmp_signed(">", overlap, INDEX(0)), place, old)
                total = code.fadd(code.read(old, vector), total)
                results.append((place, code.select(is_new, total, code.read(kept, vector))))
            for place, total in results:  # after every read, since rows repeat in the last strip
                code.write(place, total)

        code.loop(0, width, lanes, tile)

    code.loop(0, depth, chunk, lambda first: code.loop(0, n_rows, _ROWS, partial(strip, first)))


def _list_nonzero(
    code: Assembler, starts: list[Any], length: Any, itemsize: int, places: Any
) -> Any:
    """List at `places` the steps at which any of these contiguous rows is not 0, and count them."""

    def scan(lanes: int, first: Any, count: Any) -> list[Any]:
        kind, mask = ir.VectorType(real_type(itemsize), lanes), INDEX(0)
        for start in starts:
            values = code.read(code.offset(start, first, itemsize), kind)
            mask = code.or_(mask, code.bits(code.fcmp_unordered("!=", values, kind(None))))
        for lane in range(lanes):
            code.write(code.offset(places, count, 8), code.offset(first, lane))
            count = code.add(count, code.and_(code.lshr(mask, INDEX(lane)), INDEX(1)))
        return [count]

    return code.cover(length, _SCANNED, scan, INDEX(0))[0]
