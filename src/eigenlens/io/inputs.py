"""A file or a pipe as a stream of bytes, unpacked if it is gzip, bzip2, xz or zip."""

from __future__ import annotations

import importlib
import io
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from eigenlens.core.names import listed
from eigenlens.errors import EigenlensError, InputError, TooLargeError
from eigenlens.io import limits
from eigenlens.messages import option

STDIN = "-"
ZIP_MAGIC = b"PK\x03\x04"
_START_BYTES = 65_536  # an ARFF file's comments may run for pages before its first keyword
_PACKERS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\0": "lzma"}


@contextmanager
def reading(origin: str, form: str = "") -> Iterator[None]:
    """Turn whatever a library raises on a bad file into a message about that file."""
    try:
        yield
    except EigenlensError:
        raise
    except MemoryError as error:
        raise TooLargeError(f"{origin} does not fit in the memory that is left.") from error
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is no Exception
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {origin}: {error.strerror}.") from error
        detail = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        advice = (
            "Unpack it, or export it in another format."
            if isinstance(error, NotImplementedError)
            else "It may be cut off or damaged: copy or export it again."
        )
        raise InputError(
            f"Cannot read {origin}{form and ' as ' + form} ({detail}). {advice}"
        ) from error


class Stream(io.RawIOBase):
    """A stream that counts its bytes, and can show its start without using it up."""

    def __init__(self, stream: IO[bytes], origin: str, packed: Stream | None = None) -> None:
        self._stream, self._origin, self._packed = stream, origin, packed
        self.count, self._ahead = 0, b""
        self.start = self._ahead = self.read(_START_BYTES)

    def tell(self) -> int:
        return self.count - len(self._ahead)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            parts: list[bytes] = []
            while part := self.read(8_000_000):
                parts.append(part)
                limits.check_fits(2 * self.count, self._origin)
            return b"".join(parts)
        ahead, self._ahead = self._ahead[:size], self._ahead[size:]
        with reading(self._origin):
            data = self._stream.read(size - len(ahead))
        self.count += len(data)
        if self._packed:
            limits.check_unpacked(self.count, self._packed.count, self._origin)
        return ahead + data

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Input:
    """`member` picks a file in a zip; failing that, the one whose stem is `usual_member` is."""

    def __init__(self, name: str, member: str | int | None = None, usual_member: str = "") -> None:
        self.path = None if name == STDIN else Path(name).absolute()
        self.name = "standard input" if name == STDIN else name
        self.rereadable = self.path is not None and self.path.is_file()
        self.member: str | None = None
        self.chose_member = False  # from among several
        self._wanted, self._usual = member, usual_member
        self._is_plain = True
        self._size = self.path.stat().st_size if self.path and self.rereadable else None
        self._meter: Stream | None = None
        self._pending: tuple[ExitStack, Stream] | None = self._open()
        self.start = self._pending[1].start
        if self.rereadable:  # a pipe must stay open
            self._pending[0].close()
            self._pending = None

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_meter": None, "start": self.start[:512]}  # a copy for each piece

    @property
    def plain_path(self) -> Path | None:
        """The path, if the data can be read there at any offset."""
        return self.path if self.rereadable and self._is_plain else None

    def fraction_read(self) -> float | None:
        if not (self._size and self._meter):
            return None
        return min(self._meter.count / self._size, 0.999)  # 1 is for the reader to say

    @contextmanager
    def open(self) -> Iterator[Stream]:
        if self._pending is None and not self.rereadable:
            raise InputError(f"{self.name} can be read only once. Save it to a file first.")
        (stack, stream), self._pending = self._pending or self._open(), None
        with stack:
            yield stream

    def seekable(self) -> Path | io.BytesIO:
        """For libraries that jump about: the file itself, or else its bytes in memory."""
        if self.plain_path:
            return self.plain_path
        with self.open() as stream:
            return io.BytesIO(stream.read())

    def _open(self) -> tuple[ExitStack, Stream]:
        with reading(self.name), ExitStack() as stack:
            file = stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
            stream = self._meter = Stream(file, self.name)
            if stream.start.startswith(ZIP_MAGIC):
                stream = self._unzip(file if self.rereadable else io.BytesIO(stream.read()), stack)
            for magic, module in _PACKERS.items():
                if re.match(magic, stream.start):
                    unpacked = stack.enter_context(importlib.import_module(module).open(stream))
                    stream, self._is_plain = Stream(unpacked, self.name, stream), False
            return stack.pop_all(), stream

    def _unzip(self, file: IO[bytes], stack: ExitStack) -> Stream:
        archive = stack.enter_context(zipfile.ZipFile(file))
        entries = archive.infolist()
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError(f"{self.name} needs a password. Unpack it first.")
        unpacked = sum(entry.file_size for entry in entries)
        limits.check_unpacked(unpacked, sum(entry.compress_size for entry in entries), self.name)
        names = [name for name in archive.namelist() if not _is_clutter(name)]
        if {"[Content_Types].xml", "mimetype"} & {*names} or all(n.endswith(".npy") for n in names):
            limits.check_fits(unpacked, self.name)  # a workbook or .npz: a format, not a wrapper
            file.seek(0)
            return Stream(file, self.name)
        self.member, self.chose_member = self._choose(names), len(names) > 1
        self._is_plain, self._size = False, archive.getinfo(self.member).file_size
        self._meter = Stream(stack.enter_context(archive.open(self.member)), self.name)
        return self._meter

    def _choose(self, names: list[str]) -> str:
        if len(names) == 1:
            return names[0]
        wanted = str(self._wanted or self._usual)
        for name in names:
            short = PurePosixPath(name).name
            if wanted in (name, short, short.partition(".")[0]):
                return name
        raise InputError(
            f"{self.name} holds {listed(names)}. Choose one with {option('sheet')}, or unpack it."
        )


def _is_clutter(name: str) -> bool:
    short = PurePosixPath(name).name.lower()
    return name.endswith("/") or short.startswith((".", "readme", "license")) or "__MACOSX" in name
