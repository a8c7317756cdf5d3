"""A Dask cluster for the length of one job."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from eigenlens.errors import EigenlensError, InputError, import_extra

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 30


@contextmanager
def cluster(scheduler: str | None, workers: int | None) -> Iterator[None]:
    """Use the running cluster at `scheduler`, or start `workers` on loopback."""
    if scheduler is None and workers is None:
        yield
        return
    if scheduler is not None and workers is not None:
        raise InputError(
            "Give --scheduler for a running cluster or --workers for a new one, not both."
        )
    distributed = import_extra("distributed", "dask")
    # A failed task comes back as our own error; the workers' tracebacks would only repeat it.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(
            distributed.LocalCluster(
                host="127.0.0.1",
                n_workers=workers,
                threads_per_worker=1,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS if scheduler else 60)
            stack.enter_context(client).wait_for_workers(1, timeout=_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise EigenlensError(
                f"Cannot use the Dask scheduler at {scheduler}: {error}. "
                "Check the address, and that the scheduler and its workers are running."
            ) from error
        try:
            yield
        except (distributed.KilledWorker, distributed.comm.CommClosedError) as error:
            raise EigenlensError(f"The Dask cluster failed: {error}") from error
