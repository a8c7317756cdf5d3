"""Bytes as text."""

from __future__ import annotations

import re
from dataclasses import dataclass

from eigenlens.core.names import quoted
from eigenlens.errors import InputError
from eigenlens.messages import Note, option

# Given more code pages, the detector takes short Western tables for Polish or Russian ones.
_CANDIDATES = {"utf_8": "UTF-8", "utf_16": "UTF-16", "utf_32": "UTF-32", "cp1252": "Windows-1252"}
_ACCENTED_WORD = re.compile(r'(?<![^\s,;|"])[!#-+\--:<-{]*+[^\0-\x7f][^\s,;|"]*')


@dataclass
class Decoder:
    """One input's encoding: as given, or chosen once, from its first bytes that are not ASCII."""

    origin: str
    encoding: str | None = None
    notes: tuple[Note, ...] = ()

    def choose(self, data: bytes, is_cut: bool = False) -> None:
        """`is_cut` says that the data may end in the middle of a character."""
        if self.encoding or data.isascii():
            return
        from charset_normalizer import from_bytes

        end = len(data)
        while is_cut and end > 4 and data[end - 1] > 127:
            end -= 4  # the longest character, so that UTF-16 and UTF-32 stay whole too
        # Scoring one character leaves only the test of decoding: tables do not read like prose.
        best = from_bytes(
            data[:end],
            steps=1,
            chunk_size=1,
            threshold=10,
            cp_isolation=list(_CANDIDATES),
            enable_fallback=False,
            preemptive_behaviour=False,
        ).best()
        if best is None:
            raise self.refusal()
        self.encoding = best.encoding
        if self.encoding != "utf_8":
            self.notes = (self._note(str(best)),)

    @property
    def is_wide(self) -> bool:
        """Whether a line end takes more than one byte, as in UTF-16."""
        return b"\0" in "\n".encode(self.encoding or "ascii")

    def text(self, data: bytes) -> str:
        self.choose(data)
        try:
            return data.decode(self.encoding or "ascii")
        except UnicodeError:
            raise self.refusal() from None

    def refusal(self) -> InputError:
        tried = _CANDIDATES.get(self.encoding or "", self.encoding)
        return InputError(
            f"{self.origin} is not text in {tried or 'UTF-8, UTF-16 or Windows-1252'} throughout, "
            "nor in another format that eigenlens reads. If it is text, name its encoding with "
            f"{option('encoding')}."
        )

    def _note(self, text: str) -> Note:
        sentence = f"The text's encoding was taken to be {_CANDIDATES[self.encoding or '']}"
        if not self.is_wide and (word := _ACCENTED_WORD.search(text)):
            sentence += (
                f", which gives {quoted(word[0])}; Central European text needs cp1250, and "
                "Cyrillic cp1251"
            )
        return Note("encoding", f"{sentence}.", option("encoding"), encoding=self.encoding)


def decoded(data: bytes, encoding: str | None, origin: str) -> str:
    return Decoder(origin, encoding).text(data).lstrip("\ufeff")
