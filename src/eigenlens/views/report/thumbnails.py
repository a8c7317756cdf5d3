"""Every mapped row's own picture, at the best quality that fits the page."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from eigenlens.core.table import Table
from eigenlens.kernels.threads import parallel_map
from eigenlens.screening.residuals import dense_rows
from eigenlens.views.images import brightness_range, shrunk

CHUNK_CELLS = 400_000  # the page inflates one chunk for a hover, not all of them
MOST_DEFLATED_BYTES = 12_500_000  # bounds the time spent compressing
LARGEST_SIDE = 128


@dataclass(frozen=True, eq=False)
class Thumbnails:
    shape: tuple[int, ...]  # height, width, channels
    bits: int
    shrinkage: int
    per_chunk: int
    chunks: list[bytes]


def pack_thumbnails(
    table: Table, rows: np.ndarray, shape: tuple[int, ...], room: int
) -> Thumbnails | None:
    """None if no recognisable copy fits in `room` characters."""
    values, (low, high) = table.values, brightness_range(table)
    step = max(1, CHUNK_CELLS // values.shape[1])
    chunks = [rows[start : start + step] for start in range(0, len(rows), step)]
    for shrinkage, bits in _qualities(shape):

        def pack(chunk: np.ndarray, shrinkage: int = shrinkage, bits: int = bits) -> bytes:
            pictures = shrunk(dense_rows(values, chunk), shape, shrinkage)
            return zlib.compress(_packed_bits(to_bytes(pictures, low, high), bits), level=1)

        small = shrunk(np.zeros((1, values.shape[1])), shape, shrinkage).shape[1:]
        if len(rows) * math.prod(small) * bits / 8 > MOST_DEFLATED_BYTES:
            continue
        # The rows are shuffled, so the first chunk speaks for all.
        if 4 / 3 * len(pack(chunks[0])) * len(rows) / len(chunks[0]) > room:
            continue
        packed = parallel_map(pack, chunks)
        if 4 / 3 * sum(map(len, packed)) <= room:
            return Thumbnails(small, bits, shrinkage, step, packed)
    return None


def to_bytes(pictures: np.ndarray, low: float, high: float) -> np.ndarray:
    """Brightness from 0 at `low` to 255 at `high`."""
    if pictures.dtype == np.uint8 and (low, high) == (0, 255):
        return pictures
    return np.clip((pictures - low) * (255 / (high - low)) + 0.5, 0, 255).astype(np.uint8)


def _qualities(shape: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """Shrinkage and bits, best first. Four levels suit a grey picture, but ruin colours."""
    shrinkage = first = math.ceil(max(shape[:2]) / LARGEST_SIDE)
    while shrinkage == first or max(shape[:2]) // shrinkage >= 7:
        yield from ((shrinkage, bits) for bits in ((8, 4, 2) if len(shape) == 2 else (8, 4)))
        shrinkage += math.ceil(shrinkage / 3)


def _packed_bits(levels: np.ndarray, bits: int) -> bytes:
    """The top bits of each byte, joined with the first pixel lowest."""
    per_byte = 8 // bits
    flat = levels.ravel()
    words = np.pad(flat >> (8 - bits), (0, -len(flat) % per_byte)).view(f"<u{per_byte}")
    joined = words.copy()
    for place in range(1, per_byte):
        joined |= words >> (place * (8 - bits))
    return joined.astype(np.uint8).tobytes()
