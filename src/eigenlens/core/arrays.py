"""Moving between NumPy and an Array API array on its own device."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

# These libraries share no type, and most of them are imported only when they are met.
Matrix: TypeAlias = Any  # a 2-D NumPy, SciPy sparse or Array API array
Data: TypeAlias = Any  # whatever a user passes as a table or a column: an array, a frame or a path


def namespace(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def to_host(array: Any) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    if hasattr(array, "cpu"):  # PyTorch
        return np.asarray(array.detach().cpu())
    if hasattr(array, "get"):  # CuPy
        return np.asarray(array.get())
    return np.from_dlpack(array, device="cpu")


def to_device_of(reference: Any, array: np.ndarray) -> Any:
    """`array` in the library and on the device of `reference`."""
    if isinstance(reference, np.ndarray):
        return array
    from array_api_compat import device

    return namespace(reference).asarray(np.array(array), device=device(reference))
