"""Single-cell data: AnnData, and the matrices of 10x Genomics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenlens.core.arrays import Data, Matrix
from eigenlens.core.names import counted, distinct, listed, quoted
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.matrix import MatrixSheet, checked_matrix
from eigenlens.io.formats.pandas_frame import pandas_column
from eigenlens.io.options import ReadOptions
from eigenlens.messages import Note, option

_GENES, _ALL = "Gene Expression", "all"


def open_tenx(
    origin: str,
    matrix: Matrix,
    genes: Sequence[str],
    types: Sequence[str],
    barcodes: Sequence[str] | None,
    options: ReadOptions,
    like: Schema | None,
) -> MatrixSheet:
    kept, notes = _one_type(origin, genes, types, options.sheet, like)
    matrix = checked_matrix(matrix, origin)
    sheet = MatrixSheet(origin, matrix if kept is None else matrix[kept], names=barcodes)
    sheet.variables, sheet.variables_in_rows, sheet.notes = "expression", True, notes
    return sheet.attach({"": np.array(_take(genes, kept), dtype=object)})


def anndata_layer(origin: str, layers: Sequence[str], var: Data, options: ReadOptions) -> str:
    """The layer that `sheet` names, or "X". It may name a type of feature instead."""
    if options.sheet in layers:
        return str(options.sheet)
    if options.sheet not in (None, "X", _ALL, *_feature_types(var)):
        raise InputError(
            f"{origin} has no layer {quoted(options.sheet)}. "
            f"{option('sheet')} takes {listed(['X', *layers])}."
        )
    return "X"


def open_anndata(
    origin: str, matrix: Matrix, obs: Data, var: Data, options: ReadOptions, like: Schema | None
) -> MatrixSheet:
    if matrix is None:
        raise InputError(f"{origin} has no X. Name one of its layers with {option('sheet')}.")
    genes, types = list(map(str, var.index)), _feature_types(var)
    asked = options.sheet if options.sheet in (_ALL, *types) else None
    kept, notes = _one_type(origin, genes, types, asked, like)
    matrix = checked_matrix(matrix, origin)
    if matrix.shape != (len(obs), len(genes)):
        raise ValueError("X does not have a row for each cell and a column for each gene")
    sheet = MatrixSheet(
        origin, matrix if kept is None else matrix[:, kept], None, _take(genes, kept)
    )
    sheet.variables, sheet.notes = "expression", notes
    columns = {str(name): pandas_column(column) for name, column in obs.items()}
    return sheet.attach({"": obs.index.to_numpy(), **columns})


def _feature_types(var: Data) -> list[str]:
    return list(map(str, var.get("feature_types", ())))  # scanpy's name for 10x's column


def _take(names: Sequence[str], kept: list[int] | None) -> Sequence[str]:
    return names if kept is None else [names[i] for i in kept]


def _one_type(
    origin: str, names: Sequence[str], types: Sequence[str], asked: object, like: Schema | None
) -> tuple[list[int] | None, tuple[Note, ...]]:
    """The features to read, or None for all: of the type asked for, the model's, or the genes.

    Genes, antibodies and peaks share a matrix, but are counted on scales of their own.
    """
    counts = Counter(types)
    if len(counts) < 2 and asked in (None, _ALL, *counts):
        return None, ()
    by_preference = sorted(counts, key=lambda kind: (kind != _GENES, -counts[kind]))
    choices: dict[str, list[int] | None] = {
        kind: [i for i, other in enumerate(types) if other == kind] for kind in by_preference
    }
    choices[_ALL] = None
    wanted = set(like.features if like else ())

    def likeness(kind: str) -> float:
        found = set(distinct(_take(names, choices[kind])))
        return len(found & wanted) / len(found | wanted)

    kind = max(choices, key=likeness) if asked is None else str(asked)
    if kind not in choices:
        raise InputError(
            f"{origin} has no features of type {quoted(kind)}. "
            f"{option('sheet')} takes {listed(list(choices))}."
        )
    others = listed([other for other in counts if other != kind])
    text = f"Read the {counted(counts[kind], 'feature')} of type {quoted(kind)}, without {others}."
    return choices[kind], () if kind == _ALL else (Note("reading", text, option("sheet")),)
