"""The sparse text of libsvm and SVMlight: a label, then index:value for each value but 0."""

from __future__ import annotations

import io

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from eigenlens.core.names import made_up_names
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    """Index 7 is the column x7, so files agree whether or not each has an index 0."""
    with source.open() as stream:
        data = stream.read()
    try:
        matrix, labels = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except ValueError as error:
        raise InputError(
            f"{source.name} is not libsvm text that eigenlens reads ({error}). Each line needs "
            "one number as its label, then index:value pairs in rising order."
        ) from None
    known = {name for name in (like.features if like else ()) if name[1:].isdecimal()}
    # A file does not mention the columns in which it has only zeros.
    width = max(matrix.shape[1], *(int(name[1:]) + 1 for name in known), 1)
    limits.check_columns(width, source.name)
    matrix.resize(len(labels), width)
    names = ("x0", *made_up_names(width - 1))
    if "x0" not in known and not np.any(matrix.indices == 0):
        matrix, names = matrix[:, 1:], names[1:]
    return MatrixSheet(source.name, sparse.csr_array(matrix), names=names).attach({"label": labels})
