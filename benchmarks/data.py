"""Inputs. Synthetic ones follow the seed; MNIST is read from a folder of its four IDX files."""

import gzip
import os
from functools import cache
from pathlib import Path

import numpy as np
import scipy.sparse

from benchmarks.harness import Skip

SEED = int(os.environ.get("BENCHMARK_SEED", "0"))
MNIST = Path(os.environ.get("MNIST", Path(__file__).resolve().parents[2] / "shared/data/mnist"))


@cache
def mnist(part="train"):
    def read(name, offset):
        path = MNIST / f"{part}-{name}-ubyte.gz"
        if not path.exists():
            raise Skip("needs MNIST's IDX files; set MNIST to their folder")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=offset).copy()

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8)


def hard_digits(n):
    """Digits moved by up to three pixels, under noise: about 10% are misread."""
    images, labels = (part[-n:] for part in mnist())
    random = np.random.default_rng(SEED)
    moves = random.integers(-3, 4, (n, 2))
    moved = [
        np.roll(image.reshape(28, 28), move, (0, 1))
        for image, move in zip(images, moves, strict=True)
    ]
    noisy = np.reshape(moved, (n, 784)) + random.normal(0, 70, (n, 784))
    return noisy.clip(0, 255).astype(np.uint8), labels


def table(n, p, kind="decaying", dtype="f8", order="C"):
    """Off-centre rows. "decaying": variances fall as 1/i over a noise floor; "flat": pure noise."""
    random = np.random.default_rng([SEED, n, p])
    X = random.standard_normal((n, p), dtype)
    if kind == "decaying":
        rank = min(n, p, 300)
        factors = random.standard_normal((n, rank), dtype) / np.sqrt(
            np.arange(1, rank + 1, dtype=dtype)
        )
        X *= 0.3
        X += factors @ random.standard_normal((rank, p), dtype)
    X += random.uniform(0, 10, p).astype(dtype)
    return np.asarray(X, order=order)


def sparse(n, p, density):
    random = np.random.default_rng([SEED, n, p])
    count = int(n * p * density)
    places = random.integers(0, n, count, np.int32), random.integers(0, p, count, np.int32)
    return scipy.sparse.csr_matrix((random.random(count), places), shape=(n, p))
