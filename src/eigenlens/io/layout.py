"""How a model's training table was laid out, so that later files can be read the same way."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eigenlens.core.model import Model, component_names
from eigenlens.core.table import Table
from eigenlens.io.names import made_up_names


@dataclass(frozen=True)
class Layout:
    """`Layout(features=names)` is enough for a table that held nothing else."""

    features: Sequence[str]  # in the model's order
    named: bool = True  # False where the names were made up, so columns match by position
    label: str | None = None
    text_label: bool = False  # whether labels are text, even those that look like numbers
    row_name: str | None = None
    annotations: Sequence[str] = ()
    dropped: Sequence[str] = ()
    columns: Sequence[str] = ()  # all of the file's, in its order; by default the features
    transposed: bool = False
    image_shape: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        for name in ("features", "annotations", "dropped", "columns"):
            object.__setattr__(self, name, tuple(map(str, getattr(self, name))))
        object.__setattr__(self, "columns", self.columns or self.features)
        if self.image_shape is not None:
            object.__setattr__(self, "image_shape", tuple(map(int, self.image_shape)))

    @classmethod
    def of(cls, table: Table) -> Layout:
        return cls(
            features=table.features,
            named=table.named,
            label=table.label,
            text_label=table.labels is not None and table.labels.dtype.kind == "O",
            row_name=table.row_name,
            annotations=tuple(table.annotations),
            dropped=table.dropped,
            columns=table.columns,
            transposed=table.transposed,
            image_shape=table.image_shape,
        )

    @classmethod
    def unnamed(cls, n_features: int) -> Layout:
        return cls(features=made_up_names(n_features), named=False)

    @classmethod
    def of_model(cls, model: Model) -> Layout:
        """All that is known of the table behind a model that was fitted in Python."""
        if model.feature_names is None:
            return cls.unnamed(model.n_features)
        return cls(features=model.feature_names)

    @property
    def label_position(self) -> int | None:
        """The label's place among the file's columns, from 1."""
        return self.columns.index(self.label) + 1 if self.label in self.columns else None

    def for_scores(self, n_components: int) -> Layout:
        """The layout of this table's scores, for reading them back."""
        return replace(
            self,
            features=component_names(n_components),
            named=True,
            dropped=(),
            columns=(),
            transposed=False,
            image_shape=None,
        )
