"""The loops of a matrix product that reads its left side where it lies.

BLAS first copies that side into panels, and for few columns the copy costs as much as the
arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir

from eigenlens.kernels.assembler import INDEX, Assembler, assemble, vector_type
from eigenlens.kernels.cpu import Tile

DEEPEST = 1024
_SCANNED = 16  # columns tested for zeros at once


@cache
def product_kernel(tile: Tile, skips_zeros: bool) -> Callable[..., None]:
    return assemble(partial(_emit, tile, skips_zeros), 13)


def _emit(
    tile: Tile,
    skips_zeros: bool,
    code: Assembler,
    n_rows: Any,
    width: Any,  # the tile's lanes or more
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
    lanes, size, vector = tile.lanes, tile.word.itemsize, vector_type(tile.word, tile.lanes)
    lane_numbers = ir.VectorType(ir.IntType(32), lanes)([*range(lanes)])
    places = code.ptrtoint(code.alloca(INDEX, DEEPEST), INDEX)
    far_apart = code.greatest(left_stride, left_step)

    def strip(first: Any, row: Any) -> None:
        rows = [code.least(code.offset(row, i), code.offset(n_rows, -1)) for i in range(tile.rows)]
        starts = [code.offset(code.offset(left, r, left_stride), first, left_step) for r in rows]
        coming = code.offset(starts[0], 2 * tile.rows, left_stride)
        steps = code.least(chunk, code.sub(depth, first))
        if skips_zeros:
            steps = _list_nonzero(code, tile, starts, steps, places)
        fresh = code.icmp_signed("==", first, INDEX(0))
        so_far = code.select(fresh, base, out), code.select(fresh, base_stride, out_stride)

        def fill(wanted: Any) -> None:
            # The last vectors step back to fit, and keep what the tile before them wrote.
            columns = [
                code.least(code.offset(wanted, i * lanes), code.offset(width, -lanes))
                for i in range(tile.vectors)
            ]
            tops = [code.offset(code.offset(right, first, right_stride), c, size) for c in columns]

            def operands(step: Any) -> tuple[list[Any], list[Any]]:
                if skips_zeros:
                    step = code.read(code.offset(places, step, 8), INDEX)
                turn = code.and_(step, INDEX(7))
                ahead = code.offset(coming, code.sub(step, turn), left_step)
                code.prefetch(code.offset(ahead, turn, far_apart))
                across = [code.read(code.offset(top, step, right_stride), vector) for top in tops]
                return [code.offset(start, step, left_step) for start in starts], across

            sums, results = code.outer_products(tile, steps, operands), []
            overlap = code.trunc(code.sub(wanted, columns[0]), lane_numbers.type.element)
            is_new = code.icmp_signed(">=", lane_numbers, code.spread(overlap, lanes))
            steps_back = code.icmp_signed(">", wanted, columns[0])
            for r, totals in zip(rows, sums, strict=True):
                for column, total in zip(columns, totals, strict=True):
                    old = code.offset(code.offset(so_far[0], r, so_far[1]), column, size)
                    place = code.offset(code.offset(out, r, out_stride), column, size)
                    kept = code.read(code.select(steps_back, place, old), vector)
                    total = code.select(is_new, code.fadd(code.read(old, vector), total), kept)
                    results.append((place, total))
            for place, total in results:  # after every read, since rows and columns may repeat
                code.write(place, total)

        code.loop(0, width, lanes * tile.vectors, fill)

    code.loop(0, depth, chunk, lambda first: code.loop(0, n_rows, tile.rows, partial(strip, first)))


def _list_nonzero(code: Assembler, tile: Tile, starts: list[Any], length: Any, places: Any) -> Any:
    """List at `places` the steps at which any of these contiguous rows is not 0, and count them."""

    def scan(lanes: int, first: Any, count: Any) -> list[Any]:
        kind, mask = vector_type(tile.word, lanes), INDEX(0)
        for start in starts:
            values = code.read(code.offset(start, first, tile.word.itemsize), kind)
            mask = code.or_(mask, code.bits(code.fcmp_unordered("!=", values, kind(None))))
        for lane in range(lanes):
            code.write(code.offset(places, count, 8), code.offset(first, lane))
            count = code.add(count, code.and_(code.lshr(mask, INDEX(lane)), INDEX(1)))
        return [count]

    return code.cover(length, _SCANNED, scan, INDEX(0))[0]
