"""Matrix Market, with the names that 10x Genomics keeps beside it."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np
from scipy.io import mminfo, mmread

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.formats.memory import open_sparse
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.paths import tenx_names
from eigenlens.io.sheet import Sheet
from eigenlens.io.text.encoding import decoded


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    with source.open() as stream:
        data = stream.read()
    n_rows, n_columns, entries, *_ = mminfo(io.BytesIO(data))
    limits.check_columns(n_columns, source.name)
    limits.check_fits(24 * entries + 8 * n_rows, source.name)
    matrix = mmread(io.BytesIO(data))
    del data
    genes, barcodes = tenx_names(source.path) if source.path else (None, None)
    names = None if barcodes is None else _names(barcodes, n_columns, "columns", options)
    if isinstance(matrix, np.ndarray):
        sheet = MatrixSheet(source.name, matrix, names=names)
    else:
        sheet = open_sparse(matrix, source.name, names)
    if genes is not None:
        sheet.attach({"": np.array(_names(genes, n_rows, "rows", options), dtype=object)})
        if not options.transpose and like is None:
            sheet.notes += ("The rows are genes. For a PCA of the cells, give --transpose.",)
    return sheet


def _names(path: Path, count: int, what: str, options: ReadOptions) -> list[str]:
    """A name from each line: its second field, the gene's symbol, where there is one."""
    with Input(str(path)).open() as stream:
        lines = decoded(stream.read(), options.encoding, str(path)).strip().splitlines()
    if len(lines) != count:
        raise InputError(
            f"{path} has {len(lines):,} lines, but the matrix beside it has {count:,} {what}. "
            "Check that the files belong together."
        )
    return [line.split("\t")[:2][-1].strip("\ufeff ") for line in lines]
