"""A table whose columns have been given roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers for the PCA, with the columns that travel beside them."""

    values: Any  # (n, p) NumPy array or SciPy CSR array; NaN marks a gap
    features: tuple[str, ...]  # the p names; x1, x2, ... where the file has none
    named: bool = True  # False where the names were made up, so columns match by position
    labels: np.ndarray | None = None  # (n,) numbers (NaN: unknown) or objects (str, or None)
    label: str | None = None  # the label column's name
    row_names: np.ndarray | None = None  # (n,) objects (str), as written in the file
    row_name: str | None = None  # that column's header, which may be ""
    annotations: Mapping[str, np.ndarray] = field(default_factory=dict)  # typed as labels are
    dropped: tuple[str, ...] = ()  # columns left out on request
    image_shape: tuple[int, ...] | None = None  # (height, width[, 3]) where the format gives one
    origin: str = "the data"  # what messages call it: the file's name
    notes: tuple[str, ...] = ()  # plain sentences on what the reader did
    columns: tuple[str, ...] = ()  # every column of the file, whatever its role, in its order
    transposed: bool = False  # whether the file held its variables in rows

    @property
    def n_rows(self) -> int:
        return int(self.values.shape[0])
