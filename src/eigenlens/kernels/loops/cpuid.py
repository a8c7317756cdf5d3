"""The CPUID instruction, for a feature that NumPy does not report."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from eigenlens.kernels.loops.assembler import Assembler


def emit(code: Assembler, leaf: Any, subleaf: Any, out: Any) -> None:
    """Writes the answer's EAX register to `out`."""
    word = ir.IntType(32)
    signature = ir.FunctionType(ir.LiteralStructType([word] * 4), [word] * 2)
    question = [code.trunc(leaf, word), code.trunc(subleaf, word)]
    answer = code.asm(signature, "cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", question, True)
    code.write(out, code.extract_value(answer, 0))
