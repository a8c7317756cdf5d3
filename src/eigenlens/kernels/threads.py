"""Work spread over the cores, with BLAS held to one thread inside.

Threads are started per call, so nothing is left to go stale after a fork, and the caller only
waits, so Ctrl-C reaches it at once.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_stop_flag: ContextVar[np.ndarray | None] = ContextVar("stop_flag", default=None)


class Stopped(BaseException):
    """Unwinds a worker whose result is no longer wanted."""


@cache
def _blas_controller(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _blas() -> Any:
    # SciPy brings a BLAS of its own, which a controller made earlier would not know.
    return _blas_controller("scipy.linalg" in sys.modules)


class _BlasHold:
    """BLAS's thread count is process-wide: the first holder lowers it, the last restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders = 0
        self.allowed = 1
        self.limiter: Any = None

    def threads_allowed(self) -> int:
        if not self.holders:
            counts = [library.num_threads for library in _blas().lib_controllers]
            self.allowed = min(counts, default=sys.maxsize)
        return self.allowed

    def after_fork(self) -> None:
        if self.holders:
            self.limiter.restore_original_limits()
        self.lock, self.holders = threading.Lock(), 0


_hold = _BlasHold()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_hold.after_fork)


@contextmanager
def serial_blas() -> Iterator[None]:
    with _hold.lock:
        if not _hold.holders:
            _hold.threads_allowed()
            _hold.limiter = _blas().limit(limits=1)
        _hold.holders += 1
    try:
        yield
    finally:
        with _hold.lock:
            _hold.holders -= 1
            if not _hold.holders:
                _hold.limiter.restore_original_limits()


def blas_for(flops: float) -> AbstractContextManager[None]:
    """One BLAS thread for modest work. More would gain little, then spin for 0.1 s against ours."""
    return serial_blas() if 5e5 < flops < 3e9 else nullcontext()


@contextmanager
def single_threaded() -> Iterator[None]:
    """For work that a scheduler has already given one core."""
    token = _thread_limit.set(1)
    try:
        with serial_blas():
            yield
    finally:
        _thread_limit.reset(token)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """How many threads CPU affinity and threadpoolctl allow here."""
    if limit := _thread_limit.get():
        return limit
    with _hold.lock:
        return min(core_count(), _hold.threads_allowed())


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
        return _on_threads(task, items, min(thread_count(), len(items)))


def interruptible(call: Callable[[], Result]) -> Result:
    """Run one long library call on a side thread, so that Ctrl-C need not wait for it."""
    if threading.current_thread() is not threading.main_thread():
        return call()
    return _on_threads(lambda _: call(), [None], 1)[0]


def _on_threads(task: Callable[[Item], Result], items: list[Item], count: int) -> list[Result]:
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    queue = iter(list(enumerate(items)))
    flag = np.zeros(1, np.uint8)
    finished = threading.Semaphore(0)

    def work() -> None:
        _thread_limit.set(1)
        _stop_flag.set(flag)
        try:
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
