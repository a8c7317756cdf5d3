"""Finding the matrix and its labels among the named arrays of an .npz or MATLAB file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.names import listed, quoted
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_array, open_sparse
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.messages import Note, option

_MATRICES = ("x", "data", "images", "features", "fea")
_LABELS = ("y", "labels", "label", "target", "targets", "gnd")


def open_arrays(
    origin: str,
    keys: Sequence[str],
    load: Callable[[str], Matrix],
    options: ReadOptions,
    like: Schema | None,
) -> Sheet:
    key = _matrix_key(origin, keys, load, options, "train" if like is None else "test")
    matrix, notes = load(key), []
    if len(keys) > 1:
        notes.append(Note("reading", f"Read the array {quoted(key)}.", option("sheet")))
    label_key = _label_key(key, keys) if options.labels is None else None
    labels = np.ravel(load(label_key)) if label_key else np.empty(0)
    is_by_column = label_key and matrix.shape[:1] != labels.shape == matrix.shape[-1:]
    if is_by_column and options.transpose is None:
        matrix = np.moveaxis(matrix, -1, 0) if matrix.ndim > 2 else matrix.T
        text = f"The last axis holds the samples, since {quoted(label_key)} has a label for each."
        notes.append(Note("transposed", text, option("transpose", False)))
    sheet = (open_array if isinstance(matrix, np.ndarray) else open_sparse)(matrix, origin)
    if isinstance(sheet, MatrixSheet) and label_key and len(labels) == sheet.n_rows:
        sheet.attach({"label": labels})
        if options.label is None:
            sheet.described = frozenset(sheet.beside)
            notes.append(Note("label", f"The label is {quoted(label_key)}.", option("label")))
    sheet.notes = (*notes, *sheet.notes)
    return sheet


def _matrix_key(
    origin: str,
    keys: Sequence[str],
    load: Callable[[str], Matrix],
    options: ReadOptions,
    split: str,
) -> str:
    if options.sheet is not None:
        found = [key for key in keys if key == str(options.sheet)]
    else:
        usual = [form for name in _MATRICES for form in (name, name + split, split + name)]
        found = [key for name in usual for key in keys if _plain(key) == name][:1]
        found = found or [key for key in keys if len(keys) == 1 or _is_matrix(load(key))]
    if len(found) != 1:
        raise InputError(f"{origin} holds {listed(keys)}. Choose one with {option('sheet')}.")
    return found[0]


def _label_key(matrix: str, keys: Sequence[str]) -> str | None:
    """The array whose name is the matrix's with a word for labels: y_train for x_train."""
    word = next((word for word in _MATRICES if word in _plain(matrix)), _plain(matrix))
    names = [_plain(matrix).replace(word, label, 1) for label in _LABELS]
    beside = [k for k in keys if k != matrix and k.rpartition(".")[0] == matrix.rpartition(".")[0]]
    return next((key for name in names for key in beside if _plain(key) == name), None)


def _plain(key: str) -> str:
    """Without underscores, capitals, or the name of the struct that holds it."""
    return re.sub(r".*\.|_", "", key).lower()


def _is_matrix(array: Matrix) -> bool:
    return array.dtype.kind in "biufc" and sum(length > 1 for length in array.shape) > 1
