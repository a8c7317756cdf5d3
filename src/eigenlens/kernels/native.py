"""The functions of `loops/`: compiled once, then mapped from the cache without loading LLVM."""

from __future__ import annotations

import ctypes
import hashlib
import mmap
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from eigenlens.kernels import cache as disk
from eigenlens.kernels.cpu import instruction_set
from eigenlens.kernels.forks import holding_off_forks

_CONVENTION = "win64cc" if sys.platform == "win32" else "ccc"
_SOURCES = Path(__file__).with_name("loops")
_loading = threading.Lock()  # threads that ask together would each compile it


def run(loop: str, constants: tuple[Any, ...], *integers: int) -> None:
    """Call the function that `loops/<loop>.py` emits for these constants, free of the GIL."""
    _function(loop, constants, len(integers))(*integers)


@cache
def _function(loop: str, constants: tuple[Any, ...], arity: int) -> Callable[..., None]:
    with holding_off_forks(), _loading:
        address = _load(loop, constants)[0]
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arity)(address)


@cache
def _load(loop: str, constants: tuple[Any, ...]) -> tuple[int, object]:
    key, cpu = _key(loop, constants), instruction_set()
    code = disk.read(key) if cpu else None
    if code is None:
        from eigenlens.kernels.loops.linker import compiled_here, machine_code

        emit = import_module(f"eigenlens.kernels.loops.{loop}").emit
        if cpu is None:
            return compiled_here(emit, constants)
        code = machine_code(emit, constants, cpu, _CONVENTION)
        disk.write(key, code)
    return _executable(code)


def _key(loop: str, constants: tuple[Any, ...]) -> str:
    """Names all that the code depends on. It uses no instruction but those that the key names."""
    from llvmlite import __version__

    facts = (constants, instruction_set(), _CONVENTION, __version__)
    digest = hashlib.sha256(repr(facts).encode())
    for name in (loop, "assembler", "linker"):
        digest.update((_SOURCES / f"{name}.py").read_bytes())
    return f"{loop}-{digest.hexdigest()[:32]}"


def _executable(code: bytes) -> tuple[int, object]:
    """The address of a copy of the code that can be run, and what keeps it there."""
    size = ctypes.c_size_t(len(code))
    if sys.platform == "win32":
        system = ctypes.WinDLL("kernel32")
        system.VirtualAlloc.restype = ctypes.c_void_p
        committed, writable, runnable = 0x3000, 0x04, 0x20
        pages = address = system.VirtualAlloc(None, size, committed, writable)
        ctypes.memmove(address, code, len(code))
        former = ctypes.byref(ctypes.c_ulong())
        failed = not system.VirtualProtect(ctypes.c_void_p(address), size, runnable, former)
    else:
        pages = mmap.mmap(-1, len(code), mmap.MAP_PRIVATE)
        pages.write(code)
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        runnable = mmap.PROT_READ | mmap.PROT_EXEC
        failed = ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), size, runnable)
    if failed:
        raise PermissionError("This system forbids generated code. Set EIGENLENS_BLAS_ONLY=1.")
    return address, pages
