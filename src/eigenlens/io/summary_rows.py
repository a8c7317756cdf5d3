"""Rows of totals or means that someone added under the data."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from eigenlens.core.names import quoted
from eigenlens.core.table import Table
from eigenlens.messages import Note

_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal|somme|suma):?")
_MEAN = re.compile(r"(?i)(mean|average|avg|mittelwert|moyenne|media):?")


def without_summary_rows(table: Table) -> Table:
    """Leave out last rows that are called a total or a mean, where their numbers bear it out."""
    columns = [table.row_names, table.labels, *table.annotations.values()]
    words: list[str] = []
    end = table.n_rows
    while end > 2:
        cells = (str(column[end - 1]) for column in columns if column is not None)
        word = next((c for c in cells if _TOTAL.fullmatch(c) or _MEAN.fullmatch(c)), None)
        if word is None or word in words:
            break
        words.insert(0, word)
        end -= 1
    if not words or not all(
        _sums_up(word, row, table.values[:end])
        for word, row in zip(words, table.values[end:], strict=True)
    ):
        return table
    notes = (
        Note("summary row", f"The row {quoted(word)} sums up the others and was left out.")
        for word in words
    )
    return replace(table.take(slice(end)), notes=(*table.notes, *notes))


def _sums_up(word: str, row: np.ndarray, above: np.ndarray) -> bool:
    sums = np.nansum(above, axis=0, dtype=np.float64)
    if _TOTAL.fullmatch(word):  # earlier blocks of a long file add to this one's sum
        agrees = np.abs(row) >= 0.99 * np.abs(sums)
    else:
        means = sums / np.isfinite(above).sum(axis=0).clip(min=1)
        agrees = np.isclose(row, means, rtol=0.01, atol=0)
    return bool(agrees.sum() > np.isfinite(row).sum() / 2)
