"""NumPy's .npz archives: a SciPy sparse matrix, or a matrix with its labels."""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.core.names import listed
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_array, open_sparse
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

_MATRICES = ("x", "data", "images", "features")
_LABELS = ("y", "labels", "label", "target", "targets")


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    file = source.seekable()
    with np.load(file, allow_pickle=False) as archive:
        if not {"format", "shape", "data"} <= set(archive):
            return _open_arrays(archive, source.name, options, "train" if like is None else "test")
    from scipy import sparse

    if hasattr(file, "seek"):
        file.seek(0)
    return open_sparse(sparse.load_npz(file), source.name)


def _open_arrays(archive: Any, origin: str, options: ReadOptions, split: str) -> Sheet:
    keys = {key.lower(): key for key in archive}
    usual = [name + suffix for name in _MATRICES for suffix in ("", f"_{split}")]
    if options.sheet is not None:
        found = [key for key in archive if key == str(options.sheet)]
    else:
        found = [keys[name] for name in usual if name in keys][:1]
        found = found or [key for key in archive if len(keys) == 1 or archive[key].ndim > 1]
    if len(found) != 1:
        raise InputError(f"{origin} holds {listed(list(archive))}. Choose one with --sheet NAME.")
    sheet = open_array(archive[found[0]], origin)
    if len(keys) > 1:
        sheet.notes += (f"Read the array {found[0]!r} (--sheet overrides).",)
    suffix = "".join(found[0].lower().partition("_")[1:])
    key = next((keys[name + suffix] for name in _LABELS if name + suffix in keys), None)
    if key not in (None, found[0]) and options.labels is None and isinstance(sheet, MatrixSheet):
        labels = archive[key]
        if labels.size == len(labels) == sheet.n_rows:
            sheet.attach({"label": labels.ravel()})
    return sheet
