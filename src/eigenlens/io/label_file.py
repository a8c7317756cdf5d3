"""Labels that come in a file of their own, one for each row of a matrix."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from eigenlens.errors import InputError
from eigenlens.io.carried import joined
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.opening import open_sheet
from eigenlens.io.options import ReadOptions
from eigenlens.io.paths import expand
from eigenlens.io.sheet import Selection, Sheet


def with_labels(sheet: Sheet, path: str | os.PathLike[str]) -> Sheet:
    if not isinstance(sheet, MatrixSheet):
        raise InputError(
            f"--labels is for arrays, IDX and Matrix Market files. In {sheet.origin}, put the "
            "labels in a column and name it with --label."
        )
    name = expand(path)[0]
    labels = _last_column(name, header=False)
    if len(labels) == sheet.n_rows + 1:
        labels = _last_column(name, header=True)
    if len(labels) != sheet.n_rows:
        raise InputError(
            f"{name} has {len(labels):,} labels, but {sheet.origin} has {sheet.n_rows:,} rows. "
            "Give the file that belongs to it with --labels."
        )
    sheet.notes += (f"Labels are from {Path(name).name} (--labels overrides).",)
    return sheet.attach({"label": labels})


def _last_column(name: str, header: bool) -> np.ndarray:
    # A label such as "Ankle boot" is one cell, so spaces never separate here.
    separator = "\t" if ".tsv" in name.lower() else ","
    sheet = open_sheet(name, ReadOptions(header=header, separator=separator))
    last = sheet.own_columns[-1]
    return joined([block.carried[last] for block in sheet.blocks(Selection(carried=[last]))])
