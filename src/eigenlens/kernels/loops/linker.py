"""From a loop's `emit` to machine code that runs at any address, with no help from LLVM."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir

from eigenlens.kernels.loops.assembler import INDEX, Assembler

_CODE, _RELOCATIONS, _RELATIVE_32 = 4, 4, 2  # ELF's SHF_EXECINSTR, SHT_RELA and R_X86_64_PC32


def machine_code(
    emit: Callable[..., None], constants: tuple[Any, ...], cpu: str, convention: str
) -> bytes:
    """The function that `emit` writes, for an x86-64 `cpu` and a calling convention."""
    module, features = _module(emit, constants, convention)
    # The loops call nothing, so one object format serves every operating system.
    machine = binding.Target.from_triple("x86_64-unknown-linux-gnu").create_target_machine(
        cpu, ",".join(features), opt=2, reloc="pic", codemodel="small"
    )
    return _linked(bytearray(machine.emit_object(module)))


def compiled_here(emit: Callable[..., None], constants: tuple[Any, ...]) -> tuple[int, object]:
    """For other processors: the function's address in this process, and what keeps it there."""
    module = _module(emit, constants, "ccc")[0]
    machine = binding.Target.from_default_triple().create_target_machine(opt=2, jit=True)
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine.get_function_address("run"), engine


def _module(
    emit: Callable[..., None], constants: tuple[Any, ...], convention: str
) -> tuple[binding.ModuleRef, tuple[str, ...]]:
    """The function, and the CPU features that it needs."""
    arity = emit.__code__.co_argcount - len(constants) - 1
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [INDEX] * arity), "run")
    function.calling_convention = convention
    assembler = Assembler(function.append_basic_block())
    emit(*constants, assembler, *function.args)
    assembler.ret_void()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()
    return binding.parse_assembly(str(module)), assembler.features


def _linked(elf: bytearray) -> bytes:
    """An ELF object of one function as an image that is entered at its first byte.

    Its sections are already aligned within the file, so they stay where they are. What remains is
    to write in the distances from the code to its constants (System V ABI, AMD64, section 4.4).
    """
    table, count = struct.unpack_from("<40xQ12xH", elf)
    sections = [struct.unpack_from("<4xIQ8xQQII", elf, table + 64 * i) for i in range(count)]
    starts = [section[2] for section in sections]
    (code,) = (i for i, section in enumerate(sections) if section[1] & _CODE)
    for kind, _, start, size, symbols, patched in sections:
        if kind == _RELOCATIONS and patched == code:
            for place, how, symbol, addend in struct.iter_unpack("<QIIq", elf[start:][:size]):
                section, value = struct.unpack_from("<6xHQ", elf, starts[symbols] + 24 * symbol)
                assert how == _RELATIVE_32 and section, "a loop may refer only to its constants"
                distance = starts[section] + value + addend - (starts[code] + place)
                struct.pack_into("<i", elf, starts[code] + place, distance)
    struct.pack_into("<Bi", elf, 0, 0xE9, starts[code] - 5)  # a jump, in place of the header
    return bytes(elf)
