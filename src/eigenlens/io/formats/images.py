"""A folder of images of one size, with a subfolder for each class."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.inputs import reading
from eigenlens.io.paths import image_files
from eigenlens.io.sheet import Sheet

_GREY_MODES = ("1", "L", "LA")
_DEEP_MODES = ("I", "F")  # 16 and 32 bits, which a conversion would clip


def open_folder(folder: Path) -> Sheet:
    files = image_files(folder)
    if not files:
        raise InputError(f"The folder {folder} holds no images. Name a file.")
    # One colour image makes all of them colour, so that none loses anything.
    colour = any(_is_colour(path) for path in files)
    shape = _pixels(files[0], colour).shape
    limits.check_columns(math.prod(shape), str(files[0]))
    rows = _ImageRows(tuple(path.absolute() for path in files), shape, colour)
    sheet = MatrixSheet(str(folder), rows, (len(files), *shape))
    places = [path.relative_to(folder) for path in files]
    sheet.attach({"": np.array([place.as_posix() for place in places], dtype=object)})
    classes = [place.parent.name or None for place in places]
    if any(classes):
        sheet.attach({"label": np.array(classes, dtype=object)})
    return sheet


def _open(path: Path) -> Image.Image:
    with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        image = Image.open(path)
    if image.width * image.height > limits.MAX_COLUMNS:
        image.close()
        limits.check_columns(image.width * image.height, f"{path}, at one column for each pixel,")
    return image


def _is_colour(path: Path) -> bool:
    with reading(str(path), "an image"), _open(path) as image:
        if image.mode == "P":
            return bool(np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1).any())
        return image.mode not in _GREY_MODES and not image.mode.startswith(_DEEP_MODES)


def _pixels(path: Path, colour: bool) -> np.ndarray:
    mode = "RGB" if colour else "L"
    with reading(str(path), "an image"), _open(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(_DEEP_MODES):
            return np.asarray(image)
        if image.has_transparency_data:  # as a viewer shows it, on white
            white = Image.new("RGBA", image.size, "white")
            return np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert(mode))
        return np.asarray(image if image.mode == mode else image.convert(mode))


@dataclass(frozen=True)
class _ImageRows:
    files: tuple[Path, ...]
    shape: tuple[int, ...]
    colour: bool

    def __call__(self, start: int, stop: int) -> np.ndarray:
        return np.stack([self._read(path) for path in self.files[start:stop]])

    def _read(self, path: Path) -> np.ndarray:
        pixels = _pixels(path, self.colour)
        if pixels.shape != self.shape:
            found, first = ("x".join(map(str, shape)) for shape in (pixels.shape, self.shape))
            raise InputError(
                f"{path} is {found}, but {self.files[0]} is {first} (height first). "
                "Resize the images to one size."
            )
        return pixels
