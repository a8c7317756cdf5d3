"""A table too large to hold, read block by block here or by Dask's workers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.imputation import filled_moments
from eigenlens.io import TableStream
from eigenlens.messages import Note, option
from eigenlens.pipeline.plan import Plan
from eigenlens.sources import resident
from eigenlens.sources.base import GapError, Resident
from eigenlens.sources.partitioned import Partitions, Parts, merge_present
from eigenlens.sources.scoring import filled
from eigenlens.steps import Step, apply_steps, learn_steps
from eigenlens.study.dataset import Count, Dataset, Progress, Training, fit_rows, require_rows
from eigenlens.study.gaps import Gaps, with_columns, without_empty_rows
from eigenlens.study.survey import Survey

WIDEST_IN_ONE_PASS = 4096  # columns
_ROWS_FOR_LIMITS = 2000


class Streamed(Dataset):
    """One pass fits it. Gaps and steps cost a survey first, or on a pipe its first blocks."""

    def __init__(
        self,
        stream: TableStream,
        first: list[Table],
        rest: Iterator[Table],
        on_dask: bool,
        progress: Progress,
    ) -> None:
        self._stream, self._on_dask, self._progress = stream, on_dask, progress
        self._first = first
        self._rest: Iterator[Table] | None = rest
        self._notes: tuple[Note, ...] = ()
        self._kept = np.ones(len(stream.head.features), bool)
        self._surveyed: tuple[Table, np.ndarray] | None = None
        self._is_whole = False

    @property
    def head(self) -> Table:
        head = with_columns(self._stream.head, self._kept)
        return replace(head, notes=tuple(dict.fromkeys((*head.notes, *self._notes))))

    @property
    def sample(self) -> tuple[Table, np.ndarray]:
        if self._surveyed is None:
            survey = self._teachers("Sampling").reduce(Survey.of, Survey.merge)
            assert survey is not None
            rows, positions = survey.sample()
            self._notes = survey.notes
            self._kept, self.n_rows = survey.gaps.present > 0, survey.gaps.all_rows
            self._is_whole = (survey.gaps.present[self._kept] == survey.gaps.all_rows).all()
            self._surveyed = with_columns(rows, self._kept), positions
        return self._surveyed

    def blocks(self) -> Iterable[Table]:
        return self._parts("Scoring")

    def fit(self, plan: Plan, count: Count) -> Training:
        def settings_for(steps: tuple[Step, ...], prepared: Table) -> Settings:
            settings = plan.settings_for(steps, prepared)
            return replace(settings, n_components=count(None, len(prepared.features)))

        rereadable = self._stream.rereadable
        if rereadable and self._surveyed is None and not (plan.steps or plan.settings.robust):
            try:
                return self._fit_blocks(settings_for((), self.head), (), None)
            except GapError:
                pass
        sample = self.sample[0]
        steps = learn_steps(plan.steps, self._teachers("Learning the steps"))[0]
        sample = apply_steps(steps, sample)
        settings, taught = settings_for(steps, sample), []
        require_rows(sample, without_empty_rows(sample).n_rows)
        if steps and not rereadable:
            taught.append(f"The steps were learnt from the first rows of {sample.origin}.")
        if settings.robust:
            gaps = Gaps.of(sample)
            note = Note("sample", f"The robust fit is that of a sample of {gaps.rows:,} rows.")
            return Training(
                steps, settings, fit_rows(sample, gaps, settings), gaps, sample, (note,)
            )
        filler = None
        if not (rereadable and self._is_whole):
            self._progress("Imputing", None)
            rank = settings.gap_rank and min(settings.gap_rank, sample.n_rows)
            filler = fit_rows(sample, Gaps.of(sample), replace(settings, n_components=rank))
        training = self._fit_blocks(settings, steps, filler)
        if training.gaps.cells:
            taught.append(f"How to fill the gaps was learnt from {sample.n_rows:,} of the rows.")
        notes = tuple(Note("sample", text) for text in taught)
        return replace(training, sample=sample, notes=notes)

    def _fit_blocks(
        self, settings: Settings, steps: tuple[Step, ...], filler: Model | None
    ) -> Training:
        blocks = self._parts("Fitting").map(partial(apply_steps, steps))
        width = len(apply_steps(steps, self.head).features)
        summarise = partial(_summary, filler, width <= WIDEST_IN_ONE_PASS)
        summary = blocks.reduce(summarise, _merged)
        assert summary is not None
        survey, moments = summary
        self._notes = survey.notes
        require_rows(self.head, survey.gaps.rows)
        parts = blocks.map(partial(_source, filler))
        # The moments count the gaps' uncertainty, which a second look at the filled rows would not.
        rereadable = self._stream.rereadable and (moments is None or not survey.gaps.cells)
        source = Partitions(parts, width, self._stream.is_float32, rereadable)
        model = fit(source, settings, moments)[0]
        if filler is not None and survey.gaps.cells:
            model = replace(
                model, missing="impute", gap_axes=filler.gap_axes, gap_scale=filler.gap_scale
            )
        return Training(steps, settings, model, survey.gaps, survey.sample()[0])

    def _teachers(self, stage: str) -> Parts[Table]:
        """The blocks to learn from before the fit: all of a file's, and the first of a pipe's."""
        if self._stream.rereadable:
            return self._parts(stage)
        return Parts[Table](lambda: self._first).map(partial(_with_kept, self._kept))

    def _parts(self, stage: str) -> Parts[Table]:
        def tasks() -> list[tuple[object, ...]]:
            self._progress(f"{stage} on the cluster", None)
            return [(piece,) for piece in self._stream.pieces()]

        parts = Parts[Table](partial(self._read, stage), tasks if self._on_dask else None)
        return parts.map(partial(_with_kept, self._kept))

    def _read(self, stage: str) -> Iterator[Table]:
        rest, self._rest = self._rest or self._stream.blocks(), None
        for blocks in (drained(self._first), rest):
            for block in blocks:
                self._progress(stage, self._stream.fraction_read)
                yield block


def drained(tables: list[Table]) -> Iterator[Table]:
    """Each table, let go of as it is given."""
    while tables:
        yield tables.pop(0)


def _with_kept(kept: np.ndarray, block: Table) -> Table:
    if not kept.all() and (late := Gaps.of(block).present * ~kept).any():
        raise InputError(
            f"Column {block.features[np.argmax(late > 0)]!r} of {block.origin} is empty at first "
            "but has values later, which a single pass cannot use. Save the data to a file, or "
            f"leave that column out with {option('drop')}."
        )
    return with_columns(block, kept)


def _source(filler: Model | None, block: Table) -> Resident:
    values = block.values
    if filler is not None:
        values = filled(filler, without_empty_rows(block).values)
    return resident(values, None, block.features)


def _summary(
    filler: Model | None, is_narrow: bool, block: Table
) -> tuple[Survey, Moments | None] | None:
    if (survey := Survey.of(block, _ROWS_FOR_LIMITS)) is None:
        return None
    if not is_narrow:
        return survey, None
    if filler is None:
        return survey, _source(None, block).moments(full=True)
    return survey, filled_moments(filler, _source(None, survey.gaps.without_empty_rows(block)))


def _merged(
    first: tuple[Survey, Moments | None], second: tuple[Survey, Moments | None]
) -> tuple[Survey, Moments | None]:
    return first[0].merge(second[0]), merge_present(Moments.merge, first[1], second[1])
