"""Frozen dataclasses as JSON plus arrays, and back, checked against their annotations."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Value = TypeVar("Value")


def to_record(value: Any) -> tuple[dict[str, object], dict[str, np.ndarray]]:
    """The plain fields of a dataclass, and its arrays."""
    record, arrays, hints = {}, {}, get_type_hints(type(value))
    for field in fields(value):
        member = getattr(value, field.name)
        if isinstance(member, np.ndarray):
            arrays[field.name] = member
        elif not _holds_array(hints[field.name]):
            record[field.name] = member
    return record, arrays


def to_json(value: Any) -> object:
    """For what `json` cannot write by itself: NumPy's scalars, and nested dataclasses."""
    return to_record(value)[0] if is_dataclass(value) else value.tolist()


def from_record(
    cls: type[Value],
    record: Mapping[str, object],
    arrays: Mapping[str, np.ndarray] | None = None,
    only: Collection[str] | None = None,
) -> Value:
    """Raises KeyError, TypeError or ValueError for a bad record. Plain fields outside `only`,
    which an older format lacked, take their defaults.
    """
    members: dict[str, object] = {}
    hints = get_type_hints(cls)
    for name in (field.name for field in fields(cls)):  # type: ignore[arg-type]
        if not _holds_array(hints[name]):
            if only is None or name in only:
                members[name] = _checked(record[name], hints[name], name)
        elif name in (arrays or {}) or hints[name] is np.ndarray:
            members[name] = (arrays or {})[name]
    return cls(**members)


def _holds_array(hint: object) -> bool:
    return np.ndarray in (hint, *get_args(hint))


def _checked(value: object, hint: Any, name: str) -> object:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):  # only ever with None
        some = next(part for part in parts if part is not NoneType)
        return None if value is None else _checked(value, some, name)
    if origin is tuple and isinstance(value, list):
        hints = parts[:1] * len(value) if parts[-1] is ... else parts
        return tuple(_checked(item, each, name) for item, each in zip(value, hints, strict=True))
    if isinstance(hint, type) and is_dataclass(hint) and isinstance(value, dict):
        return from_record(hint, value)
    if (
        value in parts
        if origin is Literal
        else type(value) in (hint, int if hint is float else hint)
    ):
        return value
    raise ValueError(f"{name} is not valid")
