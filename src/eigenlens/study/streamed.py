"""A table too large to hold, read block by block here or by Dask's workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.io import TableStream
from eigenlens.sources import resident
from eigenlens.sources.base import GapError, Resident
from eigenlens.sources.partitioned import Partitioned, Result, merge_present
from eigenlens.sources.scoring import filled
from eigenlens.study.dataset import (
    Dataset,
    Held,
    Progress,
    drained,
    for_table,
    no_progress,
    require_rows,
)
from eigenlens.study.rows import Gaps, with_columns, without_empty_rows
from eigenlens.study.survey import Survey


@dataclass(frozen=True, eq=False)
class _Mending:
    """Makes a streamed block whole, from what a sample showed."""

    kept: np.ndarray
    filler: Model

    def __call__(self, block: Table) -> Table:
        block = _without_empty(block, self.kept)
        return replace(block, values=filled(self.filler, block.values)) if block.n_rows else block


def _without_empty(block: Table, kept: np.ndarray) -> Table:
    block, gaps = without_empty_rows(block)
    if gaps.present[~kept].any():
        name = block.features[np.flatnonzero(gaps.present * ~kept)[0]]
        raise InputError(
            f"Column {name!r} of {block.origin} is empty at first but has values later, which a "
            "single pass cannot use. Save the data to a file, or --drop that column."
        )
    return with_columns(block, kept)


class Streamed(Dataset):
    """One pass fits it. Gaps cost a survey first, whose sample teaches how to fill them."""

    def __init__(
        self,
        stream: TableStream,
        rest: Iterator[Table],
        held: list[Table],
        on_dask: bool,
        progress: Progress,
    ) -> None:
        self.stream, self._on_dask, self._progress = stream, on_dask, progress
        self._first_pass: tuple[list[Table], Iterator[Table]] | None = held, rest
        self._kept = np.ones(len(stream.head.features), bool)
        self._piped_gaps: Gaps | None = None
        self.notes = list(stream.head.notes)
        if not stream.rereadable and not on_dask:
            self._survey = self._noted(_fold(Survey.of, Survey.merge, iter(held)))

    @property
    def n_rows(self) -> int:
        return self._survey.gaps.rows

    @property
    def row_numbers(self) -> np.ndarray:
        return self._survey.row_numbers

    @property
    def layout(self) -> Schema:
        return with_columns(self.stream.head, self._kept).schema

    @cached_property
    def table(self) -> Table:  # type: ignore[override]
        return with_columns(self._survey.sample, self._kept)

    @cached_property
    def _survey(self) -> Survey:
        return self._noted(self.fold("Sampling", Survey.of, Survey.merge))

    def _noted(self, survey: Survey) -> Survey:
        self._kept = survey.gaps.present > 0
        if self.stream.rereadable:
            self.notes += survey.gaps.notes(self.stream.head.features)
        return survey

    def fit(self, settings: Settings, rank: int | None = None) -> Model:
        if self.stream.rereadable and "_survey" not in vars(self):
            try:
                return self._fit_blocks(settings, _unchanged)
            except GapError:
                pass
        sample, gaps = self.table, self._survey.gaps
        require_rows(sample, gaps.rows)
        is_whole = not len(gaps.empty_rows) and (gaps.present == gaps.rows).all()
        if self.stream.rereadable and is_whole:
            return self._fit_blocks(settings, _unchanged)
        self._progress("Imputing", None)
        rank = rank and min(rank, sample.n_rows)
        filler = Held(sample, no_progress).fit(replace(settings, n_components=rank), rank)
        model = self._fit_blocks(settings, _Mending(self._kept, filler))
        gaps = self._piped_gaps or gaps
        if self._piped_gaps:
            self.notes += gaps.notes(self.stream.head.features)
        if not gaps.cells:
            return model
        self.notes.append(f"How to fill the gaps was learnt from {sample.n_rows:,} of the rows.")
        return replace(model, missing="impute", gap_axes=filler.gap_axes)

    def _fit_blocks(self, settings: Settings, mend: Callable[[Table], Table]) -> Model:
        head = with_columns(self.stream.head, self._kept)
        return fit(_Blocks(self, head, mend), for_table(settings, head))[0]

    def blocks(self) -> Iterator[Table]:
        return (_without_empty(block, self._kept) for block in self._read("Scoring"))

    def fold(self, stage: str, task: Callable[[int, Table], Any], merge: Any) -> Any:
        """The merge of `task(number, block)` over all blocks, here or on Dask's workers."""
        if not self._on_dask:
            return _fold(task, merge, self._read(stage))
        from eigenlens.sources.distributed import tree_fold

        self._progress(f"{stage} on the cluster", None)
        return tree_fold(partial(_on_piece, task), merge, list(enumerate(self.stream.pieces())))

    def _read(self, stage: str) -> Iterator[Table]:
        (held, rest), self._first_pass = self._first_pass or ([], self.stream.blocks()), None
        for part in (drained(held), rest):
            for block in part:
                self._progress(stage, self.stream.fraction_read)
                if not self.stream.rereadable:
                    gaps = without_empty_rows(block)[1]
                    self._piped_gaps = merge_present(Gaps.__add__, self._piped_gaps, gaps)
                self.notes += [note for note in block.notes if note not in self.notes]
                yield block


def _unchanged(block: Table) -> Table:
    return block


def _fold(task: Callable[[int, Table], Any], merge: Any, blocks: Iterator[Table]) -> Any:
    total = None
    for number, block in enumerate(blocks):
        total = merge_present(merge, total, task(number, block))
    return total


def _on_piece(task: Callable[[int, Table], Any], number: int, read: Callable[[], Table]) -> Any:
    block = read()
    return task(number, block) if block.n_rows else None


class _Blocks(Partitioned):
    def __init__(self, data: Streamed, head: Table, mend: Callable[[Table], Table]) -> None:
        self.data, self.mend, self.rereadable = data, mend, data.stream.rereadable
        self.n_features, self.single = len(head.features), head.values.dtype == np.float32

    def fold(
        self, summarise: Callable[[Resident], Result | None], merge: Callable[[Any, Any], Result]
    ) -> Result | None:
        total: Result | None = self.data.fold(
            "Fitting", partial(_summary, summarise, self.mend), merge
        )
        return total


def _summary(summarise: Any, mend: Callable[[Table], Table], number: int, block: Table) -> Any:
    block = mend(block)
    return summarise(resident(block.values, None, block.features)) if block.n_rows else None
