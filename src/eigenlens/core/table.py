"""A table whose columns have been given roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.names import counted
from eigenlens.core.schema import Schema
from eigenlens.messages import Note


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Numbers for the PCA, with the columns that travel beside them."""

    schema: Schema
    values: Matrix  # (n, p); NaN marks a gap
    labels: np.ndarray | None = None  # (n,) numbers (NaN: unknown) or objects (str, or None)
    row_names: np.ndarray | None = None  # (n,) objects (str), as written in the file
    annotations: Mapping[str, np.ndarray] = field(default_factory=dict)  # typed as labels are
    origin: str = "the data"  # what messages call it: the file's name
    notes: tuple[Note, ...] = ()  # what the reader did
    first_row: int | None = 0  # how many rows of the input came before these, where that is known

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])

    @property
    def features(self) -> tuple[str, ...]:
        """The p names; x1, x2, ... where the file has none."""
        return self.schema.features

    @property
    def label(self) -> str | None:
        """The label column's name."""
        return self.schema.label

    @property
    def row_name(self) -> str | None:
        """The header of the row names, which may be empty."""
        return self.schema.row_name

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        return self.schema.image_shape

    @property
    def groups(self) -> np.ndarray | None:
        """A number for each row's subject, whose rows stay in one fold; None if none repeats."""
        name = self.schema.groups
        ids = None if name is None else self.annotations.get(name, self.row_names)
        if ids is None:
            return None
        numbers: dict[object, int] = {}
        # A row whose subject is not known is a subject of its own.
        keys = ((row,) if i in (None, "") or i != i else i for row, i in enumerate(ids.tolist()))
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        return groups if 1 < len(numbers) < len(ids) else None

    def take(self, rows: np.ndarray | slice) -> Table:
        return replace(
            self,
            values=self.values[rows],
            labels=None if self.labels is None else self.labels[rows],
            row_names=None if self.row_names is None else self.row_names[rows],
            annotations={name: column[rows] for name, column in self.annotations.items()},
        )

    def __repr__(self) -> str:
        parts = [counted(self.n_rows, "row"), counted(len(self.features), "feature")]
        if self.label is not None:
            parts.append(f"label {self.label!r}")
        if self.annotations:
            parts.append(counted(len(self.annotations), "annotation"))
        return f"<Table of {self.origin}: {', '.join(parts)}>"
