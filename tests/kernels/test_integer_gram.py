from dataclasses import replace

import numpy as np
import pytest
from llvmlite import binding, ir

from eigenlens.kernels.cpu import TILES, supported_tiles
from eigenlens.kernels.integer_gram import byte_window, integer_gram


def emulated_dot(builder, tile):
    """The byte instruction in plain LLVM, so that its packing is tested on every CPU."""
    count, integer = tile.lanes * tile.depth, ir.IntType(32)

    def emit(sums, unsigned, signed):
        narrow, wide = (
            ir.VectorType(ir.IntType(32 // tile.depth), count),
            ir.VectorType(integer, count),
        )
        left = builder.zext(builder.bitcast(unsigned, narrow), wide)
        products = builder.mul(left, builder.sext(builder.bitcast(signed, narrow), wide))
        for first in range(tile.depth):
            places = sums.type(list(range(first, count, tile.depth)))
            sums = builder.add(sums, builder.shuffle_vector(products, products, places))
        return sums

    return emit


@pytest.fixture(params=[None, *TILES], ids=lambda name: name or "portable")
def tile(request, monkeypatch):
    tile = TILES.get(request.param)
    if tile is not None and tile not in supported_tiles():
        tile = replace(tile, feature=f"emulated_{tile.feature}")
        monkeypatch.setitem(TILES, tile.feature, tile)
        monkeypatch.setattr("eigenlens.kernels.integer_tiles._multiply_add", emulated_dot)
    return tile


def assert_exact(X, tile):
    origin, sums, products = integer_gram(X, byte_window(X), tile)
    shifted = X.astype(np.int64) - origin.astype(np.int64)
    np.testing.assert_array_equal(sums, shifted.sum(axis=0))
    np.testing.assert_array_equal(products, np.einsum("ij,ik->jk", shifted, shifted))


@pytest.mark.parametrize("shape", [(1, 1), (3, 47), (513, 49), (1027, 97), (2050, 5), (37, 1130)])
def test_ragged_shapes(tile, shape):
    assert_exact(np.random.default_rng(0).integers(0, 256, shape, np.uint8), tile)


def test_sizes_that_would_overflow_32_bits(tile):
    X = np.zeros((300_001, 4), np.uint8)
    X[:, 0], X[::2, 1], X[1:, 2] = 255, 255, 255
    assert_exact(X, tile)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("i1", -128, 128),
        ("?", 0, 2),
        ("i8", 0, 256),
        ("i2", -200, 56),
        ("u2", 1900, 2030),
        ("u8", 3, 258),
        ("f4", -3, 4),
        ("f8", 0, 256),
    ],
)
@pytest.mark.parametrize("order", "CF")
def test_any_dtype_and_range(tile, dtype, low, high, order):
    X = np.random.default_rng(0).integers(low, high, (1500, 20))
    assert_exact(np.array(X, dtype, order=order), tile)


@pytest.mark.parametrize("stray", [0.5, 256, -1, 65536 + 7, np.nan, np.inf, 1e300])
@pytest.mark.parametrize("low", [0, 1000])
def test_a_stray_value_in_the_last_row_is_noticed(tile, stray, low):
    X = np.random.default_rng(0).integers(0, 256, (3000, 10)).astype(float) + low
    X[-1, -1] = stray + low
    assert integer_gram(X, low, tile) is None


@pytest.mark.parametrize("name", TILES)
def test_every_tile_compiles_to_its_instruction(name):
    """On any x86 CPU: LLVM has changed these intrinsics' signatures between versions."""
    from eigenlens.kernels.integer_tiles import _multiply_add

    if not supported_tiles():
        pytest.skip("needs LLVM's x86 target")
    tile, module = TILES[name], ir.Module()
    vector = ir.VectorType(ir.IntType(32), tile.lanes)
    function = ir.Function(module, ir.FunctionType(vector, [vector] * 3), "step")
    builder = ir.IRBuilder(function.append_basic_block())
    builder.ret(_multiply_add(builder, tile)(*function.args))
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    machine = binding.Target.from_default_triple().create_target_machine(features=f"+{name}")
    assert ("vpmaddwd" if name == "avx2" else "vpdpbusd") in machine.emit_assembly(parsed)
