"""Arrays of images, brought to one order of axes and to the size that was asked for."""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.messages import Note, option

Size = tuple[int, int]  # height, width


def as_pictures(sheet: Sheet, options: ReadOptions, like: Schema | None) -> Sheet:
    """A sheet that is no array of images comes back as it is."""
    if isinstance(sheet, MatrixSheet) and _has_channels_first(sheet.shape, like):
        note = Note(
            "images", "The images have their channels first; their pixels are read in turn."
        )
        sheet = sheet.mapped(partial(np.moveaxis, source=1, destination=3), note)
    size = wanted_size(options, like)
    if isinstance(sheet, MatrixSheet) and sheet.image_shape:
        if size and size != sheet.image_shape[:2]:
            sheet = sheet.mapped(partial(_all_resized, size=size), resize_note(size, options))
    elif options.resize and like is None:
        raise InputError(
            f"{option('resize')} is for images and arrays of them, but {sheet.origin} is a table."
        )
    return sheet


def _has_channels_first(shape: tuple[int, ...], like: Schema | None) -> bool:
    """A model that knows of no image was fitted on the values in the order that they came in."""
    fits = len(shape) == 4 and shape[1] in (1, 3) and min(shape[2:]) > 4
    return fits and (like is None or like.image_shape is not None)


def wanted_size(options: ReadOptions, like: Schema | None) -> Size | None:
    shape = options.resize or (like and like.image_shape)
    return (int(shape[0]), int(shape[1])) if shape else None


def resize_note(size: Size, options: ReadOptions) -> Note:
    whose = "" if options.resize else ", as the model's are"
    return Note("images", f"Images are resized to {spelt_size(size)}{whose}.", size=size)


def spelt_size(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size))


def resized(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Pillow's bilinear filter widens as it shrinks, so every pixel counts."""
    from PIL import Image

    if pixels.dtype != np.uint8:
        if pixels.ndim == 3:  # Pillow has only one channel of floats
            return np.dstack([resized(plane, size) for plane in np.moveaxis(pixels, 2, 0)])
        pixels = pixels.astype(np.float32)
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    return np.asarray(image.resize(size[::-1], Image.Resampling.BILINEAR))


def _all_resized(images: np.ndarray, size: Size) -> np.ndarray:
    return np.stack([resized(image, size) for image in images])
