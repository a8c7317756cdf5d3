"""Bytes as text."""

from __future__ import annotations

from eigenlens.errors import InputError

# Left to choose among all code pages, the detector takes short Western European text for others.
_CANDIDATES = ["utf_8", "utf_16", "utf_32", "cp1252"]


def find_encoding(data: bytes) -> str:
    """The encoding that a byte-order mark names, or else the first that decodes the data."""
    from charset_normalizer import from_bytes

    # Scoring one character leaves only the test of decoding: tables do not read like prose.
    best = from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=10,
        cp_isolation=_CANDIDATES,
        enable_fallback=False,
        preemptive_behaviour=False,
    ).best()
    return best.encoding if best else "utf_8"


def decoded(data: bytes, encoding: str | None, origin: str) -> str:
    try:
        return data.decode(encoding or ("ascii" if data.isascii() else find_encoding(data)))
    except UnicodeError:
        raise undecodable(origin, encoding) from None


def undecodable(origin: str, encoding: str | None) -> InputError:
    return InputError(
        f"{origin} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor in another "
        "format that eigenlens reads. If it is text, name its encoding with --encoding."
    )
