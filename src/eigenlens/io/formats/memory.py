"""Data that is already in memory: arrays, sparse matrices, data frames and AnnData."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.core.arrays import Data, Matrix, on_host
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet, checked_matrix
from eigenlens.io.formats.pandas_frame import open_columns, open_pandas
from eigenlens.io.formats.single_cell import anndata_layer, open_anndata
from eigenlens.io.inputs import reading
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

_ORIGIN = "the data"


def open_object(data: Data, options: ReadOptions, like: Schema | None) -> Sheet:
    data = on_host(data)
    if hasattr(data, "tocsr"):
        return open_sparse(data, _ORIGIN)
    if hasattr(data, "iloc") and hasattr(data, "to_numpy"):
        return open_pandas(data.to_frame() if data.ndim == 1 else data, _ORIGIN)
    if hasattr(data, "obs_names") and hasattr(data, "layers"):
        data = data.to_memory() if data.isbacked else data
        layer = anndata_layer(_ORIGIN, [name for name in data.layers if name], data.var, options)
        matrix = data.X if layer == "X" else data.layers[layer]
        return open_anndata(_ORIGIN, matrix, data.obs, data.var, options, like)
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "collect_schema"):
        import polars as pl

        from eigenlens.io.formats.frame import FrameSheet

        with reading(_ORIGIN, "a data frame"):
            data = data.collect() if isinstance(data, pl.LazyFrame) else data
            metadata = getattr(getattr(data, "schema", None), "metadata", None) or {}
            return FrameSheet(_ORIGIN, pl.DataFrame(data), pandas_metadata=metadata.get(b"pandas"))
    try:
        is_masked = np.ma.is_masked(data)
        array = data.astype(np.float64).filled(np.nan) if is_masked else np.asarray(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not a table with rows of one length: {error}") from error
    if not array.ndim:
        raise InputError(
            f"Cannot read a {type(data).__name__}. Give a path, an array or a data frame."
        )
    return open_array(array, _ORIGIN)


def open_sparse(matrix: Matrix, origin: str, names: Sequence[str] | None = None) -> MatrixSheet:
    return MatrixSheet(origin, checked_matrix(matrix, origin), names=names)


def open_array(array: np.ndarray, origin: str) -> Sheet:
    if array.dtype.names:
        records = array.ravel()
        return open_columns(origin, array.dtype.names, [records[n] for n in array.dtype.names])
    if array.dtype.kind in "OUS" and array.ndim <= 2 and array.size:
        return open_columns(origin, None, list(array.reshape(len(array), -1).T))
    return MatrixSheet(origin, array)
