"""The vocabulary of the loops: a few conveniences over LLVM's instruction builder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir

from eigenlens.kernels.cpu import Tile

INDEX = ir.IntType(64)
_INT32 = ir.IntType(32)


class Assembler(ir.IRBuilder):
    """Writes one function. Addresses are integers, and strides count bytes."""

    features: tuple[str, ...] = ()  # needed beyond the instruction set, as LLVM names them

    def loop(
        self,
        start: Any,
        stop: Any,
        step: Any,
        body: Callable[..., Any],
        *carried: Any,
        until: Callable[..., Any] | None = None,
    ) -> Sequence[Any]:
        """`for i in range(start, stop, step): carried = body(i, *carried)`; gives `carried`.

        It ends early once `until(*carried)` holds.
        """
        before, firsts = self.block, [_index(start), *carried]
        test, inside, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        values = [self.phi(first.type) for first in firsts]
        self.cbranch(self.icmp_signed("<", values[0], _index(stop)), inside, after)
        self.position_at_end(inside)
        if until is not None:
            inside = self.append_basic_block()
            self.cbranch(until(*values[1:]), after, inside)
            self.position_at_end(inside)
        following = [*(body(*values) or ())]
        following.insert(0, self.add(values[0], _index(step)))
        for value, first, later in zip(values, firsts, following, strict=True):
            value.add_incoming(first, before)
            value.add_incoming(later, self.block)
        self.branch(test)
        self.position_at_end(after)
        return values[1:]

    def cover(self, length: Any, lanes: int, body: Callable[..., Any], *carried: Any) -> Any:
        """`body(lanes, i, *carried)` over whole groups, then `body(1, ...)` over what is left."""
        whole = self.sub(length, self.srem(length, INDEX(lanes)))
        carried = tuple(self.loop(0, whole, lanes, partial(body, lanes), *carried))
        return self.loop(whole, length, 1, partial(body, 1), *carried)

    def multiply_add(self, first: Any, second: Any, total: Any) -> Any:
        fused = ["contract"]
        return self.fadd(total, self.fmul(first, second, flags=fused), flags=fused)

    def add_dots(self, tile: Tile, signed: Any, unsigned: Any, total: Any) -> Any:
        """`total` plus, in each lane, the dot product of two words of small integers."""
        operand = ir.VectorType(ir.IntType(32 // tile.depth), tile.lanes * tile.depth)
        accumulates, self.features = tile.depth == 4, (f"+{tile.feature}",)
        if accumulates and binding.llvm_version_info[0] < 22:  # took its bytes as words until then
            operand = total.type
        arguments = [total] * accumulates + [self.bitcast(v, operand) for v in (unsigned, signed)]
        signature = ir.FunctionType(total.type, [argument.type for argument in arguments])
        dots = self.call(self.module.declare_intrinsic(tile.intrinsic, (), signature), arguments)
        return dots if accumulates else self.add(total, dots)

    def outer_products(
        self, tile: Tile, steps: Any, operands: Callable[[Any], tuple[list[Any], list[Any]]]
    ) -> list[Sequence[Any]]:
        """The tile's sums, row by row. At each step `operands` gives the addresses of a word for
        each row, and the vectors that these multiply.
        """
        vector = vector_type(tile.word, tile.lanes)
        multiply_add = partial(self.add_dots, tile) if tile.intrinsic else self.multiply_add

        def add_step(step: Any, *sums: Any) -> list[Any]:
            addresses, across = operands(step)
            totals, following = iter(sums), []
            for address in addresses:
                word = self.spread(self.read(address, vector.element), tile.lanes)
                following += [multiply_add(word, other, next(totals)) for other in across]
            return following

        sums = self.loop(0, steps, 1, add_step, *[vector(None)] * (tile.rows * tile.vectors))
        return [sums[i : i + tile.vectors] for i in range(0, len(sums), tile.vectors)]

    def convert(self, value: Any, dtype: Any) -> Any:
        """A vector as another dtype. Bytes count as unsigned, and other integers as signed."""
        kind = vector_type(dtype, value.type.count)
        if isinstance(value.type.element, ir.IntType):
            return (self.sitofp if np.dtype(dtype).kind == "f" else self.zext)(value, kind)
        return (self.fpext if np.dtype(dtype).itemsize == 8 else self.fptrunc)(value, kind)

    def transposed(self, vectors: list[Any]) -> list[Any]:
        """A square of vectors with its rows and columns exchanged, by repeated perfect shuffles."""
        lanes, half = len(vectors), len(vectors) // 2
        masks = [
            ir.VectorType(_INT32, lanes)([start + i // 2 + i % 2 * lanes for i in range(lanes)])
            for start in (0, half)
        ]
        for _ in range(half.bit_length()):
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [self.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        return vectors

    def offset(self, base: Any, count: Any, stride: Any = 1) -> Any:
        return self.add(base, self.mul(_index(count), _index(stride)))

    def least(self, first: Any, second: Any) -> Any:
        first, second = _index(first), _index(second)
        return self.select(self.icmp_signed("<", first, second), first, second)

    def greatest(self, first: Any, second: Any) -> Any:
        return self.sub(self.offset(_index(first), second), self.least(first, second))

    def read(self, address: Any, kind: Any) -> Any:
        return self.load(self.inttoptr(address, kind.as_pointer()), align=1)

    def write(self, address: Any, value: Any) -> None:
        self.store(value, self.inttoptr(address, value.type.as_pointer()), align=1)

    def prefetch(self, address: Any) -> None:
        """Start fetching into the second-level cache. Any address is safe."""
        arguments = [self.inttoptr(address, ir.IntType(8).as_pointer()), *map(_INT32, (0, 2, 1))]
        signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        self.call(self.module.declare_intrinsic("llvm.prefetch", (), signature), arguments)

    def spread(self, value: Any, lanes: int) -> Any:
        empty = ir.VectorType(value.type, lanes)(None)
        first = self.insert_element(empty, value, INDEX(0))
        return self.shuffle_vector(first, empty, ir.VectorType(_INT32, lanes)(None))

    def bits(self, mask: Any) -> Any:
        """A comparison's lanes as the low bits of an integer."""
        return self.zext(self.bitcast(mask, ir.IntType(mask.type.count)), INDEX)


def vector_type(dtype: Any, lanes: int) -> Any:
    size = np.dtype(dtype).itemsize
    if np.dtype(dtype).kind != "f":
        return ir.VectorType(ir.IntType(8 * size), lanes)
    return ir.VectorType(ir.DoubleType() if size == 8 else ir.FloatType(), lanes)


def _index(value: Any) -> Any:
    return INDEX(value) if isinstance(value, int) else value
