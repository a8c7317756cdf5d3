"""Adding labels and annotations from elsewhere to a table's rows, by name or in order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from eigenlens.core.names import counted, distinct, listed
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.messages import Note, option

Spelling = Callable[[str], str]


def _as_written(name: str) -> str:
    return name


def _without_suffix(name: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", name)


def _file_stem(name: str) -> str:
    return _without_suffix(re.split(r"[/\\]", name)[-1])


def _as_in_r(name: str) -> str:
    """R heads the column of sample "1-a" with "X1.a"."""
    return re.sub(r"^X(?=\d)", "", re.sub(r"\W", ".", name))


# A sheet may say "7" where a folder has "cats/7.png", or "s1" where a header has "s1.bam".
_SPELLINGS = (_as_written, _without_suffix, _file_stem, _as_in_r)


def best_spelling(names: Sequence[str], own: Collection[str]) -> tuple[int, Spelling]:
    """The spelling under which most `names` are among `own`, and how many then are."""
    best: tuple[int, Spelling] = 0, _as_written
    for spelling in _SPELLINGS:
        keys = set(map(spelling, own))
        keeps_apart = len(keys) == len(own)
        if keeps_apart and (count := len(keys & set(map(spelling, names)))) > best[0]:
            best = count, spelling
        if best[0] in (len(own), len(names)):
            break
    return best


class Join:
    """Adds the label and annotations of `described` to each block: by name, if it has row names."""

    def __init__(
        self, described: Table, spelling: Spelling = _as_written, may_lack_rows: bool = False
    ) -> None:
        self.described, self._spelling, self._may_lack_rows = described, spelling, may_lack_rows
        self.is_by_position = described.row_names is None
        keys = [] if described.row_names is None else list(map(spelling, described.row_names))
        if repeated := [key for key, count in Counter(filter(None, keys)).items() if count > 1]:
            raise InputError(
                f"{described.origin} repeats {counted(len(repeated), 'name')}: {listed(repeated)}. "
                "Give each name one row."
            )
        self._places = {key: i for i, key in enumerate(keys) if key}
        self._met: Counter[str] = Counter()  # the data's names, in this pass over it

    def check_count(self, n_rows: int, origin: str) -> None:
        if self.is_by_position and n_rows != self.described.n_rows:
            raise InputError(
                f"{self.described.origin} has {counted(self.described.n_rows, 'label')}, but "
                f"{origin} has {counted(n_rows, 'row')}. Give one label for each row in "
                f"{option('labels')}."
            )

    def rows_for(self, names: Sequence[str], origin: str) -> np.ndarray:
        """The described row of each name, or -1."""
        keys = list(map(self._spelling, names))
        self._met.update(keys)
        rows = np.array([self._places.get(key, -1) for key in keys], dtype=np.intp)
        if (rows < 0).any() and not self._may_lack_rows:
            missing, extra = (
                list(dict.fromkeys(names[i] for i in np.flatnonzero(rows < 0).tolist())),
                self._unmet(),
            )
            raise InputError(
                f"{self.described.origin} lacks {counted(len(missing), 'name')} of {origin}: "
                f"{listed(missing)}. "
                + (f"Its other names are {listed(extra)}. " if extra else "")
                + "Rows are joined by name, so add or correct them."
            )
        return rows

    def _unmet(self) -> list[str]:
        return [key for key in self._places if key not in self._met]

    def leftovers(self) -> list[Note]:
        """Notes on the names that were extra or repeated, once all rows have been met."""
        repeated = [key for key, count in self._met.items() if count > 1]
        return [
            *self._listing("In {} but not in the data", self._unmet()),
            *self._listing("Once in {} but repeated in the data", repeated),
        ]

    def _listing(self, what: str, names: Sequence[str]) -> list[Note]:
        text = f"{what.format(Path(self.described.origin).name)}: {listed(names, 4)}."
        return [Note("samples", text, names=tuple(names))] if names else []

    def apply(self, table: Table, is_last: bool) -> Table:
        described, notes = self.described, [*table.notes, *self.described.notes]
        if table.row_names is None or self.is_by_position:
            rows = np.arange(table.n_rows) + (table.first_row or 0)
            rows[rows >= described.n_rows] = -1  # until `check_count` knows how many there are
        else:
            if table.first_row == 0:
                self._met.clear()
            rows = self.rows_for(table.row_names.tolist(), table.origin)
            notes += self._listing("Not in {}", table.row_names[rows < 0].tolist())
            notes += self.leftovers() if is_last and not self._may_lack_rows else []

        schema, added = table.schema, described.schema
        theirs = [name for name in (added.label, *added.annotations) if name is not None]
        own = [
            *schema.features,
            *schema.annotations,
            *filter(None, [schema.label, schema.row_name]),
        ]
        new = dict(zip(theirs, distinct([*own, *theirs])[len(own) :], strict=True))
        schema = replace(
            schema,
            annotations=(*schema.annotations, *(new[name] for name in added.annotations)),
            categorical=(*schema.categorical, *(new[name] for name in added.categorical)),
            groups=schema.groups
            if added.groups is None
            else new.get(added.groups, schema.row_name),
        )
        labels = table.labels
        if described.labels is not None:
            labels = _taken(described.labels, rows)
            schema = replace(schema, label=new[theirs[0]], text_label=added.text_label)
        annotations = {new[name]: _taken(c, rows) for name, c in described.annotations.items()}
        return replace(
            table,
            schema=schema,
            labels=labels,
            annotations={**table.annotations, **annotations},
            notes=tuple(notes),
        )


def _taken(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The column's values at `rows`, and unknown ones at -1."""
    if (rows >= 0).all():
        return column[rows]
    return np.append(column, np.array([None if column.dtype.kind == "O" else np.nan]))[rows]
