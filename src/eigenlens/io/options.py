"""What a user can say about a table, where the reader's own choice is not the one they want."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.names import Column, nearest
from eigenlens.errors import InputError
from eigenlens.messages import option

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
# What pandas and scikit-learn call the same things.
_OTHER_KEYWORDS = {
    "sep": "separator",
    "delimiter": "separator",
    "index_col": "row_names",
    "na_values": "missing_codes",
    "target": "label",
    "y": "labels",
    "n_components": "k",
    "folds": "cv",
}


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """Each field is the command-line option of the same name. None leaves it to the reader."""

    label: Column | None = None  # False or "none": no label
    drop: Sequence[Column] = ()
    transpose: bool | None = None  # whether the variables are in rows
    keep: Sequence[Column] = ()  # features, whatever they look like
    row_names: Column | None = None  # False or "none": no row names
    annotate: Sequence[Column] = ()  # carried along, outside the PCA
    separator: str | None = None  # one character, or "tab", "space", "comma", "semicolon"
    decimal: str | None = None  # "." or ","
    header: bool | int | str | None = None  # "yes", "no", or the header's line from 1
    encoding: str | None = None
    sheet: str | int | None = None  # a workbook's sheet, a zip's file or an .npz's array
    labels: Data = None  # a file or a column; joined by name where it has names
    image_shape: Sequence[int] | str | None = None  # (28, 28) or "28x28"
    missing_codes: Sequence[float | str] | float | str | None = None  # "none" becomes ()
    samples: Data = None  # a file or a frame that describes the rows, joined by name
    resize: Sequence[int] | str | None = None  # of images; "64x48" becomes (64, 48)
    encode: Sequence[Column] | str | None = None  # becomes "all", "none" or a tuple of columns
    groups: Column | None = None  # whose rows stay in one fold; False or "none": no groups

    def __post_init__(self) -> None:
        tidy: dict[str, object] = {
            "drop": _several(self.drop),
            "keep": _several(self.keep),
            "annotate": _several(self.annotate),
            "separator": _separator(self.separator),
            "decimal": _decimal(self.decimal),
            "header": _header(self.header),
            "encoding": _encoding(self.encoding),
            "image_shape": _shape(self.image_shape, "image_shape", may_have_colour=True),
            "missing_codes": _missing_codes(self.missing_codes),
            "resize": _shape(self.resize, "resize", may_have_colour=False),
            "encode": _encode(self.encode),
        }
        if self.transpose not in (None, True, False):
            raise InputError(f"{option('transpose')} takes True or False, not {self.transpose!r}.")
        if isinstance(self.labels, list | tuple):  # whose words are labels, not files
            tidy["labels"] = np.array(self.labels, dtype=object)
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @property
    def encoded_columns(self) -> Sequence[Column]:
        """The columns that `encode` names one by one."""
        return () if self.encode is None or isinstance(self.encode, str) else self.encode


def check_keywords(given: Iterable[str], also: Iterable[str] = ()) -> None:
    """Refuse a keyword that is neither a field of `ReadOptions` nor among `also`."""
    known = [*also, *(field.name for field in fields(ReadOptions))]
    for keyword in given:
        if keyword not in known:
            close = nearest(_OTHER_KEYWORDS.get(keyword, keyword), known)
            hint = f"Did you mean {close!r}?" if close else f"They are {', '.join(known)}."
            raise UnknownKeywordError(f"There is no option {keyword!r}. {hint}")


class UnknownKeywordError(InputError, TypeError):
    """Also a TypeError, which is what Python raises for an unknown keyword."""


def _several(given: Data) -> tuple[Data, ...]:
    if given is None:
        return ()
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(given) if is_many else (given,)


def _missing_codes(given: Sequence[float | str] | float | str | None) -> tuple[float, ...] | None:
    if given is None:
        return None
    words = [str(code).replace("−", "-") for code in _several(given)]
    if given is False or [word.lower() for word in words] == ["none"]:
        return ()
    for word in words:
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word):
            raise InputError(f"{option('missing_codes')} takes numbers, or none, not {word!r}.")
    return tuple(dict.fromkeys(map(float, words)))


def _encode(given: Sequence[Column] | str | None) -> tuple[Column, ...] | str | None:
    if isinstance(given, bool):
        return "all" if given else "none"
    columns: tuple[Column, ...] = _several(given)
    word = str(columns[0]).lower() if len(columns) == 1 else None
    return word if word in ("all", "none") else columns or None


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATORS.get(given.lower(), given)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"{option('separator')} takes one character, or tab, space, comma or semicolon, "
            f"not {given!r}."
        )
    return separator


def _decimal(given: str | None) -> str | None:
    if given is not None and given.lower() not in _DECIMALS:
        raise InputError(f"{option('decimal')} takes point or comma, not {given!r}.")
    return given and _DECIMALS[given.lower()]


def _header(given: bool | int | str | None) -> bool | int | None:
    if given is None:
        return None
    word = str(given).lower()
    if word not in _HEADERS and not word.isdecimal():
        raise InputError(
            f"{option('header')} takes yes, no or the header's line number, not {given!r}."
        )
    return _HEADERS[word] if word in _HEADERS else int(word)


def _encoding(given: str | None) -> str | None:
    try:
        "a".encode(given or "utf-8")
    except LookupError:
        raise InputError(
            f"{option('encoding', given)} is not known. Examples are utf-8, cp1252 and shift-jis."
        ) from None
    return given


def _shape(
    given: Sequence[int] | str | None, keyword: str, may_have_colour: bool
) -> tuple[int, ...] | None:
    if given is None:
        return None
    text = "x".join(map(str, _several(given)))
    colour = "([x,×]3)?" if may_have_colour else ""
    if not re.fullmatch(rf"[1-9]\d*[x,×][1-9]\d*{colour}", text.lower()):
        forms = "HEIGHTxWIDTH or HEIGHTxWIDTHx3" if may_have_colour else "HEIGHTxWIDTH"
        raise InputError(f"{option(keyword)} takes {forms}, not {given!r}.")
    return tuple(map(int, re.findall(r"\d+", text)))
