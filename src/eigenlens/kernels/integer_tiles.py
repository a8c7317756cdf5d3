"""The Gram matrix of bytes by integer dot-product instructions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.compiler import kernel
from eigenlens.kernels.cpu import TILES, Tile
from eigenlens.kernels.gram import Loader, mirror_upper
from eigenlens.kernels.threads import parallel_map, shares, spans

_WORDS = 128  # per column and block: a packed panel then stays in the first-level cache
_ROWS_PER_FLUSH = 32768  # 32768 * 255 * 255 < 2**31
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _multiply_add(builder: Any, tile: Tile) -> Callable[[Any, Any, Any], Any]:
    """Emits `sums + dot(unsigned, signed)` for each 32-bit lane."""
    words = ir.VectorType(_INT32, tile.lanes)
    operand = ir.VectorType(ir.IntType(32 // tile.depth), tile.lanes * tile.depth)
    accumulates = tile.depth == 4
    if accumulates and binding.llvm_version_info[0] < 22:  # took its bytes as words until then
        operand = words
    signature = ir.FunctionType(words, [words] * accumulates + [operand, operand])
    function = cgutils.get_or_insert_function(builder.module, signature, tile.intrinsic)

    def emit(sums: Any, unsigned: Any, signed: Any) -> Any:
        operands = [builder.bitcast(unsigned, operand), builder.bitcast(signed, operand)]
        if accumulates:
            return builder.call(function, [sums, *operands])
        return builder.add(sums, builder.call(function, operands))

    return emit


@intrinsic(prefer_literal=True)
def _add_tile(
    typing: Any, feature: Any, left: Any, right: Any, words: Any, out: Any, stride: Any
) -> Any:
    """Add one tile's products over `words` packed steps. Addresses and stride are in bytes."""
    tile = TILES[feature.literal_value]
    vector = ir.VectorType(_INT32, tile.lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        _, left, right, words, out, stride = arguments
        multiply_add = _multiply_add(builder, tile)

        def pointer(base: Any, offset: Any, word: int, to: Any) -> Any:
            address = builder.add(builder.add(base, offset), _INT64(4 * word))
            return builder.inttoptr(address, to.as_pointer())

        starts = range(0, tile.panel, tile.lanes)
        sums = [
            [cgutils.alloca_once_value(builder, vector(None)) for _ in starts]
            for _ in range(tile.rows)
        ]
        with cgutils.for_range(builder, words) as loop:
            step = builder.mul(loop.index, _INT64(4 * tile.panel))
            columns = [builder.load(pointer(right, step, s, vector), align=4) for s in starts]
            for row, slots in enumerate(sums):
                word = builder.load(pointer(left, step, row, _INT32))
                first = builder.insert_element(vector(None), word, _INT32(0))
                spread = builder.shuffle_vector(first, vector(None), vector(None))
                for slot, column in zip(slots, columns, strict=True):
                    builder.store(multiply_add(builder.load(slot), column, spread), slot)
        for row, slots in enumerate(sums):
            for slot, start in zip(slots, starts, strict=True):
                place = pointer(out, builder.mul(stride, _INT64(row)), start, vector)
                total = builder.add(builder.load(place, align=4), builder.load(slot))
                builder.store(total, place, align=4)
        return context.get_dummy_value()

    return types.void(feature, *[types.intp] * 5), generate


@cache
def _block_kernel(tile: Tile) -> Any:
    feature, panel, tile_rows, depth = tile.feature, tile.panel, tile.rows, tile.depth
    bits = 32 // depth
    flip = 0x80808080 if depth == 4 else 0  # the byte instruction needs one signed side

    def add_block(block: Any, unsigned: Any, signed: Any, sums: Any, products: Any) -> None:
        n_rows, width = block.shape
        panels, words = len(unsigned), -(-n_rows // depth)
        packed = np.zeros(panels * panel, np.uint32)
        for word in range(words):
            for j in range(width):
                packed[j] = 0
            for place in range(min(depth, n_rows - word * depth)):
                row = block[word * depth + place]
                shift = np.uint32(bits * place)
                for j in range(width):
                    packed[j] |= np.uint32(row[j]) << shift
                    sums[j] += row[j]
            for p in range(panels):
                part, plain, flipped = packed[p * panel :], unsigned[p, word], signed[p, word]
                for j in range(panel):
                    plain[j] = part[j]
                    flipped[j] = part[j] ^ np.uint32(flip)
        panel_bytes, stride = unsigned.strides[0], products.strides[0]
        for p in range(panels):
            right = np.intp(unsigned.ctypes.data) + p * panel_bytes
            for i in range(0, min(width, (p + 1) * panel), tile_rows):
                left = np.intp(signed.ctypes.data) + i // panel * panel_bytes + 4 * (i % panel)
                out = np.intp(products.ctypes.data) + i * stride + 4 * p * panel
                _add_tile(feature, left, right, words, out, stride)

    add_block.__qualname__ = f"add_block_{feature}"  # a cache file and a symbol of its own
    return kernel(add_block)


def tiled_gram(
    new_loader: Callable[[], Loader], n_rows: int, width: int, tile: Tile
) -> tuple[np.ndarray, np.ndarray]:
    """Column sums and `A.T @ A` of byte blocks, as exact float64."""
    add_block = _block_kernel(tile)
    panels = -(-width // tile.panel)
    padded = panels * tile.panel

    def scan(share: slice) -> tuple[np.ndarray, np.ndarray]:
        load = new_loader()
        unsigned, signed = (
            aligned_zeros((panels, _WORDS, tile.panel), np.uint32) for _ in range(2)
        )
        sums, products = np.zeros(width, np.int32), aligned_zeros((padded, padded), np.int32)
        for rows in spans(share.stop, _WORDS * tile.depth, share.start):
            block = np.ascontiguousarray(load(rows)).view()
            block.flags.writeable = False  # one compiled signature serves every input
            add_block(block, unsigned, signed, sums, products)
        return sums, products[:width, :width]

    sums, products = np.zeros(width), np.zeros((width, width))
    threads = len(shares(n_rows, 512))
    for part in spans(n_rows, _ROWS_PER_FLUSH * threads):
        step = -(-(part.stop - part.start) // threads)
        for part_sums, part_products in parallel_map(scan, spans(part.stop, step, part.start)):
            sums += part_sums
            products += part_products
    if tile.depth == 4:
        products += 128 * sums
    return sums, mirror_upper(products)
