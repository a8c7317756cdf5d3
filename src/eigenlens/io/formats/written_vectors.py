"""Vectors written out as text, "[0.1, -0.2, ...]", as a frame of embeddings saved to CSV has."""

from __future__ import annotations

import re

import numpy as np

from eigenlens.core.labels import is_known
from eigenlens.core.names import Finder, quoted
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.carried import joined
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Selection, Sheet
from eigenlens.messages import option

_VECTOR = re.compile(r"\[[-+\d.e,\s]+\]")
_SHORTEST = 16  # a box or a point describes its row


def with_vectors(sheet: Sheet, options: ReadOptions, like: Schema | None) -> Sheet:
    """The sheet itself or, if it has such columns, all of it in memory with them as vectors."""
    texts = [i for i, kind in enumerate(sheet.kinds) if kind == "text"] if sheet.named else []
    vectors = [i for i in texts if _holds_vectors(sheet.sample(i)[:20])]
    if vectors and like is not None:
        vectors = [i for i in vectors if f"{sheet.names[i]}_0" in like.features]
    if vectors:
        asked = set(map(Finder(sheet.names).column, [*options.drop, *options.annotate]))
        vectors = [i for i in vectors if i not in asked]
    if not vectors:
        return sheet

    import polars as pl

    from eigenlens.io.formats.frame import FrameSheet

    columns = [i for i in range(len(sheet.names)) if i not in sheet.filler]
    blocks = list(sheet.blocks(Selection(carried=columns, text=frozenset(texts))))
    frame = {}
    for i in columns:
        cells = joined([block.carried[i] for block in blocks])
        cells = _parsed(cells, sheet, i) if i in vectors else cells
        name = sheet.names[i] or "Unnamed: 0"  # Polars would make up a name for a blank one
        frame[name] = cells.tolist() if cells.dtype.kind == "O" else cells
    read = FrameSheet(sheet.origin, pl.DataFrame(frame), attached=sheet.attached)
    read.notes = sheet.notes
    return read


def _elements(cell: str) -> list[str]:
    return cell[1:-1].replace(",", " ").split()


def _holds_vectors(cells: np.ndarray) -> bool:
    cells = cells[is_known(cells)]
    if not all(_VECTOR.fullmatch(str(cell)) for cell in cells):
        return False
    lengths = {len(_elements(cell)) for cell in cells}
    return len(lengths) == 1 and min(lengths) >= _SHORTEST


def _parsed(cells: np.ndarray, sheet: Sheet, column: int) -> np.ndarray:
    known = np.flatnonzero(is_known(cells))
    values = np.full((len(cells), len(_elements(cells[known[0]]))), np.nan)
    for row in known:
        try:
            values[row] = np.array(_elements(cells[row]), np.float64).reshape(values.shape[1])
        except ValueError:
            raise InputError(
                f"{sheet.origin}, data row {row + 1:,}, column {quoted(sheet.names[column])}: this "
                f"is not {values.shape[1]:,} numbers, as the other rows' vectors are. Correct it, "
                f"or give {option('drop', sheet.names[column])}."
            ) from None
    return values
