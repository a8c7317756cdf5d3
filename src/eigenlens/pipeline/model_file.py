"""The model file: arrays in safetensors, and the rest as JSON in its metadata."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.atomic import atomic_path
from eigenlens.pipeline.fitted import Fitted
from eigenlens.pipeline.records import from_record, to_json, to_record
from eigenlens.screening import Limits
from eigenlens.steps import STEPS

FORMAT_VERSION = 2
# One key, because safetensors writes several in an order that changes from run to run.
_KEY = "eigenlens"
_LEARNER = "predictor."  # starts the names of its arrays
_VERSION_1_KEYS = {
    *("residual_deviation", "n_samples", "dof", "solver", "scaled", "whiten", "missing"),
    *("feature_names", "features", "named", "label", "text_label", "row_name", "annotations"),
    *("dropped", "columns", "transposed", "image_shape"),
}


def save_model(fitted: Fitted, path: str | os.PathLike[str]) -> None:
    """With its learner, if it has one."""
    from safetensors.numpy import save

    model, arrays = to_record(fitted.model)
    record = {
        "format_version": FORMAT_VERSION,
        "model": model,
        "layout": fitted.schema,
        "steps": [{"name": step.name, **to_record(step)[0]} for step in fitted.steps],
        "limits": fitted.limits,
        "predictor": None,
    }
    if fitted.predictor is not None:
        record["predictor"], learnt = fitted.predictor.state()
        arrays |= {_LEARNER + name: array for name, array in learnt.items()}
    # safetensors stores an array's memory as it lies, whatever its strides.
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(arrays, metadata={_KEY: json.dumps(record, default=to_json)}))


def is_model_file(path: str) -> bool:
    """Whether a file is named as a model is, or starts as one does. A pipe is left unread."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return False
    with Path(path).open("rb") as file:
        return path.endswith(".safetensors") or file.read(22)[8:] == b'{"__metadata__'


def load_model(path: str | os.PathLike[str]) -> Fitted:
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
            return _build(record, {key: stored.get_tensor(key) for key in list(stored.keys())})
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        detail = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"The model {name} is cut off or damaged ({detail}). Copy it again, or fit again."
        ) from error


def _check_version(version: object, name: str) -> None:
    if type(version) is not int or version < 1:
        raise ValueError("format_version is not valid")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, but this eigenlens reads up to version "
            f"{FORMAT_VERSION}. Upgrade eigenlens to use this newer model."
        )


def _build(record: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Fitted:
    only = _VERSION_1_KEYS if record["format_version"] == 1 else None
    if only:
        record = {**record, "steps": [], "limits": None, "predictor": None}
    fitted = Fitted(
        from_record(Schema, record["layout"], only=only),
        tuple(from_record(STEPS[step["name"]], step) for step in record["steps"]),
        from_record(Model, record["model"], arrays, only),
        record["limits"] and from_record(Limits, record["limits"]),
    )
    _check(fitted)
    if record["predictor"] is None:
        return fitted
    from eigenlens.selection.predictor import load_predictor

    learnt = {n.removeprefix(_LEARNER): a for n, a in arrays.items() if n.startswith(_LEARNER)}
    predictor = load_predictor(record["predictor"], learnt, fitted.model.n_components)
    return replace(fitted, predictor=predictor)


def _check(fitted: Fitted) -> None:
    model = fitted.model
    _require(model.components.ndim == 2, "components")
    k, p = model.components.shape
    for name, array in to_record(model)[1].items():
        shapes = {"components": (k, p), "deviations": (k,), "gap_axes": (*array.shape[:1], p)}
        is_real = array.dtype == np.float64 or (array.ndim == 2 and array.dtype == np.float32)
        _require(
            array.shape == shapes.get(name, (p,)) and is_real and np.isfinite(array).all(), name
        )
    for name in ("column_deviations", "deviations", "residual_deviation", "n_samples", "dof"):
        spread = np.asarray(getattr(model, name), dtype=np.float64)
        _require(np.isfinite(spread).all() and (spread >= 0).all(), name)
    _require(model.feature_names is None or len(model.feature_names) == p, "feature_names")
    _require(len(fitted.features) == p > 0, "features")
    shape = fitted.schema.image_shape
    _require(shape is None or (len(shape) in (2, 3) and math.prod(shape) > 0), "image_shape")


def _require(holds: object, field: str) -> None:
    if not holds:
        raise ValueError(f"{field} is not valid")
