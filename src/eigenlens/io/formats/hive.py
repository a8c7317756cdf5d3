"""One part of a partitioned table, with the columns that its folders' names stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eigenlens.core.labels import typed
from eigenlens.io.folders import Part
from eigenlens.io.formats.matrix import check_features
from eigenlens.io.sheet import Block, Piece, Selection, Sheet

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.(0|\d*[1-9]))?")  # not a code such as 007 or 1.10


class PartitionSheet(Sheet):
    def __init__(self, sheet: Sheet, part: Part) -> None:
        vars(self).update(vars(sheet))
        self._file = sheet
        self._levels = {key: _column(levels) for key, levels in part.levels.items()}
        added = [key for key in part.values if key not in sheet.names]  # some writers keep them
        self._values = {
            len(sheet.names) + i: self._levels[key][[part.levels[key].index(part.values[key])]]
            for i, key in enumerate(added)
        }
        self.names, self.attached = (*sheet.names, *added), sheet.attached + len(added)
        is_text = (self._levels[key].dtype.kind == "O" for key in added)
        self.kinds = [*sheet.kinds, *("text" if text else "number" for text in is_text)]
        self.sampled_whole = False

    def sample(self, column: int) -> np.ndarray:
        """A partition's column is sampled from all the parts, since it is constant in each."""
        levels = self._levels.get(self.names[column])
        if levels is None:
            return self._file.sample(column)
        n_rows = len(self._file.sample(0))
        return np.resize(levels[: max(n_rows // 3, 1)], n_rows)

    def pieces(self, selection: Selection) -> list[Piece]:
        own, values = self._split(selection)
        return [partial(_read, piece, values) for piece in self._file.pieces(own)]

    def blocks(self, selection: Selection) -> Iterator[Block]:
        own, values = self._split(selection)
        yield from (_with(block, values) for block in self._file.blocks(own))
        self.decimal, self.units = self._file.decimal, self._file.units

    def _split(self, selection: Selection) -> tuple[Selection, dict[int, np.ndarray]]:
        check_features(self, selection, len(self._file.names))
        own = replace(
            selection,
            carried=[i for i in selection.carried if i not in self._values],
            text=selection.text - set(self._values),
            verbatim=None if selection.verbatim in self._values else selection.verbatim,
        )
        return own, {i: self._values[i] for i in selection.carried if i in self._values}


def _column(levels: list[str | None]) -> np.ndarray:
    if all(level is None or _NUMBER.fullmatch(level) for level in levels):
        return typed(np.array([float(level or "nan") for level in levels]))
    return np.array(levels, dtype=object)


def _with(block: Block, values: dict[int, np.ndarray]) -> Block:
    columns = {i: value.repeat(block.values.shape[0]) for i, value in values.items()}
    return replace(block, carried=block.carried | columns)


def _read(piece: Piece, values: dict[int, np.ndarray]) -> Block:
    return _with(piece(), values)
