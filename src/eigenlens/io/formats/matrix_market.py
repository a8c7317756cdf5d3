"""Matrix Market, with the names that 10x Genomics keeps beside it."""

from __future__ import annotations

import io
from pathlib import Path

from scipy.io import mminfo, mmread

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.matrix import MatrixSheet, checked_matrix
from eigenlens.io.formats.single_cell import open_tenx
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.paths import tenx_names
from eigenlens.io.sheet import Sheet
from eigenlens.io.text.encoding import decoded


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    with source.open() as stream:
        data = _whole_lines(stream.read())
    n_rows, n_columns, entries, *_, symmetry = mminfo(io.BytesIO(data))
    if not n_rows * n_columns or (symmetry != "general" and n_rows != n_columns):
        raise ValueError(f"a {symmetry} matrix cannot be {n_rows} by {n_columns}")
    limits.check_columns(n_columns, source.name)
    limits.check_fits(24 * entries + 8 * n_rows, source.name)
    matrix = mmread(io.BytesIO(data), spmatrix=False)
    del data
    gene_file, barcode_file = tenx_names(source.path) if source.path else (None, None)
    barcodes = None
    if barcode_file is not None:
        barcodes = [cell[0] for cell in _fields(barcode_file, n_columns, "columns", options)]
    if gene_file is None:
        return MatrixSheet(source.name, checked_matrix(matrix, source.name), names=barcodes)
    genes = _fields(gene_file, n_rows, "rows", options)  # an id, then perhaps a symbol and a type
    symbols, types = [gene[:2][-1] for gene in genes], ["".join(gene[2:3]) for gene in genes]
    return open_tenx(source.name, matrix, symbols, types, barcodes, options, like)


def _whole_lines(data: bytes) -> bytes:
    """SciPy's parser crashes the process on a line that has no end, or that holds a zero byte."""
    if b"\0" in data:
        raise ValueError("it holds zero bytes")
    if data.endswith(b"\n"):
        return data
    for word in data.rpartition(b"\n")[2].split():
        float(word.decode("latin-1"))
    return data + b"\n"


def _fields(path: Path, count: int, what: str, options: ReadOptions) -> list[list[str]]:
    with Input(str(path)).open() as stream:
        lines = decoded(stream.read(), options.encoding, str(path)).strip().splitlines()
    if len(lines) != count:
        raise InputError(
            f"{path} has {len(lines):,} lines, but the matrix beside it has {count:,} {what}. "
            "Check that the files belong together."
        )
    return [[field.strip("\ufeff ") for field in line.split("\t")] for line in lines]
