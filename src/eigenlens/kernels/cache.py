"""Machine code kept on disk. Whatever goes wrong here costs a compilation, and nothing else."""

from __future__ import annotations

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

_DIGEST_BYTES = 32


@cache
def cache_folder() -> Path | None:
    """A folder that only this user can write to; None if there is none."""
    if chosen := os.environ.get("EIGENLENS_CACHE"):
        return _private_folder(Path(chosen))
    home = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
    with suppress(OSError, RuntimeError):  # no temporary folder; no home
        if folder := _private_folder(Path(home or "~/.cache").expanduser() / "eigenlens"):
            return folder
    with suppress(OSError):
        return _private_folder(Path(tempfile.gettempdir(), f"eigenlens-{_user()}"))
    return None


def _user() -> int:
    return os.geteuid() if os.name != "nt" else 0


def _is_private(status: os.stat_result) -> bool:
    """Windows has no such bits. There the user's own folders are private by inheritance."""
    return os.name == "nt" or (status.st_uid == _user() and not status.st_mode & 0o022)


def _private_folder(folder: Path) -> Path | None:
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if _is_private(folder.stat()) and os.access(folder, os.W_OK):
            return folder.absolute()
    return None


def _digest(key: str, code: bytes) -> bytes:
    return hashlib.sha256(key.encode() + code).digest()


def read(key: str) -> bytes | None:
    """The code stored under `key`, if it is whole and no other user can have written it."""
    if folder := cache_folder():
        with suppress(OSError), (folder / key).open("rb") as file:
            if _is_private(os.fstat(file.fileno())):
                digest, code = file.read(_DIGEST_BYTES), file.read()
                return code if digest == _digest(key, code) else None
    return None


def write(key: str, code: bytes) -> None:
    """Appears whole or not at all, so any number of processes may write at once."""
    if folder := cache_folder():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as staging:
            staged = Path(staging, key)
            staged.touch(0o600)
            staged.write_bytes(_digest(key, code) + code)
            staged.replace(folder / key)
