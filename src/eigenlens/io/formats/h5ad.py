"""AnnData's .h5ad: the matrix X, with the names of the genes and the columns of obs."""

from __future__ import annotations

import numpy as np

from eigenlens.core.names import listed
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError, import_extra
from eigenlens.io import limits
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_sparse, pandas_column
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    read_element = import_extra("anndata.io", "anndata").read_elem
    with import_extra("h5py", "anndata").File(source.seekable(), "r") as file:
        if "obs" not in file or "var" not in file:
            raise InputError(f"{source.name} is HDF5 but not AnnData. Save it as .h5ad or .npy.")
        key = "X" if options.sheet in (None, "X") else f"layers/{options.sheet}"
        if key not in file:
            layers = listed(list(file.get("layers", ()))) or "none"
            raise InputError(f"{source.name} has no {key}. --sheet takes a layer: {layers}.")
        stored = file[key]
        arrays = stored.values() if hasattr(stored, "values") else [stored]
        limits.check_fits(sum(array.nbytes for array in arrays), source.name)
        matrix, cells, genes = (read_element(file[name]) for name in (key, "obs", "var"))
    if isinstance(matrix, np.ndarray):
        sheet = MatrixSheet(source.name, matrix, names=list(genes.index))
    else:
        sheet = open_sparse(matrix, source.name, list(genes.index))
    columns = {str(name): pandas_column(column) for name, column in cells.items()}
    return sheet.attach({"": cells.index.to_numpy(), **columns})
