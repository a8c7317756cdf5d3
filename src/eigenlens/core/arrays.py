"""Moving between NumPy and an Array API array on its own device."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from eigenlens.kernels.forks import holding_off_forks

# These libraries share no type, and most of them are imported only when they are met.
Matrix: TypeAlias = Any  # a 2-D NumPy, SciPy sparse or Array API array
Data: TypeAlias = Any  # whatever a user passes as a table or a column: an array, a frame or a path


def is_instance(data: Data, module: str, *classes: str) -> bool:
    """`isinstance`, without importing the module, which another thread may have half imported."""
    loaded = sys.modules.get(module)
    return any(isinstance(data, getattr(loaded, name, ())) for name in classes)


def is_device_array(data: Data) -> bool:
    """Whether it is an Array API array of a library other than NumPy."""
    return (
        hasattr(data, "__dlpack__")
        and hasattr(data, "device")
        and not isinstance(data, np.ndarray | np.generic)
    )


def is_sparse_tensor(data: Data) -> bool:
    return str(getattr(data, "layout", "")).startswith("torch.sparse")


def namespace(array: Matrix) -> ModuleType:
    if isinstance(array, np.ndarray):
        return np
    with holding_off_forks():
        from array_api_compat import array_namespace

        module: ModuleType = array_namespace(array)
    return module


def has_float64(array: Matrix) -> bool:
    """Whether its library offers float64 on its device. JAX by default and Apple's GPUs do not."""
    return "float64" in namespace(array).__array_namespace_info__().dtypes(device=array.device)


def to_host(array: Matrix) -> np.ndarray:
    if isinstance(array, np.ndarray):
        return array
    if hasattr(array, "cpu"):  # PyTorch
        tensor = array.detach().cpu().to_dense()
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4
        return np.asarray(tensor.double() if is_narrow else tensor)  # NumPy has no bfloat16
    if hasattr(array, "get"):  # CuPy
        return np.asarray(array.get())
    if "bfloat16" in str(array.dtype):
        array = namespace(array).astype(array, namespace(array).float32)
    return np.from_dlpack(array, device="cpu")


def on_host(data: Data) -> Data:
    """A device array as NumPy, or as SciPy if it is sparse. Anything else as it is."""
    if not is_device_array(data):
        return data
    if not (is_sparse_tensor(data) and data.ndim == data.sparse_dim() == 2):
        return to_host(data)
    with holding_off_forks():
        from scipy.sparse import csr_array

    entries = data.detach().to_sparse_coo().coalesce()
    return csr_array((to_host(entries.values()), to_host(entries.indices())), tuple(data.shape))


def to_device_of(reference: Matrix, array: np.ndarray) -> Matrix:
    """`array` in the library and on the device of `reference`."""
    if isinstance(reference, np.ndarray):
        return array
    return namespace(reference).asarray(np.array(array), device=reference.device)
