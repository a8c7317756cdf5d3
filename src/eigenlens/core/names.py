"""Column names: making them up, keeping them apart, finding and listing them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

Column = str | int  # a name, or a position from 1


def made_up_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{i}" for i in range(1, count + 1))


def component_names(k: int) -> tuple[str, ...]:
    return tuple(f"PC{i}" for i in range(1, k + 1))


def distinct(names: Iterable[str]) -> tuple[str, ...]:
    """The names, with repeats numbered as pandas and R do it: a, a.1, a.2."""
    names = tuple(names)
    taken = set(names)
    if len(taken) == len(names):
        return names
    repeats: dict[str, int] = {}
    result = []
    for name in names:
        candidate = name
        while name in repeats and candidate in taken:
            repeats[name] += 1
            candidate = f"{name}.{repeats[name]}"
        repeats.setdefault(name, 0)
        taken.add(candidate)
        result.append(candidate)
    return tuple(result)


class Finder:
    """Finds a column by its exact name, or else despite letter case and spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {name: i for i, name in enumerate(names)}
        self._loose: dict[str, int | None] = {}

    def named(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        if not self._loose:
            for i, key in enumerate(map(_loosely, self._names)):
                self._loose[key] = None if key in self._loose else i
        return self._loose.get(_loosely(name))

    def column(self, column: Column) -> int | None:
        """The index of a name, or of a position from 1. An exact name wins over a position."""
        text = str(column)
        is_name = isinstance(column, str) and (text in self._exact or not text.isdecimal())
        if not is_name and text.isdecimal() and 1 <= int(text) <= len(self._names):
            return int(text) - 1
        return self.named(text)


def _loosely(name: str) -> str:
    # R writes "fixed acidity" as "fixed.acidity"; the point of "1.5" is no such spacing.
    return re.sub(r"[\s_]+|(?<!\d)\.|\.(?!\d)", "", unicodedata.normalize("NFC", name).casefold())


def nearest(word: str, names: Sequence[str]) -> str | None:
    """The name that `word` is most likely a slip for."""
    import difflib

    return next(iter(difflib.get_close_matches(word, names[:5000], n=1)), None)


def quoted(text: object) -> str:
    """Text from a file, short and harmless enough for a message."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(map(quoted, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
