"""Values as JSON that is safe inside a script element. common.js reads it back."""

from __future__ import annotations

import base64
import json
from dataclasses import fields, is_dataclass

import numpy as np

MOST_DOUBLES = 20_000  # in one array; a longer one goes as float32, where that can hold it
_SINGLE_RANGE = (1e-25, 1e35)


def to_json(value: object) -> str:
    ids: dict[tuple[str, bytes], int] = {}

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray):
            array = _narrowed(value)
            key = (array.dtype.name, array.tobytes())
            content = {} if key in ids else {"bytes": key[1]}  # a repeat names the first by its id
            return {"packed": key[0], "id": ids.setdefault(key, len(ids)), **content}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, bytes):
            return base64.b64encode(value).decode()
        if is_dataclass(value):
            return {"kind": type(value).__name__, **members(value)}
        raise TypeError(f"Cannot put a {type(value).__name__} in the report.")

    text = json.dumps(value, default=plain, separators=(",", ":"), allow_nan=False)
    return text.replace("<", "\\u003c")


def members(record: object) -> dict[str, object]:
    assert is_dataclass(record)
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _narrowed(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.float32:
        return array
    largest = np.fmax.reduce(np.abs(array.ravel()), initial=0)
    if array.dtype.kind != "f":
        return array.astype(np.min_scalar_type(-int(largest) - 1))
    fits = array.size > MOST_DOUBLES and _SINGLE_RANGE[0] < largest < _SINGLE_RANGE[1]
    return array.astype(np.float32 if fits else np.float64)
