"""Checks on what users pass to the plots and the interpretation methods."""

from __future__ import annotations

from numbers import Integral

from eigenlens.core.arrays import Matrix, to_host
from eigenlens.errors import InputError


def whole_number(value: object, argument: str, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"of {low} or more" if high is None else f"from {low} to {high}"
    raise InputError(f"{argument} has the value {value!r}. Give a whole number {span}.")


def host_matrix(matrix: Matrix) -> Matrix:
    """A sparse matrix as it is, and any other array as NumPy's."""
    return matrix if hasattr(matrix, "toarray") else to_host(matrix)
