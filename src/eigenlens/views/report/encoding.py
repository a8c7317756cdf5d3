"""Values as JSON that is safe inside a script element. common.js reads it back."""

from __future__ import annotations

import base64
import json
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

MOST_DOUBLES = 4096


def to_json(value: Any) -> str:
    text = json.dumps(value, default=_plain, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _packed(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if is_dataclass(value):
        members = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"kind": type(value).__name__, **members}
    raise TypeError(f"Cannot put a {type(value).__name__} in the report.")


def _packed(array: np.ndarray) -> dict[str, Any]:
    """Long arrays go as float32 in a unit of their own, as the data's could overflow it."""
    unit = 1.0
    if array.dtype not in (np.uint8, np.int8, np.int32):
        array = array.astype(np.float64)
        if array.size > MOST_DOUBLES:
            unit = float(np.abs(array[np.isfinite(array)]).max(initial=0.0)) or 1.0
            array = (array / unit).astype(np.float32)
    return {"packed": array.dtype.name, "unit": unit, "bytes": array.tobytes()}
