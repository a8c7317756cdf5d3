"""Small loops compiled by LLVM directly, in a tenth of the time that Numba takes to load."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import binding, ir

from eigenlens.kernels.cpu import host_features

INDEX = ir.IntType(64)


class Assembler(ir.IRBuilder):
    """Writes one function. Addresses are integers, and strides count bytes."""

    def loop(
        self, start: Any, stop: Any, step: Any, body: Callable[..., Any], *carried: Any
    ) -> Sequence[Any]:
        """`for i in range(start, stop, step): carried = body(i, *carried)`; gives `carried`."""
        before, firsts = self.block, [_index(start), *carried]
        test, inside, after = (self.append_basic_block() for _ in range(3))
        self.branch(test)
        self.position_at_end(test)
        values = [self.phi(first.type) for first in firsts]
        self.cbranch(self.icmp_signed("<", values[0], _index(stop)), inside, after)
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
        """`body(lanes, i, *carried)` over whole vectors, then `body(1, ...)` over what is left."""
        whole = self.and_(length, INDEX(-lanes))
        carried = tuple(self.loop(0, whole, lanes, partial(body, lanes), *carried))
        return self.loop(whole, length, 1, partial(body, 1), *carried)

    def multiply_add(self, first: Any, second: Any, total: Any) -> Any:
        fused = ["contract"]
        return self.fadd(total, self.fmul(first, second, flags=fused), flags=fused)

    def offset(self, base: Any, count: Any, stride: Any = 1) -> Any:
        return self.add(base, self.mul(_index(count), _index(stride)))

    def least(self, first: Any, second: Any) -> Any:
        return self.select(self.icmp_signed("<", first, second), first, second)

    def read(self, address: Any, kind: Any) -> Any:
        return self.load(self.inttoptr(address, kind.as_pointer()), align=1)

    def write(self, address: Any, value: Any) -> None:
        self.store(value, self.inttoptr(address, value.type.as_pointer()), align=1)

    def spread(self, value: Any, lanes: int) -> Any:
        empty = ir.VectorType(value.type, lanes)(None)
        first = self.insert_element(empty, value, INDEX(0))
        return self.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), lanes)(None))

    def bits(self, mask: Any) -> Any:
        """A comparison's lanes as the low bits of an integer."""
        return self.zext(self.bitcast(mask, ir.IntType(mask.type.count)), INDEX)


def assemble(emit: Callable[..., Any], arity: int) -> Callable[..., None]:
    """Compile `emit(assembler, *integers)`. A call of the result releases the GIL."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [INDEX] * arity), "run")
    assembler = Assembler(function.append_basic_block())
    emit(assembler, *function.args)
    assembler.ret_void()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        binding.get_host_cpu_name(), host_features().flatten(), opt=2, jit=True
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arity)
    run: Any = signature(engine.get_function_address("run"))
    run.engine = engine  # owns the code
    return run


def real_type(itemsize: int) -> Any:
    return ir.DoubleType() if itemsize == 8 else ir.FloatType()


def _index(value: Any) -> Any:
    return INDEX(value) if isinstance(value, int) else value
