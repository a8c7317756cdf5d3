"""Messages that name options: written once, and spelt for Python or for the command line."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, Self

Interface = Literal["python", "command", "page"]

# Unicode's noncharacters, which are set aside for a program's own use.
_OPEN, _BETWEEN, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_OPTION = re.compile(f"{_OPEN}(.*?){_BETWEEN}(.*?){_CLOSE}", re.DOTALL)
_FLAGS = {
    "k": "-k",
    "cv": "--folds",
    "steps": "--step",
    "missing_codes": "--missing-code",
    "most_rows": "--sweep-rows",
}


def option(keyword: str, value: object = None) -> str:
    """An option, to put in the text of an error or a `Note`.

    `option("drop", "year")` reads `drop='year'` in Python and `--drop year` on the command line.
    """
    flag = _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")
    if value is None:
        return either(f"{keyword}=", flag)
    if isinstance(value, bool):
        return either(f"{keyword}={value}", flag if value else f"--no-{flag[2:]}")
    typed = repr(value) if re.search(r"[^\w.:,+-]", str(value)) else value
    return either(f"{keyword}={value!r}", f"{flag} {typed}")


def either(python: str, command: str) -> str:
    """Words that differ between the two interfaces."""
    return f"{_OPEN}{python}{_BETWEEN}{command}{_CLOSE}"


def spelt(text: str, interface: Interface) -> str:
    return _OPTION.sub(r"\1" if interface == "python" else r"\2", text)


class Note(str):
    """Something that was decided about the data, or done to it.

    `text` is one sentence, and `options` are those that reverse it. Code looks at `kind` and
    `facts`. As a string, a note is its wording for Python.
    """

    kind: str
    text: str
    options: tuple[str, ...]
    facts: Mapping[str, object]

    def __new__(cls, kind: str, text: str, *options: str, **facts: object) -> Self:
        note = super().__new__(cls, _worded(text, options, "python"))
        note.kind, note.text, note.options, note.facts = kind, text, options, facts
        return note

    def __getnewargs__(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.kind, self.text, *self.options

    def worded(self, interface: Interface) -> str:
        """The page leaves the options out, since its reader did not run the job."""
        return _worded(self.text, self.options, interface)


def _worded(text: str, options: tuple[str, ...], interface: Interface) -> str:
    if options and interface != "page":
        verb = "overrides" if len(options) == 1 else "override"
        text = f"{text.removesuffix('.')} ({', '.join(options)} {verb})."
    return spelt(text, interface)
