"""For images: the components as pictures, and examples restored at each stop of the slider."""

from __future__ import annotations

import base64
import io
import math
from dataclasses import dataclass

import numpy as np

from eigenlens.core.interpretation.quality import restoration_errors
from eigenlens.core.model import Model
from eigenlens.pipeline.findings import Findings
from eigenlens.views import images, wording
from eigenlens.views.colours import DIVERGING
from eigenlens.views.report.thumbnails import to_bytes

COMPONENTS = 20
LARGEST_SIDE = 256
SMALL_SIDE = 64  # up to this, pictures are lossless and drawn with square pixels
LARGE_EXAMPLES = 5
SMALL_STOPS, LARGE_STOPS = 40, 16


@dataclass(frozen=True)
class Stop:
    """Each field but the pictures is the text of the page's element `k-<field>`."""

    value: int
    variance: str
    error: str
    size: str
    pictures: list[str]


@dataclass(frozen=True)
class Restoration:
    originals: list[str]
    stops: list[Stop]
    start: int  # the stop of the k kept
    levels: tuple[float, float]


def is_large(shape: tuple[int, ...]) -> bool:
    return max(shape[:2]) > SMALL_SIDE


def component_pictures(model: Model, shape: tuple[int, ...]) -> list[str]:
    count = min(COMPONENTS, int(np.count_nonzero(model.deviations)))
    axes = _within_size(model.components[:count], shape)
    levels = np.stack([images.component_levels(axis) for axis in axes])
    if len(shape) == 2:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in DIVERGING]) / 255
        places = np.linspace(0, 1, len(stops))
        levels = np.concatenate([np.interp(levels, places, channel) for channel in stops.T], axis=3)
    return [_address(picture) for picture in to_bytes(levels, 0, 1)]


def stills(rows: np.ndarray, shape: tuple[int, ...], levels: tuple[float, float]) -> list[str]:
    """Dense rows as pictures' addresses. Originals and restorations all pass through here."""
    return [_address(picture) for picture in to_bytes(_within_size(rows, shape), *levels)]


def restoration(findings: Findings, shape: tuple[int, ...]) -> Restoration:
    """The stops grow by a constant factor, since the first components change a picture most."""
    model, large = findings.full_model, is_large(shape)
    last = max(int(np.count_nonzero(model.deviations)), findings.k)
    spaced = np.geomspace(1, last, LARGE_STOPS if large else SMALL_STOPS).round().astype(int)
    ks = sorted({*spaced.tolist(), findings.k})
    originals = images.examples(findings, LARGE_EXAMPLES if large else images.EXAMPLES)
    levels = images.brightness_range(findings.table)
    n, p = model.n_samples, model.n_features
    errors, shares = restoration_errors(model), model.cumulative_ratios
    stops = [
        Stop(
            k,
            wording.percent(shares[k - 1]),
            wording.number(errors[k - 1]),
            f"{(k * (n + p) + p) / (n * p):.1%}",
            stills(rows, shape, levels),
        )
        for k, rows in zip(ks, images.restorations(model, originals, ks), strict=True)
    ]
    return Restoration(stills(originals, shape, levels), stops, ks.index(findings.k), levels)


def _within_size(rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return images.shrunk(rows, shape, math.ceil(max(shape[:2]) / LARGEST_SIDE))


def _address(picture: np.ndarray) -> str:
    from PIL import Image

    image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)
    buffer, format = io.BytesIO(), "jpeg" if is_large(picture.shape) else "png"
    image.save(buffer, format, quality=88, subsampling=0, compress_level=1)
    return f"data:image/{format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
