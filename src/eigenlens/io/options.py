"""What a user can say about a table, where the reader's own choice is not the one they want."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlens.core.names import Column
from eigenlens.errors import InputError

_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "spaces": " ",
    "pipe": "|",
}
_DECIMALS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_HEADERS = {"yes": True, "true": True, "no": False, "false": False, "none": False, "0": False}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name. None leaves it to the reader."""

    label: Column | None = None  # False or "none": no label
    drop: Sequence[Column] = ()
    transpose: bool = False
    keep: Sequence[Column] = ()  # features, whatever they look like
    row_names: Column | None = None  # False or "none": no row names
    annotate: Sequence[Column] = ()  # carried along, outside the PCA
    separator: str | None = None  # one character, or "tab", "space", "comma", "semicolon"
    decimal: str | None = None  # "." or ","
    header: bool | int | str | None = None  # "yes", "no", or the header's line from 1
    encoding: str | None = None
    sheet: str | int | None = None  # a workbook's sheet, a zip's file or an .npz's array
    labels: str | os.PathLike[str] | None = None  # a file with a label for each row of a matrix
    image_shape: Sequence[int] | str | None = None  # (28, 28) or "28x28"

    def __post_init__(self) -> None:
        tidy = {
            "drop": _columns(self.drop),
            "keep": _columns(self.keep),
            "annotate": _columns(self.annotate),
            "separator": _separator(self.separator),
            "decimal": _decimal(self.decimal),
            "header": _header(self.header),
            "encoding": _encoding(self.encoding),
            "image_shape": _image_shape(self.image_shape),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)


def _columns(given: Any) -> tuple[Column, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATORS.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"--separator takes one character, or tab, space, comma or semicolon, not {given!r}."
        )
    return separator


def _decimal(given: str | None) -> str | None:
    if given is not None and given.lower() not in _DECIMALS:
        raise InputError(f"--decimal takes point or comma, not {given!r}.")
    return given and _DECIMALS[given.lower()]


def _header(given: bool | int | str | None) -> bool | int | None:
    if given is None:
        return None
    word = str(given).lower()
    if word not in _HEADERS and not word.isdecimal():
        raise InputError(f"--header takes yes, no or the header's line number, not {given!r}.")
    return _HEADERS[word] if word in _HEADERS else int(word)


def _encoding(given: str | None) -> str | None:
    try:
        "a".encode(given or "utf-8")
    except LookupError:
        raise InputError(
            f"--encoding {given} is not known. Examples are utf-8, cp1252 and shift-jis."
        ) from None
    return given


def _image_shape(given: Sequence[int] | str | None) -> tuple[int, ...] | None:
    if given is None:
        return None
    text = given if isinstance(given, str) else "x".join(map(str, given))
    if not re.fullmatch(r"[1-9]\d*[x,×][1-9]\d*([x,×]3)?", text.lower()):
        raise InputError(f"--image-shape takes HEIGHTxWIDTH or HEIGHTxWIDTHx3, not {given!r}.")
    return tuple(map(int, re.findall(r"\d+", text)))
