"""Which of a table's rows the whole job sweeps, as what kind of task, and in which folds."""

from __future__ import annotations

import numpy as np

from eigenlens.core.labels import is_whole, stratified_sample
from eigenlens.core.names import counted, listed
from eigenlens.core.table import Table
from eigenlens.errors import UnusableLabelError
from eigenlens.fitting.folds import Split
from eigenlens.messages import Note, option
from eigenlens.selection.options import Validation
from eigenlens.selection.splits import (
    as_splits,
    group_codes,
    grouped_folds,
    make_splits,
    stratified_folds,
)
from eigenlens.selection.task import Task, strays

_PLAINLY_CLASSES = 10  # whole numbers, up to which taking them as classes needs no note


class Design:
    """Each decision adds to `notes`."""

    def __init__(
        self, table: Table, rows: np.ndarray, validation: Validation, notes: list[Note]
    ) -> None:
        assert table.labels is not None
        self.table, self.labels, self.validation, self.notes = (
            table,
            table.labels,
            validation,
            notes,
        )
        self.rows, self.groups = rows, self._groups(rows)
        self.regresses = self._decide_task()
        self._keep(rows)

    def sample(self, most_rows: float) -> None:
        if len(self.rows) > most_rows:
            strata = None if self.regresses else self.labels[self.rows].astype(str)
            self._keep(self.rows[stratified_sample(strata, len(self.rows), int(most_rows))])

    def splits(self) -> list[Split]:
        if (asked := self.validation.fold_count) is None:
            return make_splits(self.validation.cv, self.task, self.groups)
        count = self._fold_count(asked)
        if self.groups is not None:
            return as_splits(grouped_folds(count, self.task, self.groups))
        folds = stratified_folds(count, self.task)
        if self.regresses:
            # Files are often sorted by their measurement, and unshuffled folds would extrapolate.
            folds[np.random.default_rng(0).permutation(len(folds))] = folds.copy()
        return as_splits(folds)

    def _keep(self, rows: np.ndarray) -> None:
        self.rows, self.groups = rows, self._groups(rows)
        self.task = Task.of(self.labels[rows], self.regresses)

    def _groups(self, rows: np.ndarray) -> np.ndarray | None:
        if (groups := self.table.groups) is None:
            return None
        codes = group_codes(groups[rows])
        return codes if codes.max() + 1 < len(codes) else None

    def _decide_task(self) -> bool:
        validation, labels = self.validation, self.labels
        if is_numeric := labels.dtype.kind in "fi":
            # One row stands for each subject, whose repeats would make any label look like a class.
            rows = self.rows if self.groups is None else self.rows[self._first_of_each_subject()]
            labels = np.full(len(labels), np.nan)
            labels[rows] = self.labels[rows]
        regresses = validation.regresses(labels, self.table.values if self.table.features else None)
        if validation.task or not is_numeric or not isinstance(validation.classifier, str | None):
            return regresses
        levels = np.unique(self.labels[self.rows])
        if regresses:
            text = "The label is a measurement, so the sweep is a regression on shuffled folds."
            options = [option("task", "classify")] if is_whole(levels) else []
            self.notes.append(Note("task", text, *options, task="regress"))
        elif len(levels) > _PLAINLY_CLASSES:
            text = f"The label's {len(levels):,} whole numbers were taken as classes."
            self.notes.append(Note("task", text, option("task", "regress"), task="classify"))
        return regresses

    def _first_of_each_subject(self) -> np.ndarray:
        """One position among `rows` for each pair of a group and a label."""
        assert self.groups is not None
        codes = np.unique(self.labels[self.rows], return_inverse=True)[1]
        return np.unique(self.groups * (codes.max() + 1) + codes, return_index=True)[1]

    def _fold_count(self, asked: int) -> int:
        """As many folds as every class can fill, once the classes that cannot be learnt are out."""
        unit = "row" if self.groups is None else "group"
        if self.task.classes is None:
            size = len(self.rows) if self.groups is None else int(self.groups.max()) + 1
            count = min(asked, size, len(self.rows) // 2)
            cause = f"there {'is' if size == 1 else 'are'} only {counted(size, unit)}"
        else:
            subjects = self._subjects()
            passed = strays(np.bincount(self.task.targets), subjects, asked)
            kept = ~passed[self.task.targets]
            if passed.any() and (~passed).sum() >= 2 and kept.mean() >= 0.5:
                names = self.task.classes[passed].tolist()
                text = (
                    f"The sweep passed over {counted(int((~kept).sum()), 'row')} whose class has "
                    f"too few {unit}s to be tested: {listed(names)}."
                )
                self.notes.append(Note("small classes", text, classes=names))
                self._keep(self.rows[kept])
                subjects = subjects[~passed]
            assert self.task.classes is not None
            name, count = self.task.classes.tolist()[subjects.argmin()], min(asked, subjects.min())
            cause = f"class {name!r} has only {counted(int(subjects.min()), unit)}"
        if count < 2:
            remedy = f", or {option('groups', 'none')}" * (self.groups is not None)
            raise UnusableLabelError(
                f"Too little to cross-validate, since {cause}. "
                f"Give more {unit}s or another label{remedy}."
            )
        if count < asked:
            text = f"The sweep used {count} folds in place of {asked}, since {cause}."
            self.notes.append(Note("folds", text, folds=int(count)))
        return int(count)

    def _subjects(self) -> np.ndarray:
        """How many rows each class has, counting those of one group as one."""
        targets = self.task.targets
        return np.bincount(
            targets if self.groups is None else targets[self._first_of_each_subject()]
        )
