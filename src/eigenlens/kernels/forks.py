"""Keeps a fork from copying a lock that another thread holds, which no one could then release."""

from __future__ import annotations

import logging  # noqa: F401  Its fork hook takes a lock that imports need, so it must run after ours.
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT = 120  # seconds; far more than any import or compilation takes
_changed = threading.Condition()
_busy_threads: list[int] = []


@contextmanager
def holding_off_forks() -> Iterator[None]:
    """Around a lazy import, a compilation or a lock: a fork on another thread waits for its end."""
    with _changed:
        _busy_threads.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _busy_threads.remove(threading.get_ident())
            _changed.notify_all()


def _wait_until_idle() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_busy_threads) <= {threading.get_ident()}, _LONGEST_WAIT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_wait_until_idle, after_in_parent=_changed.release, after_in_child=_changed.release
    )
