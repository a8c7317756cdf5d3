"""A text file cut into chunks of whole records, from its start or from any offset."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenlens.errors import TooLargeError
from eigenlens.io import limits
from eigenlens.io.inputs import Input
from eigenlens.io.text.encoding import Decoder

CHUNK_BYTES = 7_500_000  # a cell takes two bytes or more, so this gives at most 30 MB of values
_LONGEST_CELL_LINES = 1_000
_FOOTER_BYTES = 250_000  # the last chunk is at least as long, so that it holds a footer whole


@dataclass(frozen=True, eq=False)
class Chunk:
    data: bytes
    line: int  # the number of its first line, from 1
    fraction: float | None = 1.0


def chunks(source: Input, decoder: Decoder) -> Iterator[Chunk]:
    """Chunks in the file's own encoding, or in UTF-8 if that is a wide one."""
    line, rest, wide = 1, b"", None
    with source.open() as stream:
        while True:
            fresh = stream.read(CHUNK_BYTES)
            is_last = len(fresh) < CHUNK_BYTES
            decoder.choose(fresh, is_cut=not is_last)
            if decoder.encoding and decoder.is_wide:
                wide = wide or codecs.getincrementaldecoder(decoder.encoding)()
                try:
                    fresh = wide.decode(fresh, final=is_last).encode()
                except UnicodeError:
                    raise decoder.refusal() from None
            end = len(fresh) if is_last else _last_record_end(rest, fresh)
            if not end and not is_last:
                rest += fresh
                _check_line(len(rest), f"{source.name}, line {line}")
                continue
            data, rest = b"".join((rest, memoryview(fresh)[:end])), fresh[end:]
            del fresh
            yield Chunk(data, line, 1.0 if is_last else source.fraction_read())
            if is_last:
                return
            line += count_lines(data)


def even_cuts(size: int) -> list[int]:
    """Offsets that cut a file into chunks without reading it, and its end."""
    return [0, *range(CHUNK_BYTES, size - _held_back(CHUNK_BYTES), CHUNK_BYTES), size]


def _held_back(size: int) -> int:
    return min(_FOOTER_BYTES, size // 2)


def _last_record_end(earlier: bytes, data: bytes) -> int:
    """The offset after the last line end that is outside quotes and any footer, or 0."""
    stop = len(data) - _held_back(len(data))
    # A final CR may be half of a CRLF.
    last = end = data.rfind(b"\n", 0, stop) + 1 or data.rfind(b"\r", 0, stop - 1) + 1
    quotes = earlier.count(b'"') + (data.count(b'"', 0, end) if b'"' in data else 0)
    for _ in range(_LONGEST_CELL_LINES):
        if quotes % 2 == 0 or not end:
            return end
        previous = data.rfind(b"\n", 0, end - 1) + 1
        quotes -= data.count(b'"', previous, end)
        end = previous
    return last  # a lone quote, as in 5" pipe, and not a cell of many lines


def count_byte(data: bytes, mark: str) -> int:
    """Several times as fast as `bytes.count` where the mark is frequent."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(mark)))


def count_lines(data: bytes) -> int:
    return count_byte(data, "\n") or data.count(b"\r")


def _check_line(length: int, place: str) -> None:
    if length > limits.MAX_LINE_BYTES:
        raise TooLargeError(
            f"{place} is longer than the limit of {limits.MAX_LINE_BYTES // 10**6} MB. "
            "Check that this is a table with one row on each line."
        )


def read_range(path: Path, start: int, stop: int) -> tuple[bytes, int]:
    """The lines that begin in [start, stop), and the offset of the first."""
    with path.open("rb") as file:

        def next_line(offset: int) -> int:
            file.seek(offset - 1)
            _check_line(len(file.readline(limits.MAX_LINE_BYTES + 1)), f"A line of {path}")
            return file.tell()

        start, stop = start and next_line(start), next_line(stop)
        file.seek(start)
        return file.read(stop - start), start


def line_at(path: Path, offset: int) -> int:
    """The number of the line at an offset. This reads all before it, so it is for errors only."""
    with path.open("rb") as file:
        sizes = (min(CHUNK_BYTES, offset - done) for done in range(0, offset, CHUNK_BYTES))
        return 1 + sum(file.read(size).count(b"\n") for size in sizes)
