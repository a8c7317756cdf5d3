"""The loops of an exact search for the nearest neighbours in the first 1, 2, ... K dimensions.

Distances from a few queries to a leaf of training rows grow one dimension at a time in float32,
and the leaf is dropped once no row of it can matter at any k. That is only a filter, widened by
its own rounding error. A row that passes is measured in float64, with a lane for each k.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir

from eigenlens.kernels.loops.assembler import INDEX, Assembler, vector_type

_FLOAT, _DOUBLE, _INT32 = ir.FloatType(), ir.DoubleType(), ir.IntType(32)


def emit(
    leaf: int,  # rows; at most 64, one for each bit of an integer
    group: int,  # queries that visit the leaves together, while each leaf is in cache
    together: int,  # of those, how many share a leaf's registers
    lanes: int,  # float64 values in a register
    code: Assembler,
    n_groups: Any,
    n_leaves: Any,
    dims: Any,
    width: Any,  # `dims`, and padding to whole registers
    count: Any,  # of neighbours
    n_stages: Any,
    stages: Any,  # int64 (from, to, k): add these dimensions, and pass the rows within k's bound
    widening: Any,  # one float64
    leaves: Any,  # float32 (leaves, dims, leaf)
    leaf_rows: Any,  # int64 (leaves, leaf): positions in `train`
    visits: Any,  # int64 (groups, leaves): the order in which each group sees the leaves
    train: Any,  # float64 (n, width)
    queries: Any,  # float64 (queries, width)
    rough: Any,  # the same in float32
    slack: Any,  # float64 (queries, width)
    bounds: Any,  # float32 (queries, width): negative for a k that is not wanted
    best: Any,  # float64 (queries, width / lanes, count, lanes): ascending along `count`
    nearest: Any,  # int32, likewise
) -> None:
    narrow, wide = vector_type(np.float32, 2 * lanes), vector_type(np.float64, lanes)
    vectors = leaf // (2 * lanes)
    factor = code.spread(code.read(widening, _DOUBLE), lanes)

    def cell(matrix: Any, row: Any, column: Any, size: int) -> Any:
        return code.offset(matrix, code.offset(column, row, width), size)

    def reach(query: Any) -> Any:
        return code.read(cell(bounds, query, code.offset(dims, -1), 4), _FLOAT)

    def smaller(first: Any, second: Any) -> Any:
        return code.select(code.fcmp_ordered("<", first, second), first, second)

    def any_of(mask: Any) -> Any:
        return code.icmp_signed("!=", code.bits(mask), INDEX(0))

    def running_sums(values: Any) -> Any:
        for shift in (1 << i for i in range(lanes.bit_length() - 1)):
            picks = [lanes if i < shift else i - shift for i in range(lanes)]
            earlier = code.shuffle_vector(values, wide(None), ir.VectorType(_INT32, lanes)(picks))
            values = code.fadd(values, earlier)
        return values

    def insert(query: Any, k: Any, row: Any, distances: Any) -> None:
        """Put the row in its place among the best, in each lane where it has one."""
        first = code.mul(code.offset(k, query, width), count)
        rows = code.spread(code.trunc(row, _INT32), lanes)

        def entry(place: Any) -> tuple[Any, Any]:
            at = code.offset(first, place, lanes)
            return code.offset(best, at, 8), code.offset(nearest, at, 4)

        def sink(place: Any, distance: Any, number: Any) -> list[Any]:
            at, number_at = entry(place)
            held, held_number = code.read(at, wide), code.read(number_at, rows.type)
            # Among equal distances the earlier row wins, whatever the visiting order.
            is_tie = code.fcmp_ordered("==", distance, held)
            is_earlier = code.and_(is_tie, code.icmp_signed("<", number, held_number))
            wins = code.or_(code.fcmp_ordered("<", distance, held), is_earlier)
            code.write(at, code.select(wins, distance, held))
            code.write(number_at, code.select(wins, number, held_number))
            return [code.select(wins, held, distance), code.select(wins, held_number, number)]

        last = entry(code.offset(count, -1))[0]
        with code.if_then(any_of(code.fcmp_ordered("<=", distances, code.read(last, wide)))):
            code.loop(0, count, 1, sink, distances, rows)
            spare = code.read(cell(slack, query, k, 8), wide)
            widened = code.multiply_add(code.read(last, wide), factor, spare)
            code.write(cell(bounds, query, k, 4), code.convert(widened, np.float32))

    def measure(query: Any, row: Any) -> None:
        farthest = code.spread(code.fpext(reach(query), _DOUBLE), lanes)

        def add(k: Any, before: Any) -> list[Any]:
            own, other = cell(queries, query, k, 8), cell(train, row, k, 8)
            steps = code.fsub(code.read(own, wide), code.read(other, wide))
            distances = code.fadd(running_sums(code.fmul(steps, steps)), before)
            insert(query, k, row, distances)
            last = ir.VectorType(_INT32, lanes)([lanes - 1] * lanes)
            return [code.shuffle_vector(distances, wide(None), last)]

        def is_too_far(before: Any) -> Any:
            return any_of(code.fcmp_ordered(">", before, farthest))

        code.loop(0, width, lanes, add, wide(None), until=is_too_far)

    def visit(number: Any, first_query: Any) -> None:
        members = [code.offset(first_query, i) for i in range(together)]
        columns = code.offset(leaves, code.mul(number, dims), 4 * leaf)
        reaches = [code.spread(reach(query), 2 * lanes) for query in members]
        size = together * vectors

        def add_dimension(k: Any, *sums: Any) -> list[Any]:
            start = code.offset(columns, k, 4 * leaf)
            across = [code.read(code.offset(start, 8 * lanes * i), narrow) for i in range(vectors)]
            own = [code.read(cell(rough, query, k, 4), _FLOAT) for query in members]
            steps = [code.fsub(rows, code.spread(x, 2 * lanes)) for x in own for rows in across]
            return [code.multiply_add(s, s, total) for s, total in zip(steps, sums, strict=True)]

        def add_stage(stage: Any, *state: Any) -> list[Any]:
            start, stop, k = (
                code.read(code.offset(stages, code.offset(INDEX(i), stage, 3), 8), INDEX)
                for i in range(3)
            )
            sums = code.loop(start, stop, 1, add_dimension, *state[:size])
            own = [code.read(cell(bounds, query, k, 4), _FLOAT) for query in members]
            margins = [
                smaller(code.fsub(total, code.spread(own[i // vectors], 2 * lanes)), margin)
                for i, (total, margin) in enumerate(zip(sums, state[size:], strict=True))
            ]
            return [*sums, *margins]

        def is_out_of_reach(*state: Any) -> Any:
            spare = [
                code.fsub(reduce(smaller, state[i * vectors :][:vectors]), reaches[i])
                for i in range(together)
            ]
            return code.not_(any_of(code.fcmp_ordered("<=", reduce(smaller, spare), narrow(None))))

        start = [narrow(None)] * size + [narrow([1.0] * 2 * lanes)] * size
        margins = code.loop(0, n_stages, 1, add_stage, *start, until=is_out_of_reach)[size:]
        for i, query in enumerate(members):
            own = margins[i * vectors :][:vectors]
            masks = [code.bits(code.fcmp_ordered("<=", each, narrow(None))) for each in own]
            shifted = [code.shl(mask, INDEX(2 * lanes * j)) for j, mask in enumerate(masks)]
            for_each_row(number, reduce(code.or_, shifted), partial(measure, query))

    def for_each_row(number: Any, hits: Any, use: Callable[[Any], None]) -> None:
        """The rows of a leaf that the bits of `hits` stand for."""

        def use_first(_: Any, left: Any) -> list[Any]:
            place = code.offset(code.cttz(left, ir.IntType(1)(1)), number, leaf)
            use(code.read(code.offset(leaf_rows, place, 8), INDEX))
            return [code.and_(left, code.offset(left, -1))]

        code.loop(0, leaf, 1, use_first, hits, until=partial(code.icmp_signed, "==", INDEX(0)))

    def search(number: Any) -> None:
        def visit_next(turn: Any) -> None:
            found = code.read(code.offset(visits, code.offset(turn, number, n_leaves), 8), INDEX)
            first = code.mul(number, INDEX(group))
            code.loop(first, code.offset(first, group), together, partial(visit, found))

        code.loop(0, n_leaves, 1, visit_next)

    code.loop(0, n_groups, 1, search)
