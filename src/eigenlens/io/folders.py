"""What a folder holds: a matrix, tables that may be partitioned, or images."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from eigenlens.errors import InputError
from eigenlens.io.atomic import own_files
from eigenlens.io.inputs import Input, reading

_IMAGE_SUFFIX = r"(?i)\.(png|jpe?g|jfif|jp2|bmp|gif|tiff?|p[bgpn]m|webp|avif)\b"
_MATRIX = re.compile(r".*\.mtx(\.gz)?")
_TABLE = re.compile(  # Hive gives its parts no suffix
    r"(?i).*\.(csv|tsv|parquet|pq|arrow|feather|npy|jsonl|ndjson)(\.(gz|bz2|xz|zip))?|\d{6}_\d+"
)
_PARTITION = re.compile(r"([^=]+)=(.*)")
_FIGURES = re.compile(r"(?i)(.*[\W_])?(fig(ure)?s?|plots?|charts?|graphs?|results?|reports?)")
_VERSIONED = {"_delta_log": "a Delta Lake", "metadata/*.metadata.json": "an Iceberg"}
_FEW_IMAGES, _MANY_IMAGES = 5, 50  # beside tables: surely figures, and surely the data


class Images(str):
    """The name of a folder, with the images to be read from it and the files that are not."""

    files: Sequence[Path]
    others: Sequence[Path]

    @classmethod
    def of(cls, folder: str | Path, files: Sequence[Path], others: Sequence[Path] = ()) -> Self:
        images = cls(folder)
        images.files, images.others = files, others
        return images

    @classmethod
    def joined(cls, names: Sequence[str]) -> Self:
        """From the names of image files and of folders of them."""
        parts = [n if isinstance(n, cls) else cls.of(Path(n).parent, [Path(n)]) for n in names]
        return cls.of(
            os.path.commonpath([os.path.abspath(part) for part in parts]),  # noqa: PTH100
            [file for part in parts for file in part.files],
            [file for part in parts for file in part.others],
        )


class Part(str):
    """The name of a file in folders such as year=2024, which stand for columns."""

    values: Mapping[str, str | None]
    levels: Mapping[str, list[str | None]]  # each column's values in all the parts


def is_image(name: str | Path) -> bool:
    return bool(re.fullmatch(_IMAGE_SUFFIX, os.path.splitext(name)[1]))  # noqa: PTH122


def natural_order(path: str | Path) -> list[str | int]:
    """A sort key that puts part-2 before part-10."""
    return [int(s) if i % 2 else s for i, s in enumerate(re.split(r"(\d+)", str(path)))]


def inputs_in(name: str) -> list[str]:
    folder = Path(name)
    refuse_versioned_table(folder)
    with reading(name):
        files = sorted(_walk(folder, frozenset()), key=natural_order)
    if matrices := [str(f) for f in files if _MATRIX.fullmatch(f.name) and f.parent == folder]:
        return matrices
    images = [file for file in files if is_image(file)]
    tables = [
        str(file)
        for file in files
        if _TABLE.fullmatch(file.name)
        and all(map(_PARTITION.fullmatch, file.relative_to(folder).parts[:-1]))
    ]
    if images and (not tables or _are_the_data(images, tables, folder)):
        return [Images.of(name, images, [file for file in files if not is_image(file)])]
    if not tables:
        ours = ", but for eigenlens's own results" if own_files(folder) else ""
        raise InputError(
            f"The folder {name} holds no images or tables{ours}. Name a file, or give a glob."
        )
    return with_partitions(tables, folder)


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """The visible files that we did not write. Links are followed, but not round a loop."""
    place = folder.resolve()
    if place in above:
        return
    ours = {folder / name for name in own_files(folder)}
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "__MACOSX"))]
    for entry in visible:
        found = _walk(Path(entry), above | {place}) if entry.is_dir() else [folder / entry.name]
        yield from (file for file in found if not ours or file not in ours)


def _are_the_data(images: list[Path], tables: list[str], folder: Path) -> bool:
    """Whether the tables describe the images, as opposed to the images illustrating the tables."""
    places = [image.relative_to(folder).parts[:-1] for image in images]
    places = [place for place in places if not any(map(_FIGURES.fullmatch, place))]
    if not places:
        return False
    if len(set(places) - {()}) > 1 or len(places) >= _MANY_IMAGES * len(tables):
        return True
    if all(re.search(_IMAGE_SUFFIX.encode(), Input(table).start) for table in tables):
        return True
    if len(places) <= _FEW_IMAGES * len(tables):
        return False
    raise InputError(
        f"The folder {folder} holds both tables and images. Give a glob: "
        f"'{folder / '*'}{Path(tables[0]).suffix}' for the tables, or "
        f"'{images[0].parent / '*'}{images[0].suffix}' for the images."
    )


def without_outputs(names: list[str]) -> list[str]:
    """The files that `analyze` did not write, in its folder or among its figures."""
    written = cache(lambda folder: {folder / name for name in own_files(folder)})
    return [n for n in names if not any(Path(n) in written(up) for up in Path(n).parents[:2])]


def with_partitions(names: list[str], root: Path | None = None) -> list[str]:
    """The files, as `Part`s if each is in the same kinds of Hive folders below `root`."""
    if any(isinstance(name, Part | Images) for name in names):
        return names
    found = [_partition(Path(name).relative_to(root) if root else Path(name)) for name in names]
    if not found[0] or any(values.keys() != found[0].keys() for values in found):
        return names
    levels = {key: list(dict.fromkeys(values[key] for values in found)) for key in found[0]}
    parts = [Part(name) for name in names]
    for part, values in zip(parts, found, strict=True):
        part.values, part.levels = values, levels
    return list(parts)


def _partition(file: Path) -> dict[str, str | None]:
    pairs = (match.groups() for match in map(_PARTITION.fullmatch, file.parent.parts) if match)
    return {
        unquote(key): None if value in ("", "__HIVE_DEFAULT_PARTITION__") else unquote(value)
        for key, value in pairs
    }


def refuse_versioned_table(folder: Path) -> None:
    """Such a table keeps the files of its old versions, and only its log tells them apart."""
    folder = folder.absolute()
    while _PARTITION.fullmatch(folder.name):
        folder = folder.parent
    for root in (folder, folder.parent) if folder.name == "data" else (folder,):
        for log, kind in _VERSIONED.items():
            if any(root.glob(log)):
                raise InputError(
                    f"{root} is {kind} table, whose files may hold deleted or replaced rows. "
                    "Load it with Polars or Spark, and save it as plain Parquet."
                )
