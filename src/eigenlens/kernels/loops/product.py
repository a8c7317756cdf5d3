"""The loops of a matrix product that reads its left side where it lies.

BLAS first copies that side into panels, and for few columns the copy costs as much as the
arithmetic.
"""

from __future__ import annotations

from functools import partial
from typing import Any

from llvmlite import ir

from eigenlens.kernels.cpu import Tile
from eigenlens.kernels.loops.assembler import INDEX, Assembler, vector_type

_SCANNED = 16  # columns tested for zeros at once


def emit(
    tile: Tile,
    skips_zeros: bool,
    code: Assembler,
    n_rows: Any,
    width: Any,
    depth: Any,
    slab: Any,  # columns of the right side that are packed for one sweep over the rows
    chunk: Any,  # and how much of their depth
    packed: Any,
    places: Any,  # room for `chunk` integers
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
    panel = lanes * tile.vectors
    lane_numbers = ir.VectorType(ir.IntType(32), lanes)([*range(lanes)])
    far_apart = code.greatest(left_stride, left_step)

    def columns_of(wanted: Any) -> list[Any]:
        """Where a panel's vectors start. The last ones step back to fit."""
        last = code.offset(width, -lanes)
        return [code.least(code.offset(wanted, i * lanes), last) for i in range(tile.vectors)]

    def packed_at(side: Any, wanted: Any, step: Any) -> list[Any]:
        words = code.offset(code.mul(code.sub(wanted, side), chunk), step, panel)
        start = code.offset(packed, words, size)
        return [code.offset(start, i * lanes * size) for i in range(tile.vectors)]

    def pack(side: Any, first: Any, step: Any, wanted: Any) -> None:
        row = code.offset(right, code.add(first, step), right_stride)
        for column, place in zip(columns_of(wanted), packed_at(side, wanted, step), strict=True):
            code.write(place, code.read(code.offset(row, column, size), vector))

    def strip(side: Any, end: Any, first: Any, steps: Any, row: Any) -> None:
        rows = [code.least(code.offset(row, i), code.offset(n_rows, -1)) for i in range(tile.rows)]
        starts = [code.offset(code.offset(left, r, left_stride), first, left_step) for r in rows]
        coming = code.offset(starts[0], 2 * tile.rows, left_stride)
        if skips_zeros:
            steps = _list_nonzero(code, tile, starts, steps, places)
        fresh = code.icmp_signed("==", first, INDEX(0))
        so_far = code.select(fresh, base, out), code.select(fresh, base_stride, out_stride)

        def fill(fetches: bool, wanted: Any) -> None:
            def operands(step: Any) -> tuple[list[Any], list[Any]]:
                if skips_zeros:
                    step = code.read(code.offset(places, step, 8), INDEX)
                if fetches:  # eight steps fetch a square, from eight rows or columns in turn
                    turn = code.and_(step, INDEX(7))
                    ahead = code.offset(coming, code.sub(step, turn), left_step)
                    code.prefetch(code.offset(ahead, turn, far_apart))
                across = [code.read(place, vector) for place in packed_at(side, wanted, step)]
                return [code.offset(start, step, left_step) for start in starts], across

            sums = code.outer_products(tile, steps, operands)
            columns, results = columns_of(wanted), []
            # Lanes that stepped back keep what the tile before them wrote.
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

        fill(True, side)
        code.loop(code.offset(side, panel), end, panel, partial(fill, False))

    def sweep(side: Any, first: Any) -> None:
        end = code.least(code.add(side, slab), width)
        steps = code.least(chunk, code.sub(depth, first))
        code.loop(0, steps, 1, lambda i: code.loop(side, end, panel, partial(pack, side, first, i)))
        code.loop(0, n_rows, tile.rows, partial(strip, side, end, first, steps))

    code.loop(0, width, slab, lambda side: code.loop(0, depth, chunk, partial(sweep, side)))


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
