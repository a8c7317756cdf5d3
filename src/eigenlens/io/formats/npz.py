"""NumPy's .npz archives: a SciPy sparse matrix, or a matrix with its labels."""

from __future__ import annotations

import io

import numpy as np

from eigenlens.core.schema import Schema
from eigenlens.io.formats.memory import open_sparse
from eigenlens.io.formats.named_arrays import open_arrays
from eigenlens.io.formats.npy import MAX_HEADER_BYTES
from eigenlens.io.formats.raw_array import pickled
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    def load(key: str) -> np.ndarray:
        try:
            return archive[key]
        except ValueError as error:
            if "allow_pickle" in str(error):
                raise pickled(f"{source.name}, in {key!r},") from error
            raise

    file = source.seekable()
    with np.load(file, allow_pickle=False, max_header_size=MAX_HEADER_BYTES) as archive:
        if not {"format", "shape", "data"} <= set(archive):
            return open_arrays(source.name, list(archive), load, options, like)
    from scipy import sparse

    if isinstance(file, io.BytesIO):
        file.seek(0)
    return open_sparse(sparse.load_npz(file), source.name)
