"""Image files as a table: a row for each image, with its folder as the label."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from pathlib import Path

import numpy as np

from eigenlens.core.names import counted, listed
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.folders import Images
from eigenlens.io.formats.image_file import ImageHeader, read_frames, read_header
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.pixels import Size, resize_note, resized, spelt_size, wanted_size
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.messages import Note, option

_SHRUNK_SIDE = 128  # the longer side of images that are too large to use whole
_SPLIT = re.compile(r"(?i)(.*[\W_])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev)([\W_]?set)?")


def open_images(name: str, options: ReadOptions, like: Schema | None) -> Sheet:
    images = name if isinstance(name, Images) else Images.of(Path(name).parent, [Path(name)])
    files, headers = images.files, [read_header(file) for file in images.files]
    frames = [(file, i) for file, h in zip(files, headers, strict=True) for i in range(h.frames)]
    if len(frames) == 1 and like is None and images is not name:
        raise InputError(f"{name} is one image. Give the folder that holds the images.")
    # One colour image makes all of them colour, so that none loses anything.
    has_colour = any(header.colour for header in headers)
    colour = len(like.image_shape) == 3 if like and like.image_shape else has_colour
    channels = (3,) if colour else ()
    size, may_resize, notes = _size(files, headers, math.prod(channels), options, like)
    bits, depth_notes = _depth(files, headers, like)
    if has_colour and not colour:
        notes.append(Note("images", "Images are made grey, as the model's are."))

    absolute = tuple((file.absolute(), i) for file, i in frames)
    rows = _ImageRows(absolute, size, colour, bits, may_resize)
    sheet = MatrixSheet(str(name), rows, (len(frames), *size, *channels))
    sheet.image_bits = bits
    places = [Path(os.path.relpath(file, images)) for file, _ in frames]
    stacks = {file for file, i in frames if i}
    names = [
        place.as_posix() + (f"#{i + 1}" if file in stacks else "")
        for place, (file, i) in zip(places, frames, strict=True)
    ]
    folders = _folder_columns(places)
    sheet.attach({key: np.array(cells, object) for key, cells in ({"": names} | folders).items()})
    sheet.described = frozenset(sheet.beside)
    sheet.notes = (*_notes(images, len(frames), folders, options), *notes, *depth_notes)
    return sheet


def _size(
    files: Sequence[Path],
    headers: list[ImageHeader],
    channels: int,
    options: ReadOptions,
    like: Schema | None,
) -> tuple[Size, bool, list[Note]]:
    """The size of every row's image, and whether images of another size are brought to it."""
    sizes = [header.size for header in headers]
    if size := wanted_size(options, like):
        return size, True, [] if set(sizes) == {size[::-1]} else [resize_note(size, options)]
    usual = files[sizes.index(Counter(sizes).most_common(1)[0][0])]
    height, width = next(read_frames(usual, [0], colour=False))[0].shape
    if max(map(math.prod, sizes)) * channels <= limits.MAX_COLUMNS:
        return (height, width), False, []
    factor = min(_SHRUNK_SIDE / max(height, width), 1)
    size = max(round(height * factor), 1), max(round(width * factor), 1)
    shapes = "" if len(set(sizes)) == 1 else ", whatever their shape"
    text = (
        f"The images are too large to use whole, so they are shrunk to {spelt_size(size)}{shapes}."
    )
    return size, True, [Note("images", text, option("resize"), size=size)]


def _depth(
    files: Sequence[Path], headers: list[ImageHeader], like: Schema | None
) -> tuple[int, list[Note]]:
    examples = {header.bits: str(file) for file, header in zip(files, headers, strict=True)}
    bits = (like and like.image_bits) or min(examples)
    if set(examples) == {bits}:
        return bits, []
    examples.setdefault(bits, "the model's images")
    if 32 in examples:
        raise InputError(
            f"The values of {examples[32]} have no fixed range, unlike the {min(examples)}-bit "
            f"ones of {examples[min(examples)]}. Convert the images to one type."
        )
    text = f"Images of {24 - bits} bits are scaled to the {bits}-bit range, 0 to {2**bits - 1:,}."
    return bits, [Note("images", text, bits=bits)]


def _folder_columns(places: list[Path]) -> dict[str, Sequence[str | None]]:
    """The first level of folders that tells images apart is the label, unless it is train/test."""
    levels = list(zip_longest(*(place.parent.parts for place in places)))
    splits = [lv for lv in levels if all(_SPLIT.fullmatch(name) for name in {*lv} - {None})]
    others = [level for level in levels if level not in splits]
    telling = [level for level in others if len(set(level) - {None}) > 1] or others[-1:]
    columns = dict(zip(("label", "subfolder"), telling, strict=False))
    return columns | ({"split": splits[0]} if splits and len(set(splits[0])) > 1 else {})


def _notes(
    images: Images, n_rows: int, folders: dict[str, Sequence[str | None]], options: ReadOptions
) -> Iterator[Note]:
    each = "a file" if n_rows == len(images.files) else "a frame of a file"
    yield Note("images", f"Read {counted(n_rows, 'image')}: each row is {each}, named after it.")
    for key, cells in folders.items():
        names = listed([name for name in dict.fromkeys(cells) if name])
        if key != "label":
            yield Note("annotations", f"The folders {names} are carried along as {key!r}.")
        elif options.label is None and options.labels is None and options.samples is None:
            yield Note("label", f"The label is each image's folder: {names}.", option("label"))
    if images.others:
        names = listed([os.path.relpath(file, images) for file in images.others], most=3)
        yield Note("images", f"Left out, as not images of a known kind: {names}.")


@dataclass(frozen=True)
class _ImageRows:
    frames: tuple[tuple[Path, int], ...]
    size: Size
    colour: bool
    bits: int
    may_resize: bool

    def __call__(self, start: int, stop: int) -> np.ndarray:
        files = groupby(self.frames[start:stop], key=lambda frame: frame[0])
        return np.stack(
            [row for path, run in files for row in self._read(path, [i for _, i in run])]
        )

    def _read(self, path: Path, frames: list[int]) -> Iterator[np.ndarray]:
        # At three times the size, JPEG's quick shrinking is as good as the filter's.
        least_side = 3 * max(self.size) if self.may_resize else None
        for pixels, bits in read_frames(path, frames, self.colour, least_side):
            if pixels.shape[:2] != self.size:
                if not self.may_resize:
                    raise InputError(
                        f"{path} is {spelt_size(pixels.shape[:2])} (height first), but other "
                        f"images are {spelt_size(self.size)}. To bring all to one size, give "
                        f"{option('resize', spelt_size(self.size))}."
                    )
                pixels = resized(pixels, self.size)
            yield pixels if bits == self.bits else pixels * (2.0**self.bits - 1) / (2**bits - 1)
