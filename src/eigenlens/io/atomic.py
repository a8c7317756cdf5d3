"""Outputs that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eigenlens.errors import EigenlensError, InputError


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
def atomic_folder(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary folder, whose files move into `folder` if the block ends well."""
    with _writing(folder):
        target = Path(folder).resolve()
        if target.exists() and not target.is_dir():
            raise InputError(f"{folder} is a file. Give the name of a folder.")
        with _staging(target) as stage:
            yield stage
            files = sorted(path for path in stage.rglob("*") if path.is_file())
            _publish({file: target / file.relative_to(stage) for file in files})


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".eigenlens-", dir=folder) as stage:
            yield Path(stage)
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
