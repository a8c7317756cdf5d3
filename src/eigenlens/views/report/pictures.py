"""For images: the components as pictures, and what the page needs to restore examples live."""

from __future__ import annotations

import base64
import io
import math
from typing import Any

import numpy as np

from eigenlens.core.interpretation.quality import restoration_errors
from eigenlens.core.model import Model
from eigenlens.core.results import Findings
from eigenlens.views import wording
from eigenlens.views.colours import DIVERGING
from eigenlens.views.images import brightness_range, component_levels, example_rows, shrunk
from eigenlens.views.report.thumbnails import LARGEST_SIDE, to_bytes
from eigenlens.views.residuals import dense_rows, standardised

COMPONENTS = 20
EXAMPLES = 10
MOST_AXIS_CELLS = 1_000_000


def components(model: Model, shape: tuple[int, ...]) -> list[dict[str, Any]]:
    return [
        {"source": component_picture(model, i, shape), "ratio": model.variance_ratios[i]}
        for i in range(min(COMPONENTS, int(np.count_nonzero(model.deviations))))
    ]


def component_picture(model: Model, i: int, shape: tuple[int, ...]) -> str:
    levels = component_levels(_fitted(model.components[i : i + 1], shape)[0])
    if len(shape) == 2:
        stops = np.array([list(bytes.fromhex(colour[1:])) for colour in DIVERGING]) / 255
        places = np.linspace(0, 1, len(stops))
        levels = np.dstack([np.interp(levels, places, channel) for channel in stops.T])
    return _png(to_bytes(levels, 0, 1))


def stills(rows: np.ndarray, shape: tuple[int, ...], values: Any) -> list[str]:
    """Dense rows as PNG addresses, as bright as the table's other pictures."""
    pictures = to_bytes(_fitted(rows, shape), *brightness_range(values))
    return [_png(picture) for picture in pictures]


def restoration(findings: Findings, shape: tuple[int, ...]) -> dict[str, Any]:
    """Axes go as bytes, each with its own step; that changes a pixel by about one grey level."""
    table, full = findings.table, findings.full_model
    available = max(int(np.count_nonzero(full.deviations)), findings.k)
    wanted = min(available, max(findings.k, 50))
    shrinkage = math.ceil(math.sqrt(wanted * full.n_features / MOST_AXIS_CELLS))
    count = min(available, max(wanted, MOST_AXIS_CELLS * shrinkage**2 // full.n_features))
    model = full.truncated(count)
    originals = dense_rows(table.values, example_rows(table.labels, table.n_rows, EXAMPLES))
    low, high = brightness_range(table.values)
    axes = shrunk(model.components * model.scale, shape, shrinkage)
    steps = np.abs(axes).max(axis=(1, 2, 3), keepdims=True) / 127
    steps[steps == 0] = 1.0
    scores = standardised(model, originals) @ model.components.T
    n, p = model.n_samples, model.n_features
    errors = restoration_errors(full)[:count].tolist()
    return {
        "shape": axes.shape[1:],
        "originals": stills(originals, shape, table.values),
        "mean": (shrunk(model.mean[None], shape, shrinkage) - low) * 255 / (high - low),
        "axes": np.round(axes / steps).astype(np.int8),
        "weights": scores * steps.ravel() * 255 / (high - low),
        "k": findings.k,
        "variance": [wording.percent(share) for share in model.cumulative_ratios],
        "error": [wording.number(error) for error in errors],
        "size": [f"{(k * (n + p) + p) / (n * p):.1%}" for k in range(1, count + 1)],
        "range": f"{wording.number(low)} to {wording.number(high)}",
    }


def _fitted(rows: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return shrunk(rows, shape, math.ceil(max(shape[:2]) / (2 * LARGEST_SIDE)))


def _png(picture: np.ndarray) -> str:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture).save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
