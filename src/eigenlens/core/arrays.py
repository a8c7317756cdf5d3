"""Moving between NumPy and an Array API array on its own device."""

from __future__ import annotations

from typing import Any

import numpy as np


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


def beside(reference: Any, array: np.ndarray) -> Any:
    """`array` in the library and on the device of `reference`."""
    if isinstance(reference, np.ndarray):
        return array
    from array_api_compat import device

    return namespace(reference).asarray(np.array(array), device=device(reference))
