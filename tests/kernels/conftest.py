import pytest
from llvmlite import ir

from eigenlens.kernels import cache, cpu
from eigenlens.kernels.gram_tiles import has_avx_vnni
from eigenlens.kernels.loops.assembler import Assembler


def emulated_dots(code, tile, signed, unsigned, total):
    """The byte instruction in plain LLVM, so that its packing is tested on every CPU."""
    count = tile.lanes * tile.depth
    narrow, wide = (ir.VectorType(ir.IntType(bits), count) for bits in (32 // tile.depth, 32))
    left = code.zext(code.bitcast(unsigned, narrow), wide)
    products = code.mul(left, code.sext(code.bitcast(signed, narrow), wide))
    for first in range(tile.depth):
        places = total.type(list(range(first, count, tile.depth)))
        total = code.add(total, code.shuffle_vector(products, products, places))
    return total


@pytest.fixture
def x86():
    if not cpu.instruction_set():
        pytest.skip("the loops need an x86-64 CPU with AVX2")


@pytest.fixture(
    params=[None, cpu.AVX512_VNNI, cpu.AVX_VNNI, cpu.AVX2],
    ids=lambda tile: tile.feature if tile else "portable",
)
def byte_tile(request, monkeypatch):
    if tile := request.param:
        request.getfixturevalue("x86")
        has = {"avx512vnni": cpu.FEATURES["AVX512VNNI"], "avxvnni": has_avx_vnni(), "avx2": True}
        if not has[tile.feature]:
            monkeypatch.setattr(Assembler, "add_dots", emulated_dots)
            monkeypatch.setattr(cache, "cache_folder", lambda: None)
    return tile


@pytest.fixture(params=[32, 64], ids=["avx2", "avx512"])
def float_tile(request, x86):
    """Makes another CPU's tiles. LLVM splits their vectors into what this one has."""

    def make(dtype, width=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cpu, "register_bytes", lambda: request.param)
            return cpu.float_tile(dtype, width)

    return make
