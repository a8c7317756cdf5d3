"""Files of 3 GB through the command line, and Dask on two local workers."""

import atexit
from functools import cache, partial

import numpy as np
import polars as pl

import eigenlens
from benchmarks import data
from benchmarks.commands import command, printed_error
from benchmarks.files import scratch
from benchmarks.fitting import true_variances, variance_error
from benchmarks.harness import Case, Skip, optional


def file_case(suffix, gigabytes):
    """One block of rows many times over, so that the true answer is known."""
    block, path = data.table(37_500, 100).round(6), scratch() / f"large{suffix}"
    frame = pl.DataFrame(block, [f"x{i}" for i in range(100)])
    for earlier in scratch().glob("large*"):
        earlier.unlink()
    repeats = round(gigabytes * 1e9 / block.nbytes)
    if suffix == ".npy":
        np.lib.format.open_memmap(path, "w+", float, (repeats * len(block), 100)).reshape(
            repeats, -1, 100
        )[:] = block
    elif suffix == ".parquet":
        pl.concat([frame.lazy()] * repeats).sink_parquet(path, compression="uncompressed")
    else:
        header, _, rows = frame.write_csv().encode().partition(b"\n")
        repeats = round(gigabytes * 1e9 / len(rows))
        with path.open("wb") as file:
            file.writelines([header + b"\n", *[rows] * repeats])
    truth = true_variances(block, 10, np.full(len(block), repeats))
    return Case(
        command("fit", path, "-k", 10, "-o", scratch() / "model", "--json"),
        error=printed_error(truth),
        tolerance=1e-9,
        note=f"{repeats * len(block):,} x 100, {path.stat().st_size / 1e9:.1f} GB",
    )


@cache
def client():
    distributed = optional("distributed")
    if distributed is None:
        raise Skip("needs the dask extra")
    started = distributed.Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    atexit.register(started.close)
    return started


def dask_case(n, p, k):
    X, PCA = data.table(n, p), optional("dask_ml.decomposition:PCA")
    blocks = client().scatter(np.split(X, 20))
    array = optional("dask.array")
    lazy = array.concatenate([array.from_delayed(block, (n // 20, p), float) for block in blocks])
    return Case(
        lambda: eigenlens.PCA(k).fit(lazy),
        {"dask-ml": PCA and (lambda: PCA(k, svd_solver="full").fit(lazy))},
        variance_error(true_variances(X, k)),
        1e-9,
        note="memory is the client's",
    )


def cases():
    for suffix in (".npy", ".parquet", ".csv"):
        for gigabytes in (0.3, 3):
            yield f"fit, {gigabytes} GB of {suffix}", partial(file_case, suffix, gigabytes)
    yield "Dask, 1,000,000 x 100, k=10", partial(dask_case, 1_000_000, 100, 10)
    yield "Dask, 60,000 x 784, k=70", partial(dask_case, 60_000, 784, 70)
