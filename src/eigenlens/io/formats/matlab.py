"""MATLAB's .mat files: through SciPy up to version 7, and through h5py for version 7.3."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.io import matlab

from eigenlens.core.arrays import Matrix
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError, import_extra
from eigenlens.io import limits
from eigenlens.io.formats.named_arrays import open_arrays
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

if TYPE_CHECKING:
    import h5py

Variables = Iterator[tuple[str, Matrix]]


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    if matlab.matfile_version(file)[0] == 2:
        with import_extra("h5py", "anndata").File(file, "r") as opened:
            arrays = dict(_hdf5_arrays(opened, "", source.name))
    else:
        saved = matlab.loadmat(file, appendmat=False, spmatrix=False)
        arrays = dict(array for name in saved for array in _arrays(name, saved[name]))
    if not arrays:
        raise InputError(
            f"{source.name} holds no matrix. A table or another object can be read only by MATLAB: "
            "save it with writetable, or as a matrix with table2array."
        )
    return open_arrays(source.name, list(arrays), arrays.__getitem__, options, like)


def _arrays(name: str, value: object) -> Variables:
    """A matrix, a list of words, or those in a struct's fields, as name.field."""
    if sparse.issparse(value):
        yield name, value
    elif name.startswith("__") or type(value) is not np.ndarray or not value.size:
        return  # the file's header, or an object
    elif value.dtype.names:
        for field in value.dtype.names if value.size == 1 else ():
            yield from _arrays(f"{name}.{field}", value[field].item())
    elif value.dtype.kind == "U":
        yield name, np.strings.rstrip(value)  # the rows of a char matrix are padded
    elif value.dtype.kind != "O":
        yield name, value
    elif all(isinstance(cell, np.ndarray) and cell.size <= 1 for cell in value.flat):
        cells = [cell.item() if cell.size else None for cell in value.flat]
        yield name, np.array(cells, dtype=object).reshape(value.shape)


def _hdf5_arrays(group: h5py.Group, prefix: str, origin: str) -> Variables:
    """HDF5 has MATLAB's axes in reverse order."""
    for key, item in group.items():
        name, kind = prefix + key, item.attrs.get("MATLAB_class", b"").decode()
        if "MATLAB_sparse" in item.attrs:
            shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
            parts = (
                item["data"][()],
                item["ir"][()].astype(np.int64),
                item["jc"][()].astype(np.int64),
            )
            yield name, sparse.csc_array(parts, shape)
        elif kind == "struct":
            yield from _hdf5_arrays(item, f"{name}.", origin)
        elif kind == "cell":
            cells = [group.file[reference] for reference in item[()].flat]
            if all(cell.attrs.get("MATLAB_class") == b"char" for cell in cells):
                yield name, np.array([_hdf5_text(cell) for cell in cells], dtype=object)
        elif kind in ("double", "single", "logical") or kind.startswith(("int", "uint")):
            limits.check_fits(item.nbytes, origin)
            yield name, item[()].T


def _hdf5_text(cell: h5py.Dataset) -> str | None:
    return None if "MATLAB_empty" in cell.attrs else cell[()].tobytes().decode("utf-16-le")
