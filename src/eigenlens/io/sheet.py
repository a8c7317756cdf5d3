"""What every format presents: columns that have no roles yet, and blocks of their rows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.names import distinct, quoted
from eigenlens.core.schema import Variables
from eigenlens.errors import InputError
from eigenlens.messages import Note, option

Kind = Literal["number", "text", "empty"]
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Selection:
    """The columns to read, by index."""

    features: Sequence[int] = ()
    carried: Sequence[int] = ()  # read beside the features: as numbers where they all are
    text: frozenset[int] = frozenset()  # the carried ones that stay text whatever they hold
    verbatim: int | None = None  # the row names, among which "NA" is a name


@dataclass(frozen=True, eq=False)
class Block:
    values: Matrix
    carried: dict[int, np.ndarray]
    fraction: float | None = 1.0  # of the input, once this block has been read
    notes: tuple[Note, ...] = ()


Piece = Callable[[], Block]


class NoRowsError(InputError):
    """A file has a header alone, which is no fault in one part of several."""


class Sheet(ABC):
    """One opened input."""

    origin: str
    names: tuple[str, ...]  # distinct; only a first column of row names may be ""
    kinds: Sequence[Kind]
    n_rows: int = 0  # where it is known before reading
    named: bool = True
    attached: int = 0  # how many of the last columns came from elsewhere, as a label file does
    index: int | None = None  # the column that the source itself calls the row names
    nameless: frozenset[int] = frozenset()  # columns under an empty cell of the header
    filler: frozenset[int] = frozenset()  # columns with neither a name nor a value
    subheaders: Sequence[Sequence[str]] = ()  # rows of text between the header and the numbers
    sampled_whole: bool = True
    transposed: bool = False
    image_shape: tuple[int, ...] | None = None
    notes: tuple[Note, ...] = ()
    variables: Variables = "unknown"  # what the numbers are, where the format says so
    variables_in_rows: bool = False  # where the format says so, as 10x does
    vectors: Sequence[tuple[str, int, int]] = ()  # each vector column's name, first column, stop
    image_bits: int | None = None
    described: frozenset[int] = frozenset()  # attached columns whose role a note already states
    label_file: Path | None = None  # labels that the format keeps beside the data
    decimal: str | None = None  # later files and new data get these two in their `like`
    units: tuple[tuple[str, str], ...] = ()

    @abstractmethod
    def sample(self, column: int) -> np.ndarray:
        """The first values of a column, typed as labels are."""

    @abstractmethod
    def pieces(self, selection: Selection) -> list[Piece]:
        """Picklable readers of consecutive parts."""

    def look_ahead(self, later: Sequence[Callable[[], Sheet]]) -> None:  # noqa: B027
        """On the first of several files: judge the columns by the `later` files too."""

    def follow(self, first: Sheet) -> None:  # noqa: B027
        """On each later file: read it as `first` was read."""

    def blocks(self, selection: Selection) -> Iterator[Block]:
        return (piece() for piece in self.pieces(selection))

    @property
    def own_columns(self) -> list[int]:
        """The columns that count when matching by position."""
        return [i for i in range(len(self.names) - self.attached) if i not in self.filler]


def column_names(header: Iterable[object]) -> tuple[str, ...]:
    """Usable names from a header that may have padding, blanks and repeats."""
    names = (str(name).strip() for name in header)
    return distinct(name or (f"x{i}" if i > 1 else "") for i, name in enumerate(names, 1))


def take_columns(values: Matrix, columns: Sequence[int]) -> Matrix:
    """The columns of a matrix, with no copy where they lie side by side."""
    index = np.asarray(columns, dtype=np.intp)
    if not len(index) or (np.diff(index) != 1).any():
        return values[:, index]
    return values if len(index) == values.shape[1] else values[:, index[0] : index[-1] + 1]


def narrowed(values: np.ndarray) -> np.ndarray:
    """The values as bytes, if that loses nothing."""
    if values.size and values.min() >= 0 and values.max() <= 255:
        small = values.astype(np.uint8)
        return small if (small == values).all() else values
    return values


def check_finite(
    values: Matrix, name_of: Callable[[int], str], place: Callable[[int], str]
) -> None:
    """Refuse an infinite value, naming the row's place and the column."""
    dense = isinstance(values, np.ndarray)
    if values.dtype.kind != "f" or not np.isinf(values if dense else values.data).any():
        return
    rows, columns = (abs(values) == np.inf).nonzero()
    raise InputError(
        f"{place(int(rows[0]))}, column {quoted(name_of(int(columns[0])))}: the value is "
        f"infinite. Correct it, leave the cell empty, or leave it out with {option('drop')}."
    )
