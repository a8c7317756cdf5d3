"""The one recipe behind `fit`, `analyze`, `sweep` and `predict`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.names import counted
from eigenlens.core.results import Sweep
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.fitting import Settings
from eigenlens.fitting.decompose import check_count
from eigenlens.fitting.settings import Components
from eigenlens.io import ReadOptions, open_stream
from eigenlens.io.paths import is_paths
from eigenlens.messages import Note, option
from eigenlens.pipeline.findings import Findings
from eigenlens.pipeline.fitted import Fitted
from eigenlens.pipeline.plan import Plan, Preparation, decide, notes_on_units
from eigenlens.screening import learn_limits
from eigenlens.selection.validation import Validation, explain, validate
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.partitioned import OnePart
from eigenlens.sources.scoring import filled
from eigenlens.steps import Encode, Step, apply_steps, learn_steps
from eigenlens.study import components
from eigenlens.study.dataset import Dataset, Held, Progress, Training, no_progress
from eigenlens.study.gaps import Gaps, without_empty_rows
from eigenlens.study.loading import load_dataset
from eigenlens.study.predicting import read_test, with_predictor, with_test
from eigenlens.study.result import Study
from eigenlens.study.rows import Rows

Command = Literal["fit", "analyze", "sweep", "predict"]


@dataclass(frozen=True, eq=False)
class Job:
    """All that the user asked for."""

    command: Command
    data: Data
    reading: ReadOptions
    preparation: Preparation
    k: Components = None
    validation: Validation = field(default_factory=Validation)
    uses_label: bool = True
    test: Data = None
    probabilities: bool = False
    progress: Progress = no_progress

    @classmethod
    def of(cls, command: Command, data: Data, k: Components, options: Mapping[str, Data]) -> Job:
        """`options` are the fields of `ReadOptions`, `Preparation` and `Validation`."""

        def part(kind: Any) -> Any:
            return kind(**{f.name: options[f.name] for f in fields(kind) if f.name in options})

        classifier = options.get("classifier")
        uses_label = not (isinstance(classifier, str) and classifier == "none")
        options = {**options, "classifier": classifier if uses_label else None}
        if command == "sweep" and not uses_label:
            raise InputError(f"A sweep needs a learner. Leave out {option('classifier', 'none')}.")
        return cls(
            command, data, part(ReadOptions), part(Preparation), k, part(Validation), uses_label
        )

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", Settings(self.k).n_components)
        if self.k == 0:
            raise InputError(f"{option('k', 0)} would keep nothing. Keep at least 1 component.")

    @property
    def count(self) -> int | None:
        return self.k if isinstance(self.k, int) else None

    @property
    def needs_label(self) -> bool:
        asked = self.validation
        choices = (asked.classifier, asked.ks, asked.task, asked.metric, asked.neighbors, asked.C)
        return (
            self.command in ("sweep", "predict")
            or self.test is not None
            or (self.uses_label and any(choice is not None for choice in choices))
        )


def run_fit(job: Job) -> Findings:
    """The PCA alone, prepared only as asked."""
    dataset = _load(job)
    plan = decide(dataset.head, replace(job.preparation, plain=True), job.reading, False)
    training = _train(job, dataset, plan)
    table = without_empty_rows(training.sample)
    fitted = _fitted(dataset, training, table, training.model.n_components)
    notes = _notes(job, dataset, plan, training)
    return Findings(table, fitted, training.model, notes=notes, n_rows=training.gaps.rows)


def run_study(job: Job) -> Study:
    """Read, prepare, fit, choose k, and predict."""
    dataset = _load(job)
    sample, positions = dataset.sample
    if job.needs_label and sample.labels is None:
        raise InputError(f"{sample.origin} has no label column. Name one with {option('label')}.")
    # A label in numbers was named by the user or as a target; one in words may be just a colour.
    has_target = job.uses_label and sample.labels is not None and sample.labels.dtype != object
    plan = decide(sample, job.preparation, job.reading, job.needs_label or has_target)
    test = (
        None if job.test is None else read_test(job.test, job.reading, _schema(dataset, plan.steps))
    )

    training = _train(job, dataset, plan)
    full, gaps = training.model, Gaps.of(training.sample)
    prepared, positions = (
        gaps.without_empty_rows(training.sample),
        np.delete(positions, gaps.empty_rows),
    )
    table = replace(prepared, values=filled(full, prepared.values))
    notes = [*_notes(job, dataset, plan, training)]

    choice = None if job.k is None else components.as_asked(job.k, full, table)
    raw = gaps.without_empty_rows(sample) if any(s.learns for s in plan.steps) else None
    sweep = _sweep(job, training, prepared, raw, choice and choice[0], notes)
    if choice is None and sweep is not None and sweep.beats_baseline:
        choice = sweep.chosen_k, explain(sweep)
    rules: dict[str, int] = {}
    if choice is None or job.command == "analyze":
        job.progress("Applying the rules", None)
        rules, more = components.counts_by_rule(full, table)
        notes += more
    k, reason = choice or components.by_rules(rules)

    mask = np.isnan(prepared.values) if has_gaps(prepared.values) else None
    rows = Rows(dataset, table, mask, positions)
    if not rows.is_whole:
        text = f"The sweep and the report rest on a sample of {table.n_rows:,} rows."
        notes.append(Note("sample", text))
    study = Study(
        rows.named(),
        _fitted(dataset, training, prepared, k),
        full,
        reason,
        rules,
        sweep,
        tuple(notes),
        mask,
        n_rows=training.gaps.rows,
        rows=rows,
        inputs=tuple(
            filter(is_paths, (job.data, job.test, job.reading.labels, job.reading.samples))
        ),
    )
    if test is not None or (sweep is not None and job.command == "analyze"):
        study = with_predictor(study, job.validation, test is not None, job.progress)
    return study if test is None else with_test(study, test, job.probabilities, job.progress)


def _load(job: Job) -> Dataset:
    job.progress("Reading", None)
    if isinstance(job.data, Table):
        defaults = ReadOptions()
        for name in (each.name for each in fields(ReadOptions) if each.name != "encode"):
            if getattr(job.reading, name) is not getattr(defaults, name):
                raise InputError(f"A Table is read already. Give {option(name)} to `read`.")
        return Held(job.data, job.progress)
    stream = open_stream(job.data, job.reading, test=job.test)
    in_memory, on_dask = not is_paths(job.data), job.validation.on_dask
    return load_dataset(stream, in_memory, job.command != "fit", on_dask, job.progress)


def _to_compute(job: Job, n_rows: int | None, width: int) -> Components:
    """Enough components for the curves, the rules and any k that may be chosen."""
    if job.command == "fit":
        return job.k
    check_count(job.count or 0, n_rows, width)
    return components.spectrum_size(n_rows or width, width, job.k, job.validation.ks or ())


def _train(job: Job, dataset: Dataset, plan: Plan) -> Training:
    plan = replace(plan, settings=replace(plan.settings, kept=job.count))
    return dataset.fit(plan, partial(_to_compute, job))


def _schema(dataset: Dataset, steps: tuple[Step, ...]) -> Schema:
    encoded = next((step.columns for step in steps if isinstance(step, Encode)), ())
    return replace(dataset.head.schema, categorical=encoded)


def _fitted(dataset: Dataset, training: Training, prepared: Table, k: int) -> Fitted:
    model = training.model.truncated(k)
    limits = learn_limits(model, prepared.values, replace(training.settings, n_components=k))
    return Fitted(_schema(dataset, training.steps), training.steps, model, limits)


def _notes(job: Job, dataset: Dataset, plan: Plan, training: Training) -> tuple[Note, ...]:
    head, model = dataset.head, training.model
    notes = [*plan.reworded(head.notes), *plan.notes]
    if job.preparation.scale is None and (job.command == "fit" or job.preparation.plain):
        notes += notes_on_units(model, training.sample)
    if training.settings.robust:
        left_out = Gaps.of(training.sample).rows - model.n_samples
        text = f"The fit is robust: {counted(left_out, 'outlying row')} took no part in it."
        notes.append(Note("robust", text, count=left_out))
    return (*notes, *training.gaps.notes("by regularised iterative PCA"), *training.notes)


def _sweep(
    job: Job,
    training: Training,
    prepared: Table,
    raw: Table | None,
    k: int | None,
    notes: list[Note],
) -> Sweep | None:
    """`raw` is the rows before the steps, where each fold must learn those for itself."""
    validation = job.validation
    if prepared.labels is None or not job.uses_label:
        return None
    if job.command == "predict" and k is not None:  # only the learner is left to choose
        settings = (validation.neighbors, validation.C)
        if validation.classifier is not None and all(
            np.asarray(each).size == 1 for each in settings
        ):
            return None
        validation = replace(validation, ks=validation.ks or [k])
    try:
        sweep, more = validate(
            prepared if raw is None else raw,
            replace(training.settings, missing="impute", kept=None),
            validation,
            n_rows=training.gaps.rows,
            k=k,
            learn=None if raw is None else partial(_learn, training.steps),
            progress=job.progress,
        )
    except UnusableLabelError as error:
        if job.command == "sweep":
            raise
        notes.append(Note("no sweep", f"No sweep was run. {error.message}"))
        return None
    notes += more
    return sweep


def _learn(steps: tuple[Step, ...], rows: Table) -> Callable[[Table], Table]:
    last = max(i for i, step in enumerate(steps) if step.learns) + 1
    return partial(apply_steps, (*learn_steps(steps[:last], OnePart(rows))[0], *steps[last:]))
