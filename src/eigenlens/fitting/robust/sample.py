"""The rows that the search looks at, in units that no outlier has set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenlens.core.arrays import Matrix, to_host
from eigenlens.core.moments import unit_for
from eigenlens.kernels.threads import spans
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Resident

_CELLS = 800_000  # in a sample, and in a block of its columns
_FEWEST_ROWS, _MOST_ROWS = 500, 4000
_ROWS_FOR_COLUMNS = 256  # enough for a rough centre and scale
_WILD = 6  # median deviations: a value beyond adds nothing to its column's scale
_RAREST_LEVEL = 0.01
_MOSTLY = 0.9
_LEVEL_STEP = 0.05  # of a measured column's spread
_LARGEST = 1e60  # so that squares can be summed


def draw(source: Resident) -> tuple[np.ndarray, Matrix]:
    """Some rows that have weight, in a seeded random order: their positions and their values."""
    rows = np.arange(source.n_rows) if source.weights is None else np.flatnonzero(source.weights)
    size = min(max(_CELLS // source.n_features, _FEWEST_ROWS), _MOST_ROWS)
    rows = np.random.default_rng(0).permutation(rows)[:size]
    values = source.take(rows)
    return rows, values.tocsc() if is_sparse(values) else to_host(values)


@dataclass(frozen=True, eq=False)
class Sample:
    """`points` are the rows less `centre` over `scale`: as they are, or turned into fewer axes."""

    rows: np.ndarray  # each point's position in `values`
    points: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    n_measured: int  # columns of more than two levels; 0 where nearly all have just two
    values: Matrix
    basis: np.ndarray | None  # the points' axes as sums of the scaled `values`

    @classmethod
    def of(cls, values: Matrix, deviations: np.ndarray, scaled: bool) -> Sample:
        """`values` are as `draw` gives them; `deviations` are those of each whole column."""
        n, p = values.shape
        centre, scale, n_measured = _units(values, deviations, scaled)

        is_wide = p > 2 * n
        points = np.zeros((n, n if is_wide else p))
        keys, mixture = np.zeros(n), np.random.default_rng(0).standard_normal(p)
        for columns, block in _scaled_blocks(values, centre, scale):
            keys += np.einsum("ij,j->i", block, mixture[columns])
            if is_wide:
                points += block @ block.T
            else:
                points[:, columns] = block
        points, basis = _coordinates(points) if is_wide else (points, None)
        # Copies count once, or a row that is repeated often would make outliers of all others.
        # The keys also put the rows in an order that their own does not affect.
        order = np.unique(keys, return_index=True)[1]
        return cls(order, points[order], centre, scale, n_measured, values, basis)

    @property
    def is_categorical(self) -> bool:
        """Whether the rows are a few patterns of levels, none of which is nearer than another."""
        return not self.n_measured and 2 * len(self.rows) <= self.values.shape[0]

    def in_columns(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors among the points (one per row) as vectors among the scaled columns."""
        if self.basis is None:
            return vectors
        sums, result = vectors @ self.basis.T, np.zeros((len(vectors), len(self.centre)))
        for columns, block in _scaled_blocks(self.values, self.centre, self.scale):
            result[:, columns] = sums @ block
        return result


def _blocks(values: Matrix) -> Iterator[tuple[slice | np.ndarray, np.ndarray]]:
    """Dense copies of a few columns at a time. A sparse matrix's empty ones are passed over."""
    width = _CELLS // values.shape[0] + 1
    if is_sparse(values):
        used = np.flatnonzero(np.diff(values.indptr))
        for part in spans(len(used), width):
            yield used[part], values[:, used[part]].toarray().astype(np.float64, copy=False)
    else:
        for part in spans(values.shape[1], width):
            yield part, values[:, part].astype(np.float64)


def _scaled_blocks(
    values: Matrix, centre: np.ndarray, scale: np.ndarray
) -> Iterator[tuple[slice | np.ndarray, np.ndarray]]:
    for columns, block in _blocks(values):
        block -= centre[columns]
        block /= scale[columns]
        yield columns, block.clip(-_LARGEST, _LARGEST, out=block)


def _units(
    values: Matrix, deviations: np.ndarray, scaled: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each column's centre and divisor, and `n_measured`."""
    summary = np.zeros((4, len(deviations)))
    few = values if values.shape[0] <= 2 * _ROWS_FOR_COLUMNS else values[:_ROWS_FOR_COLUMNS]
    for columns, block in _blocks(few):
        summary[:, columns] = _summary(np.sort(np.ascontiguousarray(block.T)))
    centre, spread, step, gap = summary
    # Where most values tie, the others are all the spread that there is. One step is never far.
    spread = np.maximum(np.where(spread > 0, spread, deviations), step)
    varies = spread > np.abs(centre) * np.finfo(np.float64).eps
    if not varies.any():
        return centre, np.ones(len(centre)), 0
    unit = unit_for(np.median(spread[varies], keepdims=True))
    scale = np.where(varies & scaled, spread, np.where(varies, unit, np.fmax(unit, spread)))
    measured = varies & (gap == 0)
    if measured.sum() <= (1 - _MOSTLY) * varies.sum():
        return centre, scale, 0
    # Beside measurements, a level of a category is no outlier, however few rows have it.
    usual = np.median((spread / scale)[measured])
    return centre, np.maximum(scale, gap / (_LEVEL_STEP * usual)), int(measured.sum())


def _summary(ordered: np.ndarray) -> list[np.ndarray]:
    """Four figures for each sorted row; all but the first are 0 where they do not apply.

    They are its median, its deviation without wild values (unless most values tie), the smallest
    step from the median that is not very rare, and if it holds only two values, their difference.
    """
    size = ordered.shape[1]
    median = ordered[:, size // 2].copy()
    sizes = np.sort(np.abs(ordered - median[:, None]))
    place = np.count_nonzero(sizes == 0, axis=1) + max(1, int(_RAREST_LEVEL * size))
    step = np.where(place < size, sizes[np.arange(len(sizes)), np.minimum(place, size - 1)], 0.0)
    gap = np.where(is_two_valued(ordered.T), step, 0.0)

    typical = sizes[:, size // 2].copy()
    sizes /= np.where(typical > 0, typical, np.inf)[:, None]
    wild = sizes > _WILD
    sizes[wild] = 0.0
    return [median, typical * np.sqrt(np.vecdot(sizes, sizes) / (~wild).sum(axis=1)), step, gap]


def is_two_valued(values: np.ndarray) -> np.ndarray:
    """Which columns hold at most two values."""
    return ((values == values.min(axis=0)) | (values == values.max(axis=0))).all(axis=0)


def _coordinates(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points with these inner products, and their axes as sums of the rows behind them."""
    # At unit lengths, a huge row cannot drown the others in its rounding.
    lengths = np.sqrt(gram.diagonal())[:, None]
    inverse = np.divide(1.0, lengths, out=np.zeros(lengths.shape), where=lengths > 0)
    squares, vectors = np.linalg.eigh(gram * inverse * inverse.T)
    real = squares > 1e-14 * squares[-1]
    roots, vectors = np.sqrt(squares[real]), vectors[:, real]
    return vectors * roots * lengths, vectors / roots * inverse
