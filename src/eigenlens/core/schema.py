"""A table's columns and their roles, and the one way that other columns are matched to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from eigenlens.core.names import Finder, component_names, made_up_names

# What the features are, where the source itself says so.
Variables = Literal["unknown", "vector", "expression", "spectrum"]


@dataclass(frozen=True)
class MissingCode:
    """A number that stands for a gap, as -999 often does."""

    value: float
    except_in: tuple[str, ...] = ()  # the columns in which it is an ordinary value


@dataclass(frozen=True)
class Schema:
    """`Schema(names)` is enough for a table that holds nothing but features.

    It is saved in the model file as JSON, so its fields are plain values with defaults.
    """

    features: tuple[str, ...]
    named: bool = True  # False where the names were made up, so columns match by position
    label: str | None = None
    text_label: bool = False  # whether labels are text, even those that look like numbers
    row_name: str | None = None  # the header of the row names, which may be ""
    annotations: tuple[str, ...] = ()  # carried along, outside the PCA
    categorical: tuple[str, ...] = ()  # the annotations that can be encoded; in a model, that were
    groups: str | None = None  # the row names or annotation whose rows stay in one fold
    dropped: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # all of the file's, in its order; by default the features
    transposed: bool = False  # whether the file held its variables in rows
    image_shape: tuple[int, ...] | None = None  # (height, width[, 3])
    image_bits: int | None = None  # 8 or 16, so that new images get the same range
    variables: Variables = "unknown"
    vector_columns: tuple[tuple[str, int, int], ...] = ()  # name, first feature, stop
    missing_codes: tuple[MissingCode, ...] = ()
    decimal: str | None = None  # the decimal mark, where the file showed one
    units: tuple[tuple[str, str], ...] = ()  # column and unit, for cells such as "5 kg"

    def __post_init__(self) -> None:
        if not self.columns:
            object.__setattr__(self, "columns", self.features)

    @classmethod
    def unnamed(cls, n_features: int) -> Schema:
        return cls(made_up_names(n_features), named=False)

    @property
    def label_position(self) -> int | None:
        """The label's place among the file's columns, from 1."""
        return self.columns.index(self.label) + 1 if self.label in self.columns else None

    def of_scores(self, n_components: int) -> Schema:
        """The schema of this table's scores."""
        return Schema(
            component_names(n_components),
            label=self.label,
            text_label=self.text_label,
            row_name=self.row_name,
            annotations=self.annotations,
        )

    def with_features(self, features: Sequence[str]) -> Schema:
        """After a step that changes the columns, which then make neither image nor vector."""
        return replace(self, features=tuple(features), image_shape=None, vector_columns=())


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Where each wanted column is among `names`; those that are not there are left out.

    Exact names are taken first, then names that differ only in letter case and spacing.
    """
    finder, exact = Finder(names), {name: i for i, name in enumerate(names)}
    found = {name: exact[name] for name in wanted if name in exact}
    used = set(found.values())
    for name in wanted:
        if name not in found and (i := finder.named(name)) is not None and i not in used:
            found[name] = i
            used.add(i)
    return found
