"""Writing tables, in the format that the file's suffix names."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.labels import is_whole
from eigenlens.core.names import distinct
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.atomic import atomic_path

if TYPE_CHECKING:
    import polars as pl

Part = TypeVar("Part")

STDOUT = "-"
_SUFFIXES = (".csv", ".tsv", ".parquet", ".npy")


def check_output_format(path: str | os.PathLike[str]) -> str:
    """The suffix that decides the format; a refusal if it names none."""
    suffix = ".csv" if os.fspath(path) == STDOUT else Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"Cannot tell which format to write {os.fspath(path)} in. End its name in "
            f"{', '.join(_SUFFIXES[:-1])} or {_SUFFIXES[-1]}, or give - for CSV on standard output."
        )
    return suffix


def write_frame(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a Polars frame. An .npy file takes only its columns of numbers."""
    if check_output_format(path) == ".npy":
        numbers = [name for name, dtype in frame.schema.items() if dtype.is_numeric()]
        _write_arrays([frame[numbers].to_numpy()], path)
    else:
        _write_frames([frame], path)


def write_tables(
    tables: Iterable[Table], path: str | os.PathLike[str], order: Sequence[str] = ()
) -> None:
    """Write blocks that have the same columns, holding one at a time.

    Row names, the label and annotations go in front of the values, unless `order` places them:
    `order=schema.columns` gives the training file's order. An .npy file takes only the values.
    """
    suffix = check_output_format(path)
    packs = suffix == ".parquet"
    parts = ((table, rows) for table in tables for rows in _row_ranges(table))
    if suffix == ".npy":
        _write_arrays((_dense(table.values[rows]) for table, rows in parts), path)
    else:
        _write_frames((_frame(table, rows, order, packs) for table, rows in parts), path)


def _write_arrays(arrays: Iterable[np.ndarray], path: str | os.PathLike[str]) -> None:
    from eigenlens.io.writers.npy import write_npy

    with atomic_path(path) as temporary:
        write_npy(_not_empty(arrays, path), temporary)


def _write_frames(frames: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    from eigenlens.io.writers.delimited import write_delimited
    from eigenlens.io.writers.parquet import write_parquet

    suffix, frames = check_output_format(path), _not_empty(frames, path)
    if os.fspath(path) == STDOUT:
        sys.stdout.flush()
        write_delimited(frames, sys.stdout.buffer, ",")
        return
    with atomic_path(path) as temporary:
        if suffix == ".parquet":
            write_parquet(frames, temporary)
        else:
            with temporary.open("wb") as file:
                write_delimited(frames, file, "\t" if suffix == ".tsv" else ",")


def _not_empty(parts: Iterable[Part], path: str | os.PathLike[str]) -> Iterator[Part]:
    is_empty = True
    for part in parts:
        is_empty = False
        yield part
    if is_empty:
        raise InputError(f"There are no rows to write to {os.fspath(path)}.")


def _row_ranges(table: Table) -> Iterator[slice]:
    step = limits.rows_per_block(len(table.features))
    return (slice(start, start + step) for start in range(0, table.n_rows or 1, step))


def _dense(values: Matrix) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.toarray()


def _frame(table: Table, rows: slice, order: Sequence[str], packs: bool) -> pl.DataFrame:
    import polars as pl

    carried = [
        (name, column[rows])
        for name, column in [
            (table.schema.row_name or "", table.row_names),
            (table.label or "label", table.labels),
            *table.annotations.items(),
        ]
        if column is not None
    ]
    # The features keep their names; a carried column of the same name makes way.
    names = distinct([*table.features, *(name for name, _ in carried)])
    features, others = names[: len(table.features)], names[len(table.features) :]
    cells = _dense(table.values[rows])
    values = pl.from_numpy(cells, schema=list(features), orient="row").get_columns()
    front = [_series(column).alias(name) for name, (_, column) in zip(others, carried, strict=True)]
    columns = [*front, *values]
    places = {name: i for i, name in enumerate(order)}
    for name, start, stop in reversed(table.schema.vector_columns * packs):
        columns[len(front) + start : len(front) + stop] = [pl.Series(name, cells[:, start:stop])]
        places.setdefault(name, places.get(features[start], -1))
    if order:
        columns.sort(key=lambda column: places.get(column.name, -1))
    return pl.DataFrame({column.name: column for column in columns})


def _series(column: np.ndarray) -> pl.Series:
    import polars as pl

    if column.dtype.kind in "OU":
        return pl.Series(
            [None if cell is None or cell != cell else str(cell) for cell in column.tolist()],
            dtype=pl.String,
        )
    series = pl.Series(column, nan_to_null=True)
    is_integers = column.dtype.kind == "f" and is_whole(column[~np.isnan(column)])
    return series.cast(pl.Int64) if is_integers else series
