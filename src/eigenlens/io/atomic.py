"""Outputs that appear whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eigenlens.errors import EigenlensError, InputError

MANIFEST = ".eigenlens.json"  # in a folder of results: which of its files are ours


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path of the same name, whose file replaces `path` if the block ends well."""
    with _writing(path):
        target = Path(path)
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        if target.exists() and not target.is_file():  # a pipe or /dev/null cannot be replaced
            yield target
            return
        name, target = target.name, target.resolve()  # write through a link
        with _staging(target.parent) as stage:
            yield stage / name
            _publish({stage / name: target})


@contextmanager
def atomic_folder(folder: str | os.PathLike[str], replaces: Iterable[str] = ()) -> Iterator[Path]:
    """A temporary folder, whose files move into `folder` if the block ends well.

    `replaces` has the names or globs of the files that only some runs write. One that this run
    does not write is removed, if an earlier run wrote it and nobody has changed it since.
    """
    with _writing(folder):
        target, patterns = Path(folder).resolve(), list(replaces)
        if target.exists() and not target.is_dir():
            raise InputError(f"{folder} is a file. Give the name of a folder.")
        with _staging(target) as stage:
            yield stage
            written = dict.fromkeys(_files(stage, ["**/*"]), "")
            written |= {name: _digest(stage / name) for name in _files(stage, patterns)}
            earlier = own_files(target)
            stale = [
                target / name
                for name in _files(target, patterns)
                if name in earlier.keys() - written and earlier[name] == _digest(target / name)
            ]
            (stage / MANIFEST).write_text(json.dumps(written, indent=1), encoding="utf-8")
            _publish({stage / name: target / name for name in (*written, MANIFEST)})
        for file in stale:
            file.unlink()
            with suppress(OSError):  # its folder goes too, once empty
                file.parent.rmdir()


def own_files(folder: Path) -> dict[str, str]:
    """The files that `atomic_folder` last wrote there, with a digest for those it may remove."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _files(folder: Path, patterns: list[str]) -> list[str]:
    found = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


@contextmanager
def _writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or str(error).partition("\n")[0]
        raise EigenlensError(
            f"Cannot write {os.fspath(path)}: {reason}. Free some space or choose another place."
        ) from error


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder in `folder`, so on the same disk. Folders made for nothing are removed."""
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    # On Windows, files inherit an owner-only folder's access, and keep that when they move.
    stage = folder / f".eigenlens-{os.urandom(8).hex()}"
    try:
        stage.mkdir(0o777 if sys.platform == "win32" else 0o700, parents=True)
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    except BaseException:
        for place in made:
            with suppress(OSError):
                place.rmdir()
        raise


def _publish(moves: dict[Path, Path]) -> None:
    """Do all that can fail first, so that the moves themselves are quick and sure."""
    for file, target in moves.items():
        if target.is_dir():
            raise InputError(f"{target} is a folder. Move it, or choose another output.")
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
        if target.exists():
            shutil.copymode(target, file)
    for file, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        file.replace(target)
