"""The model file: arrays in safetensors, and the rest as JSON in its metadata."""

from __future__ import annotations

import json
import math
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.atomic import atomic_path

FORMAT_VERSION = 1
# One key, because safetensors writes several in an order that changes from run to run.
_KEY = "eigenlens"
_ARRAYS = ("mean", "column_deviations", "components", "deviations", "gap_axes")
_NAMES, _TEXT, _NUMBER = (list,), (str, type(None)), (int, float)
_MODEL_FIELDS: dict[str, tuple[type, ...]] = {
    "residual_deviation": _NUMBER,
    "n_samples": (int,),
    "dof": _NUMBER,
    "solver": (str,),
    "scaled": (bool,),
    "whiten": (bool,),
    "missing": (str,),
    "feature_names": (list, type(None)),
}
_LAYOUT_FIELDS: dict[str, tuple[type, ...]] = {
    "features": _NAMES,
    "named": (bool,),
    "label": _TEXT,
    "text_label": (bool,),
    "row_name": _TEXT,
    "annotations": _NAMES,
    "dropped": _NAMES,
    "columns": _NAMES,
    "transposed": (bool,),
    "image_shape": (list, type(None)),
}


def save_model(model: Model, path: str | os.PathLike[str], layout: Schema | None = None) -> None:
    from safetensors.numpy import save

    layout = layout or (
        Schema(model.feature_names) if model.feature_names else Schema.unnamed(model.n_features)
    )
    if len(layout.features) != model.n_features:
        raise InputError(
            f"The layout has {len(layout.features):,} features and the model {model.n_features:,}."
        )
    record = {
        "format_version": FORMAT_VERSION,
        "model": {name: getattr(model, name) for name in _MODEL_FIELDS},
        "layout": asdict(layout),
    }
    # safetensors stores an array's memory as it lies, whatever its strides.
    present = [name for name in _ARRAYS if getattr(model, name) is not None]
    arrays = {name: np.ascontiguousarray(getattr(model, name)) for name in present}
    text = json.dumps(record, default=lambda value: value.tolist())  # NumPy's scalars
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(arrays, metadata={_KEY: text}))


def load_model(path: str | os.PathLike[str]) -> tuple[Model, Schema]:
    from safetensors import SafetensorError, safe_open

    name = os.fspath(path)
    try:
        with Path(path).open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"Cannot read the model {name}: {error.strerror}.") from error
    foreign = InputError(
        f"{name} is not an eigenlens model. Give a file that `eigenlens fit`, "
        "`eigenlens analyze` or `eigenlens.save` wrote."
    )
    if start[8:10] != b'{"' and (len(start) >= 10 or start[4:8].strip(b"\0")):
        raise foreign
    try:
        with safe_open(name, framework="numpy") as stored:
            text = (stored.metadata() or {}).get(_KEY)
            if text is None:
                raise foreign
            record = json.loads(text)
            _check_version(record["format_version"], name)
            keys = [key for key in _ARRAYS if key != "gap_axes" or key in set(stored.keys())]
            return _build(record, {key: stored.get_tensor(key) for key in keys})
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        detail = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"The model {name} is cut off or damaged ({detail}). Copy it again, or fit again."
        ) from error


def _check_version(version: Any, name: str) -> None:
    _require(type(version) is int and version >= 1, "format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, but this eigenlens reads up to version "
            f"{FORMAT_VERSION}. Upgrade eigenlens to use this newer model."
        )


def _build(record: dict[str, Any], arrays: dict[str, np.ndarray]) -> tuple[Model, Schema]:
    fields = _fields(record["model"], _MODEL_FIELDS)
    layout = Schema(**_fields(record["layout"], _LAYOUT_FIELDS))
    model = Model(**arrays, **fields)  # type: ignore[arg-type]

    _require(model.components.ndim == 2, "components")
    k, p = model.components.shape
    shapes = {"mean": (p,), "column_deviations": (p,), "components": (k, p), "deviations": (k,)}
    for name, array in arrays.items():
        expected = shapes.get(name, (*array.shape[:1], p))
        is_real = array.dtype == np.float64 or (array.ndim == 2 and array.dtype == np.float32)
        _require(array.shape == expected and is_real and np.isfinite(array).all(), name)
    for name in ("column_deviations", "deviations", "residual_deviation", "n_samples", "dof"):
        spread = np.asarray(getattr(model, name), dtype=np.float64)
        _require(np.isfinite(spread).all() and (spread >= 0).all(), name)
    _require(model.missing in ("error", "impute"), "missing")
    _require(model.feature_names is None or len(model.feature_names) == p, "feature_names")
    _require(len(layout.features) == p > 0, "features")
    shape = layout.image_shape
    _require(shape is None or (len(shape) in (2, 3) and math.prod(shape) > 0), "image_shape")
    return model, layout


def _fields(stored: dict[str, Any], types: dict[str, tuple[type, ...]]) -> dict[str, Any]:
    fields = {}
    for name, allowed in types.items():
        value = stored[name]
        _require(type(value) in allowed, name)
        if isinstance(value, list):
            item = int if name == "image_shape" else str
            _require(all(type(element) is item for element in value), name)
        fields[name] = tuple(value) if isinstance(value, list) else value
    return fields


def _require(holds: object, field: str) -> None:
    if not holds:
        raise ValueError(f"{field} is not valid")
