"""The files that a source stands for, and keeping outputs away from them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from eigenlens.core.arrays import Data
from eigenlens.errors import InputError
from eigenlens.io import folders
from eigenlens.io.inputs import STDIN

FilePath = str | os.PathLike[str]


def is_paths(source: Data) -> bool:
    """Whether a source names files, as opposed to holding data."""
    parts = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(part, str | os.PathLike) for part in parts)


def expand(source: Data) -> list[str]:
    """Each file of a path, glob, folder or list. Images, however they are named, are one input."""
    parts = source if isinstance(source, list | tuple) else [source]
    names = [name for part in parts for name in _named_by(os.fspath(part))]
    if len(names) > 1 and all(isinstance(n, folders.Images) or folders.is_image(n) for n in names):
        return [folders.Images.joined(names)]
    if len(names) == 1:
        return names
    for folder in {Path(name).parent for name in names}:
        folders.refuse_versioned_table(folder)
    return folders.with_partitions(names)


def _named_by(name: str) -> list[str]:
    if name == STDIN or isinstance(name, folders.Images):
        return [name]
    if os.path.lexists(name):
        return folders.inputs_in(name) if Path(name).is_dir() else [name]
    name = os.path.expanduser(name)  # noqa: PTH111
    matches = sorted(glob.glob(name, recursive=True), key=folders.natural_order)  # noqa: PTH207
    if not matches:
        problem = "No file matches" if re.search(r"[*?]", name) else "There is no file"
        raise InputError(f"{problem} {name}. Check the name and the working folder.")
    # A glob that matches nothing but our own results, as runs/*/scores.csv does, means them.
    matches = folders.without_outputs(matches) or matches
    if "**" in name:  # it matches the folders as well as their files
        matches = [match for match in matches if not Path(match).is_dir()] or matches
    return [found for match in matches for found in _named_by(match)]


def idx_labels(images: Path) -> Path | None:
    """train-labels-idx1-ubyte beside train-images-idx3-ubyte."""
    if "images" not in images.name:
        return None
    name = images.name.replace("images", "labels").replace("idx3", "idx1")
    return _first_file(images.parent, [name.removesuffix(".gz")])


def tenx_names(matrix: Path) -> tuple[Path | None, Path | None]:
    """The files of genes and of barcodes that 10x Genomics writes beside matrix.mtx."""
    prefix, found, _ = matrix.name.partition("matrix.mtx")
    if not found:
        return None, None
    genes = _first_file(matrix.parent, [f"{prefix}features.tsv", f"{prefix}genes.tsv"])
    return genes, _first_file(matrix.parent, [f"{prefix}barcodes.tsv"])


def _first_file(folder: Path, names: list[str]) -> Path | None:
    candidates = (folder / f"{name}{packing}" for name in names for packing in ("", ".gz"))
    return next((path for path in candidates if path.is_file()), None)


def check_outputs(outputs: Iterable[FilePath | None], inputs: Iterable[Data]) -> None:
    """Refuse an output that is one of the inputs' files, under any name.

    Args:
        outputs: The files to be written. None is skipped.
        inputs: The sources to be read. Those that are not paths are skipped.
    """
    written = {_identity(path): path for path in outputs if path and os.fspath(path) != STDIN}
    written.pop(None, None)
    if not written:
        return
    for name in (name for source in inputs if is_paths(source) for name in expand(source)):
        path = Path(name)
        files = name.files if isinstance(name, folders.Images) else (path, *tenx_names(path))
        for file in [0] if name == STDIN else filter(None, [*files, idx_labels(path)]):
            if (output := written.get(_identity(file))) is not None:
                raise InputError(
                    f"The output {output} would overwrite the input "
                    f"{file or 'that is redirected to standard input'}. Choose another output."
                )


def _identity(file: FilePath | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (also takes a descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino
