"""What pandas notes in the Parquet and Arrow files that it writes, to read them as the frame."""

from __future__ import annotations

import ast
import json

import numpy as np
import polars as pl

from eigenlens.core.names import distinct, made_up_names
from eigenlens.io.formats.nested import as_text, without_extension

_BRACKETS = {"right": "(]", "left": "[)", "both": "[]", "neither": "()"}
_DAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


class SavedFrame:
    """Gives a file's rows the frame's types and names, with the index in the last columns.

    `stored` has the file's columns, which may be fewer than the metadata speaks of.
    """

    def __init__(self, metadata: str | bytes, stored: pl.Schema, n_rows: int) -> None:
        noted = json.loads(metadata)
        columns = {c.get("field_name") or c["name"]: c for c in noted.get("columns", ())}
        self._types = {
            field: column["numpy_type"]
            for field, column in columns.items()
            if column["pandas_type"] == "categorical"
            or column["numpy_type"].startswith(("period[", "interval["))
            if field in stored
        }
        self._levels: dict[str, str | None] = {}  # the name of the level in each stored column
        self._range: tuple[str, range] | None = None  # a named RangeIndex, which is not stored
        for level in noted.get("index_columns", ()):
            if isinstance(level, dict):
                numbers = range(level["start"], level["stop"], level["step"])
                if level["name"] is not None and len(numbers) == n_rows:
                    self._range = str(level["name"]), numbers
            elif level in stored:
                name = columns[level]["name"]
                self._levels[level] = None if name in (None, "__null_dask_index__") else str(name)

        names = [field for field in stored if field not in self._levels]
        header = [level["numpy_type"] for level in noted.get("column_indexes", ())]
        self.named = header != ["int64"] or names != list(map(str, range(len(names))))
        if len(header) > 1:
            names = [_joined(name) if name.startswith("(") else name for name in names]
        self._names = names if self.named else made_up_names(len(names))
        self.attached = len(self(stored.to_frame(), 0).columns) - len(names)

    def __call__(self, frame: pl.DataFrame, start: int) -> pl.DataFrame:
        frame = frame.with_columns(_retyped(frame[f], kind) for f, kind in self._types.items())
        index = self._index(frame, start)
        columns = [column for column in frame if column.name not in self._levels]
        names = distinct([*self._names, *index])
        if not index and names == tuple(frame.columns):
            return frame
        return pl.DataFrame(dict(zip(names, [*columns, *index.values()], strict=True)))

    def _index(self, frame: pl.DataFrame, start: int) -> dict[str, pl.Series]:
        """The same columns as `pandas_frame` makes of an index."""
        if self._range:
            name, numbers = self._range
            return {name: pl.Series(numbers[start : start + frame.height], dtype=pl.Int64)}
        levels = [(name, frame[field]) for field, name in self._levels.items()]
        is_single = len(levels) == 1
        if not levels or (is_single and levels[0][0] is None and levels[0][1].dtype.is_integer()):
            return {}
        words = pl.concat_str(
            [as_text(level).fill_null("nan") for _, level in levels], separator=" "
        )
        row_names = pl.select(words).to_series().cast(pl.Categorical)
        if is_single:
            return {levels[0][0] or "": row_names}
        return {"": row_names} | {name: level for name, level in levels if name is not None}


def _joined(levels: str) -> str:
    """A name with several levels is stored as a tuple's repr."""
    return " ".join(map(str, ast.literal_eval(levels)))


def _retyped(column: pl.Series, dtype: str) -> pl.Series:
    """Categories, periods and intervals are stored as the numbers that they are not."""
    stored, words = without_extension(column), None
    if dtype.startswith("period["):
        words = _periods(stored.fill_null(0).to_numpy(), dtype.removeprefix("period[")[:-1])
    elif isinstance(column.dtype, pl.Extension) and column.dtype.ext_name() == "pandas.interval":
        ends = _BRACKETS[json.loads(column.dtype.ext_metadata() or "")["closed"]]
        words = [f"{ends[0]}{low}, {high}{ends[1]}" for low, high in stored.struct.unnest().rows()]
    if words is not None:
        stored = pl.Series(column.name, words, pl.String).scatter(stored.is_null().arg_true(), None)
    return as_text(stored).cast(pl.Categorical)


def _periods(ordinals: np.ndarray, frequency: str) -> list[str]:
    """pandas counts periods from 1970, as NumPy does."""
    unit, _, anchor = frequency.partition("-")
    if unit in ("Y", "A", "M", "D"):
        return ordinals.astype(f"datetime64[{unit.replace('A', 'Y')}]").astype(str).tolist()
    if unit == "Q":
        return [f"{1970 + n // 4}Q{n % 4 + 1}" for n in ordinals.tolist()]
    if unit == "W":  # week 1 ends on the first such day from Sunday 4 January
        days = 7 * (ordinals - 1) + _DAYS.index(anchor)
        ends = np.datetime64("1970-01-04") + days.astype("timedelta64[D]")
        return [f"{end - np.timedelta64(6, 'D')}/{end}" for end in ends]
    return [f"{frequency} {n}" for n in ordinals.tolist()]
