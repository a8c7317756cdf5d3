"""The files that a source stands for, and keeping outputs away from them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from eigenlens.errors import InputError
from eigenlens.io.inputs import STDIN

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".webp"}
)
_TABLE = re.compile(r"(?i).*\.(csv|tsv|parquet|pq|arrow|feather|npy)(\.(gz|bz2|xz|zip))?")


def is_paths(source: Any) -> bool:
    """Whether a source names files, as opposed to holding data."""
    parts = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(part, str | os.PathLike) for part in parts)


def expand(source: Any) -> list[str]:
    """Each file of a path, glob, folder or list. A folder of images stays one input."""
    if isinstance(source, list | tuple):
        return [name for part in source for name in expand(part)]
    name = os.fspath(source)
    if name == STDIN:
        return [name]
    if not os.path.exists(name):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        name = os.path.expanduser(name)  # noqa: PTH111
        matches = sorted(glob.glob(name, recursive=True), key=natural_order)  # noqa: PTH207
        if not matches:
            problem = "No file matches" if re.search(r"[*?]", name) else "There is no file"
            raise InputError(f"{problem} {name}. Check the name and the working folder.")
        return matches
    if Path(name).is_dir() and not image_files(Path(name)):
        files = _visible(Path(name).iterdir())
        matrices = [path for path in files if re.search(r"\.mtx(\.gz)?$", path.name)]
        tables = matrices or [path for path in files if _TABLE.fullmatch(path.name)]
        if not tables:
            raise InputError(f"The folder {name} holds no images or tables. Name a file.")
        return list(map(str, tables))
    return [name]


def natural_order(path: str | Path) -> list[str | int]:
    """A sort key that puts part-2 before part-10."""
    return [int(s) if i % 2 else s for i, s in enumerate(re.split(r"(\d+)", str(path)))]


def _visible(paths: Iterable[Path]) -> list[Path]:
    return sorted((path for path in paths if not path.name.startswith(".")), key=natural_order)


def image_files(folder: Path) -> list[Path]:
    return [
        path
        for path in _visible(folder.rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]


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


def check_outputs(outputs: Iterable[Any], inputs: Iterable[Any]) -> None:
    """Refuse an output that is one of the inputs' files, under any name. None is skipped."""
    written = {_identity(path): path for path in outputs if path and os.fspath(path) != STDIN}
    written.pop(None, None)
    if not written:
        return
    for name in expand([source for source in inputs if is_paths(source)]):
        path = Path(name)
        beside = image_files(path) if path.is_dir() else [idx_labels(path), *tenx_names(path)]
        for file in [0] if name == STDIN else filter(None, [path, *beside]):
            if (output := written.get(_identity(file))) is not None:
                raise InputError(
                    f"The output {output} would overwrite the input "
                    f"{file or 'that is redirected to standard input'}. Choose another output."
                )


def _identity(file: Any) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (also takes a descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino
