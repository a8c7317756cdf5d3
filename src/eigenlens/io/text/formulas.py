"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet.

An apostrophe goes in front. Text that already looks guarded gets one more, so reading undoes
writing exactly.
"""

from __future__ import annotations

import polars as pl

_RISKY = r"('*[-=+@\t\r])"


def guarded(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^{_RISKY}", "'${1}")


def unguarded(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'{_RISKY}", "${1}")
