import pytest
from llvmlite import ir

from eigenlens.kernels import cpu
from eigenlens.kernels.assembler import Assembler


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


@pytest.fixture(params=[None, *cpu.BYTE_TILES], ids=lambda name: name or "portable")
def byte_tile(request, monkeypatch):
    if not cpu.host_features().get(request.param):
        monkeypatch.setattr(Assembler, "add_dots", emulated_dots)
    return cpu.BYTE_TILES.get(request.param)


@pytest.fixture(params=[{"fma": True}, {"fma": True, "avx512f": True}], ids=["avx2", "avx512"])
def float_tile(request):
    """Makes another CPU's tiles. LLVM splits their vectors into what this one has."""

    def make(dtype, width=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(cpu, "host_features", lambda: request.param)
            return cpu.float_tile(dtype, width)

    return make
