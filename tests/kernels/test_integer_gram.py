import numpy as np
import pytest
from llvmlite import binding, ir

from eigenlens.kernels.byte_codes import WholeCode, byte_code
from eigenlens.kernels.cpu import AVX2, AVX512_VNNI, AVX_VNNI
from eigenlens.kernels.integer_gram import integer_gram
from eigenlens.kernels.loops.assembler import Assembler, vector_type


def assert_exact(X, byte_tile):
    origin, sums, products = integer_gram(X, byte_code(X), byte_tile)
    shifted = X.astype(np.int64) - origin.astype(np.int64)
    np.testing.assert_array_equal(sums, shifted.sum(axis=0))
    np.testing.assert_array_equal(products, np.einsum("ij,ik->jk", shifted, shifted))


@pytest.mark.parametrize("shape", [(1, 16), (3, 47), (513, 49), (1027, 97), (2050, 17), (37, 1130)])
def test_ragged_shapes(byte_tile, shape):
    assert_exact(np.random.default_rng(0).integers(0, 256, shape, np.uint8), byte_tile)


@pytest.mark.parametrize("shape", [(1, 1), (2050, 5)])
def test_shapes_narrower_than_any_tile(shape):
    assert_exact(np.random.default_rng(0).integers(0, 256, shape, np.uint8), None)


def test_sizes_that_would_overflow_32_bits(byte_tile):
    X = np.zeros((300_001, 16), np.uint8)
    X[:, 0], X[::2, 1], X[1:, 2] = 255, 255, 255
    assert_exact(X, byte_tile)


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
def test_any_dtype_and_range(byte_tile, dtype, low, high, order):
    X = np.random.default_rng(0).integers(low, high, (1500, 20))
    assert_exact(np.array(X, dtype, order=order), byte_tile)


@pytest.mark.parametrize("stray", [0.5, 256, -1, 65536 + 7, np.nan, np.inf, 1e300])
@pytest.mark.parametrize("low", [0, 1000])
def test_a_stray_value_in_the_last_row_is_noticed(byte_tile, stray, low):
    X = np.random.default_rng(0).integers(0, 256, (3000, 16)).astype(float) + low
    X[-1, -1] = stray + low
    assert integer_gram(X, WholeCode(low), byte_tile) is None


RESCALINGS = {
    "over 255": lambda x: x / 255,
    "times a reciprocal": lambda x: x * (1 / 255),
    "from -1 to 1": lambda x: x / 127.5 - 1,
    "standardised": lambda x: (x / 255 - 0.1307) / 0.3081,
}


@pytest.mark.parametrize("rescale", RESCALINGS.values(), ids=RESCALINGS)
@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f8", "C"), ("f4", "F")])
def test_rescaled_bytes(byte_tile, dtype, order, rescale):
    whole = np.random.default_rng(0).integers(0, 256, (1500, 20))
    whole[0, :2] = 0, 255
    X = np.asarray(rescale(whole.astype(dtype)), order=order)
    origin, sums, products = integer_gram(X, byte_code(X[:9]), byte_tile)
    shifted, grain = X - origin, 4 * np.finfo(dtype).eps * X.max()
    np.testing.assert_allclose(sums, shifted.sum(axis=0), atol=len(X) * grain)
    np.testing.assert_allclose(products, shifted.T @ shifted, atol=grain * products.max())
    beyond = rescale(np.array([-1, 256, 0.5], dtype))
    for stray in (np.nextafter(X.max(), 0), X.min() + 1e-7, *beyond, np.nan, np.inf, 3e38):
        X[-1, -1] = stray
        assert integer_gram(X, byte_code(X[:9]), byte_tile) is None


def test_decimals_may_reach_past_the_sample_on_both_sides(byte_tile):
    X = np.random.default_rng(0).normal(size=(3000, 16)).round(1)
    origin, _, products = integer_gram(X, byte_code(X[:4]), byte_tile)
    np.testing.assert_allclose(products, (X - origin).T @ (X - origin), atol=1e-10)


@pytest.mark.parametrize("tile", [AVX512_VNNI, AVX_VNNI, AVX2], ids=lambda tile: tile.feature)
def test_every_tile_compiles_to_its_instruction(x86, tile):
    """On any x86 CPU: LLVM has changed these intrinsics' signatures between versions."""
    name, module = tile.feature, ir.Module()
    vector = vector_type(tile.word, tile.lanes)
    function = ir.Function(module, ir.FunctionType(vector, [vector] * 3), "step")
    builder = Assembler(function.append_basic_block())
    builder.ret(builder.add_dots(tile, *function.args))
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    machine = binding.Target.from_default_triple().create_target_machine(features=f"+{name}")
    assert ("vpmaddwd" if name == "avx2" else "vpdpbusd") in machine.emit_assembly(parsed)
