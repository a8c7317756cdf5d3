"""Work spread over the cores, with BLAS held to one thread inside.

Threads are started per call, so nothing is left to go stale after a fork, and the caller only
waits, so Ctrl-C reaches it at once.
"""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np

from eigenlens.kernels.forks import holding_off_forks

Item = TypeVar("Item")
Result = TypeVar("Result")

_MODEST_FLOPS = (5e6, 3e9)  # below these, BLAS starts no threads worth stopping
_lock = threading.Lock()
_lowered: list[tuple[Any, int]] = []  # libraries held to one thread, with their former counts
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_stop_flag: ContextVar[np.ndarray | None] = ContextVar("stop_flag", default=None)


class Stopped(BaseException):
    """Unwinds a worker whose result is no longer wanted."""


@cache
def _controller(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    may_be_blas = re.compile("blas|blis|lapack|mkl").search

    class BlasController(ThreadpoolController):
        def _make_controller_from_path(self, filepath: str) -> None:
            # Resolving the path of every library in the process would take 15 ms.
            if may_be_blas(filepath.lower()):
                super()._make_controller_from_path(filepath)

    return BlasController().select(user_api="blas")


@contextmanager
def _libraries() -> Iterator[list[Any]]:
    """The loaded BLAS libraries, for this thread alone to read and set."""
    with holding_off_forks(), _lock:
        # SciPy brings a BLAS of its own, which a controller made earlier would not know.
        yield _controller(hasattr(sys.modules.get("scipy.linalg"), "eigh")).lib_controllers


def _set_counts(counts: list[tuple[Any, int]]) -> None:
    if counts:
        # threadpoolctl 3.8 ignores every other thread until the one that set a count leaves a
        # `with` block. This block, over no library, gives up that claim and restores nothing.
        with counts[0][0].parent.select(user_api=[]).limit():
            for library, count in counts:
                library.set_num_threads(count)


def _blas_threads() -> int:
    """The user's limit, whether or not BLAS is being held."""
    with _libraries() as libraries:
        counts = {library.filepath: library.num_threads for library in libraries}
        counts |= {library.filepath: count for library, count in _lowered}
    return min(filter(None, counts.values()), default=sys.maxsize)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Each holder restores just what it lowered itself.

    That is right both where the count belongs to the process and where each thread has its own.
    """
    with _libraries() as libraries:
        counts = [(library, library.num_threads or 1) for library in libraries]
        mine = [(library, count) for library, count in counts if count > 1]
        _lowered.extend(mine)
        _set_counts([(library, 1) for library, _ in mine])
    try:
        yield
    finally:
        if mine:
            with _libraries():
                _set_counts(mine)
                for entry in mine:
                    if entry in _lowered:  # a fork empties it
                        _lowered.remove(entry)


def blas_for(flops: float) -> AbstractContextManager[None]:
    """One BLAS thread for modest work. More would gain little, then spin for 0.1 s against ours."""
    return serial_blas() if _MODEST_FLOPS[0] < flops < _MODEST_FLOPS[1] else nullcontext()


def _release_in_child() -> None:
    """The threads that would have restored the counts are gone."""
    _set_counts(_lowered)
    _lowered.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_in_child)


@contextmanager
def single_threaded() -> Iterator[None]:
    """For work that a scheduler has already given one core."""
    token = _thread_limit.set(1)
    try:
        with serial_blas():
            yield
    finally:
        _thread_limit.reset(token)


@cache
def _cpu_quota() -> int:
    """The cores that a container or a scheduler pays for, from a library that is loaded anyway."""
    with holding_off_forks():
        if "polars" in sys.modules and "joblib" not in sys.modules:  # as in a command
            import polars

            return polars.thread_pool_size()
        from joblib import cpu_count

        return cpu_count()


def core_count() -> int:
    """The cores that CPU affinity and quotas allow."""
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else sys.maxsize
    return min(affinity, _cpu_quota())


def thread_count() -> int:
    """How many threads CPU affinity, quotas and threadpoolctl allow here."""
    return _thread_limit.get() or min(core_count(), _blas_threads())


def stop_flag() -> np.ndarray:
    """One byte that turns to 1 when this worker should give up; compiled loops read it too."""
    flag = _stop_flag.get()
    return np.zeros(1, np.uint8) if flag is None else flag


def check_stopped() -> None:
    flag = _stop_flag.get()
    if flag is not None and flag[0]:
        raise Stopped


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`task` of each item, in order. Inside a worker it runs in place."""
    items = list(items)
    if len(items) < 2 or _thread_limit.get() == 1:
        return [task(item) for item in items]
    with serial_blas():
        return _on_threads(task, items, min(thread_count(), len(items)), serial_blas)


def interruptible(call: Callable[[], Result]) -> Result:
    """Run one long library call on a side thread, so that Ctrl-C need not wait for it."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    return _on_threads(lambda _: call(), [None], 1, nullcontext)[0]


def _on_threads(
    task: Callable[[Item], Result],
    items: list[Item],
    count: int,
    in_each_thread: Callable[[], AbstractContextManager[None]],
) -> list[Result]:
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    queue = iter(list(enumerate(items)))
    flag = np.zeros(1, np.uint8)
    finished = threading.Semaphore(0)

    def work() -> None:
        _thread_limit.set(1)
        _stop_flag.set(flag)
        try:
            with in_each_thread():
                for position, item in queue:
                    check_stopped()
                    results[position] = task(item)
        except BaseException as error:
            errors.append(error)
            flag[0] = 1
        finally:
            finished.release()

    workers = [
        threading.Thread(target=copy_context().run, args=(work,), daemon=True) for _ in range(count)
    ]
    try:
        for worker in workers:
            worker.start()
        for _ in workers:
            while not finished.acquire(timeout=0.1):
                check_stopped()
    except BaseException:
        flag[0] = 1
        for worker in workers:
            if worker.is_alive():
                worker.join(0.5 / count)
        raise
    if errors:
        raise errors[0]
    return results


def spans(length: int, step: int, start: int = 0) -> Iterator[slice]:
    """Consecutive slices from `start` to `length`; a stopped worker ends between two."""
    for first in range(start, length, step):
        check_stopped()
        yield slice(first, min(first + step, length))


def shares(length: int, least: int) -> list[slice]:
    """One slice per thread, none shorter than `least`. Fixed, so sums repeat to the bit."""
    count = min(length // least, thread_count()) if length >= 2 * least else 1
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
