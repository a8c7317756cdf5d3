"""The pixels of one image file, as a viewer shows them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFile, ImageOps

from eigenlens.errors import TooLargeError
from eigenlens.io.inputs import reading

_LUMA = (0.299, 0.587, 0.114)  # ITU-R 601, as in Pillow's own conversion to grey


class ImageHeader(NamedTuple):
    size: tuple[int, int]  # as stored, before any turn that EXIF asks for
    colour: bool
    bits: int  # 8, 16, or 32 for values that have no fixed range
    frames: int


def read_header(path: Path) -> ImageHeader:
    with _opened(path) as image:
        if image.mode == "P":
            colour = bool(np.ptp(np.reshape(image.getpalette() or [], (-1, 3)), axis=1).any())
        else:
            colour = Image.getmodebase(image.mode) != "L"
        # The further frames of a camera's JPEG are previews.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
        return ImageHeader(image.size, colour, _bits(image), frames)


def read_frames(
    path: Path, frames: Sequence[int], colour: bool, least_side: int | None = None
) -> Iterator[tuple[np.ndarray, int]]:
    """Each frame's pixels and bits. A JPEG is decoded no larger than `least_side` calls for."""
    with _opened(path) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        for frame in frames:
            image.seek(frame)
            bits = _bits(image)
            if bits == 8:
                yield _bytes(image, "RGB" if colour else "L"), bits
                continue
            pixels = np.asarray(_upright(image))
            if pixels.ndim == 3:
                pixels = (pixels.astype(np.uint16) << 8 | _low_bytes(path, frame))[..., :3]
            if colour != (pixels.ndim == 3):
                pixels = np.dstack([pixels] * 3) if colour else pixels @ _LUMA
            yield pixels, bits


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    with reading(str(path), "an image"):
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                image = Image.open(path)
        except Image.DecompressionBombError as error:
            raise TooLargeError(f"{path} has too many pixels to open. Shrink it first.") from error
        with image:
            yield image


def _upright(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _bytes(image: Image.Image, mode: str) -> np.ndarray:
    if _upright(image).has_transparency_data:  # on white
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _bits(image: ImageFile.ImageFile) -> int:
    if image.mode in ("I", "F"):
        return 16 if (image.mode, image.format) == ("I", "PPM") else 32
    is_deep_colour = image.tile and _raw_mode(image.tile[0].args) in _OTHER_BYTE
    return 16 if image.mode.startswith("I;16") or is_deep_colour else 8


# Pillow keeps only the high byte of 16-bit colour. Told the other byte order, it gives the low one.
_OTHER_BYTE = {
    f"{mode};16{order}": f"{mode};16{other}"
    for mode in ("RGB", "RGBA")
    for order, other in ("BL", "LB", "NB" if np.little_endian else "NL")
}


def _raw_mode(arguments: object) -> str:
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _low_bytes(path: Path, frame: int) -> np.ndarray:
    with _opened(path) as image:
        image.seek(frame)
        for i, tile in enumerate(image.tile):
            other = _OTHER_BYTE[_raw_mode(tile.args)]
            arguments = (other, *tile.args[1:]) if isinstance(tile.args, tuple) else other
            image.tile[i] = tile._replace(args=arguments)
        return np.asarray(_upright(image))
