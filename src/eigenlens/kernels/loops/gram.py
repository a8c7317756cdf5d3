"""The loops of a Gram matrix: pack a few hundred rows, then multiply them in register tiles.

Packing gives each vector's worth of columns a contiguous stream. It also shifts, converts and sums
the values, so the data is read from memory once.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from eigenlens.kernels.cpu import Tile
from eigenlens.kernels.loops.assembler import INDEX, Assembler, vector_type

_GROUP = 24  # streams that stay in the second-level cache together
_SIGN_BITS = -0x7F7F7F80  # 0x80808080


def emit(
    tile: Tile,
    most_steps: int,  # words packed at a time, for each column
    given: np.dtype,
    by_column: bool,
    code: Assembler,
    block: Any,
    n_rows: Any,
    stride: Any,  # between the block's contiguous rows or columns
    start: Any,
    stop: Any,
    origin: Any,
    packed: Any,
    sums: Any,
    products: Any,
    products_stride: Any,
) -> None:
    lanes, size = tile.lanes, tile.word.itemsize
    vector, wide = vector_type(tile.word, lanes), vector_type(np.float64, lanes)
    streams = code.sdiv(code.offset(stop, lanes - 1), INDEX(lanes))

    def packed_at(stream: Any, step: Any) -> Any:
        return code.offset(packed, code.offset(step, stream, most_steps + 1), lanes * size)

    def flipped(words: Any) -> Any:
        """Bytes less 128, or back again: their instruction needs one signed side."""
        return code.xor(words, vector([_SIGN_BITS] * lanes)) if tile.depth == 4 else words

    def add_to(address: Any, total: Any) -> None:
        code.write(address, code.fadd(code.read(address, wide), code.convert(total, np.float64)))

    def patch(row: Any, column: Any) -> tuple[list[Any], list[Any]]:
        """A square of values as rows, and which of those count. It steps back to fit."""
        kind = vector_type(given, lanes)
        if by_column:
            top = code.least(row, code.offset(n_rows, -lanes))
            corner = code.offset(code.offset(block, top, given.itemsize), column, stride)
            columns = [code.read(code.offset(corner, i, stride), kind) for i in range(lanes)]
            counts = [code.icmp_signed(">=", code.offset(top, i), row) for i in range(lanes)]
            return code.transposed(columns), counts
        side, rows = code.offset(block, column, given.itemsize), []
        for i in range(lanes):
            number = code.least(code.offset(row, i), code.offset(n_rows, -1))
            rows.append(code.read(code.offset(side, number, stride), kind))
        return rows, [code.icmp_signed("<", code.offset(row, i), n_rows) for i in range(lanes)]

    def pack(first_row: Any, step: Any, stream: Any) -> None:
        column = code.least(code.mul(stream, INDEX(lanes)), code.offset(stop, -lanes))
        rows, counts = patch(code.offset(first_row, step, tile.depth), column)
        if not tile.intrinsic:
            common = np.result_type(given, tile.word)
            near = code.convert(code.read(code.offset(origin, column, 8), wide), common)
            rows = [code.fsub(code.convert(row, common), near) for row in rows]
        rows = [
            code.select(counted, code.convert(row, tile.word), vector(None))
            for counted, row in zip(counts, rows, strict=True)
        ]
        total = reduce(code.add if tile.intrinsic else code.fadd, rows)
        add_to(code.offset(sums, stream, 8 * lanes), total)
        # A patch that stepped back is written as far back, so its repeats land in padding.
        place = code.offset(packed_at(stream, step), code.offset(column, stream, -lanes), size)
        for number in range(lanes // tile.depth):
            word, *later = rows[number * tile.depth :][: tile.depth]
            for i, row in enumerate(later, 1):
                word = code.or_(word, code.shl(row, vector([32 // tile.depth * i] * lanes)))
            code.write(code.offset(place, number, lanes * size), flipped(word))

    def multiply(steps: Any, coming: Any, row: Any, first: Any, count: int, position: Any) -> None:
        own, lane = code.sdiv(row, INDEX(lanes)), code.srem(row, INDEX(lanes))
        stream = code.add(first, position)
        left, right = code.offset(packed_at(own, INDEX(0)), lane, size), packed_at(stream, INDEX(0))
        share = tile.rows * tile.depth * given.itemsize

        def fetch_ahead(step: Any) -> None:
            """Each strip fetches its share of the rows that will be packed next."""
            if by_column:
                turn, down = code.urem(step, INDEX(tile.rows)), code.udiv(step, INDEX(tile.rows))
                ahead = code.offset(code.offset(coming, code.add(row, turn), stride), down, share)
            else:
                ahead = code.offset(
                    code.offset(coming, row, most_steps * share // tile.rows), step, share
                )
            for line in range(0, share, 64):
                code.prefetch(code.offset(ahead, line))

        def operands(step: Any) -> tuple[list[Any], list[Any]]:
            words, vectors = (code.offset(side, step, lanes * size) for side in (left, right))
            places = [
                code.offset(vectors, i, (most_steps + 1) * lanes * size) for i in range(count)
            ]
            fetch_ahead(step)
            across = [flipped(code.read(place, vector)) for place in places]
            return [code.offset(words, i, size) for i in range(tile.rows)], across

        corner = code.offset(code.offset(products, row, products_stride), stream, 8 * lanes)
        for i in range(tile.rows):
            for j in range(0, 8 * lanes * count, 64):
                code.prefetch(code.offset(code.offset(corner, i, products_stride), j))
        for i, totals in enumerate(
            code.outer_products(replace(tile, vectors=count), steps, operands)
        ):
            for j, total in enumerate(totals):
                add_to(code.offset(code.offset(corner, i, products_stride), j, 8 * lanes), total)

    def add_group(steps: Any, coming: Any, group: Any) -> None:
        end = code.least(code.offset(group, _GROUP), streams)

        def add_strip(row: Any) -> None:
            first = code.greatest(group, code.sdiv(row, INDEX(lanes)))
            code.cover(
                code.sub(end, first), tile.vectors, partial(multiply, steps, coming, row, first)
            )

        code.loop(0, code.least(code.mul(end, INDEX(lanes)), stop), tile.rows, add_strip)

    def add_rows(first_row: Any) -> None:
        count = code.least(code.sub(n_rows, first_row), most_steps * tile.depth)
        per_patch = lanes // tile.depth
        steps = code.mul(code.sdiv(code.offset(count, lanes - 1), INDEX(lanes)), INDEX(per_patch))
        coming = code.offset(
            block, code.add(first_row, count), given.itemsize if by_column else stride
        )
        fill = partial(pack, first_row)
        if by_column:
            code.loop(0, streams, 1, lambda s: code.loop(0, steps, per_patch, lambda i: fill(i, s)))
        else:
            code.loop(0, steps, per_patch, lambda i: code.loop(0, streams, 1, partial(fill, i)))
        code.loop(
            code.sdiv(start, INDEX(lanes)), streams, _GROUP, partial(add_group, steps, coming)
        )

    code.loop(0, n_rows, most_steps * tile.depth, add_rows)
