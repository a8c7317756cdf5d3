"""How a case is timed, checked and printed."""

import contextlib
import ctypes
import gc
import importlib
import json
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HEADER = (
    "| Case | eigenlens | Best peer | Ratio | Peak MB: ours / peer | Error: ours / peer | Note |\n"
    "|---|--:|---|--:|--:|--:|---|"
)
# A fresh small parent, since a child inherits its parent's peak resident size.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
print(json.dumps([done.returncode, done.stdout, done.stderr, seconds, peak]))
"""
_NEW_PROCESSES = 3  # for each contestant in a first call


class Skip(Exception):
    """Says why a case cannot run here."""


@dataclass
class Timing:
    seconds: float
    megabytes: float
    result: object
    repeated: float | None = None  # the seconds of a later call, where `seconds` is a first one's


@dataclass
class Command:
    """A whole process. Its result is its standard output."""

    arguments: list
    env: dict | None = None

    def once(self):
        launch = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, self.arguments)]
        report = subprocess.run(launch, capture_output=True, check=True, env=self.env).stdout
        code, out, err, seconds, peak = json.loads(report)
        if code:
            raise RuntimeError(err)
        return Timing(seconds, peak, out)


@dataclass
class FirstCall:
    """`report_first_call` in new processes, which these arguments to Python start."""

    arguments: list

    def measure(self):
        """The median first call. It ignores one slow start, such as that which fills the cache."""
        reports = [json.loads(Command(self.arguments).once().result) for _ in range(_NEW_PROCESSES)]
        first, megabytes, results, repeated = zip(*reports, strict=True)
        return Timing(statistics.median(first), min(megabytes), results[-1], min(repeated))


def report_first_call(work, summarise):
    """In a new process, once its imports are done and its data is loaded."""
    warnings.simplefilter("ignore")
    time.sleep(0.2)  # BLAS's threads spin for a while after they are started
    first = _once(work, with_memory=True)
    summary, first.result = summarise(first.result), None
    repeats = 20 if first.seconds < 0.02 else 2
    repeated = min(_once(work, with_memory=False).seconds for _ in range(repeats))
    print(json.dumps([first.seconds, first.megabytes, summary, repeated]))


@dataclass
class Case:
    ours: Callable | Command | FirstCall
    peers: dict = field(default_factory=dict)
    error: Callable | None = None  # of a result, against an independent reference
    tolerance: float = 0.0  # for our error
    limit: Callable | None = None  # the bare BLAS or memory work, where that bounds the case
    peer_factor: float = 1.0  # where a peer does this fraction of the work, its time is scaled
    note: str = ""
    cold: bool = False  # whether to time the first run alone


def optional(name):
    """A peer's module or class, or None with the reason printed."""
    module, _, attribute = name.partition(":")
    try:
        found = importlib.import_module(module)
    except ImportError as error:
        print(f"Skipping the peer {module}: {error}", file=sys.stderr)
        return None
    return getattr(found, attribute) if attribute else found


def _status(key):
    with contextlib.suppress(OSError):
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(key)) / 1000
    return float("nan")


def _once(work, with_memory):
    if isinstance(work, Command):
        return work.once()
    if with_memory:
        gc.collect()
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")
    before, start = _status("VmRSS") if with_memory else 0.0, time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return Timing(seconds, max(_status("VmHWM") - before, 0.0) if with_memory else 0.0, result)


def measure(work, cold=False, warm_up=False):
    """The best of the runs that fit in about three seconds. Memory is the peak above the start."""
    if isinstance(work, FirstCall):
        return work.measure()
    time.sleep(0.2)  # lets the last contestant's threads stop spinning
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        best = _once(work, with_memory=True)
        if cold or best.seconds > (12 if warm_up else 4):
            return best
        second = _once(work, with_memory=True)
        best.megabytes, best.seconds = second.megabytes, min(best.seconds, second.seconds)
        for _ in range(min(int(1.5 / best.seconds), 300 if best.seconds < 0.01 else 4)):
            best.seconds = min(best.seconds, _once(work, with_memory=False).seconds)
    return best


def duration(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:,.{int(seconds < 100) * 2}f} s"


def row(name, case):
    """A line of the table, and whether our answer was within the tolerance."""
    ours = measure(case.ours, case.cold, warm_up=True)
    peers = {peer: measure(work) for peer, work in case.peers.items() if work}
    error = case.error(ours.result) if case.error else None
    cells = [name, duration(ours.seconds), "", "", f"{ours.megabytes:,.0f}", "", case.note]
    cells[5] = "" if error is None else f"{error:.0e}".replace("0e+00", "0")
    if peers:
        peer = min(peers, key=lambda name: peers[name].seconds)
        seconds = peers[peer].seconds * case.peer_factor
        cells[2:4] = f"{duration(seconds)} {peer}", f"{seconds / ours.seconds:.1f}x"
        cells[4] += f" / {peers[peer].megabytes:,.0f}"
        if case.error and peers[peer].result is not None:
            cells[5] += f" / {case.error(peers[peer].result):.0e}".replace("0e+00", "0")
    if ours.repeated:
        cells[6] = f"repeated: {duration(ours.repeated)}"
        if peers:
            cells[6] += f", {min(peer.repeated for peer in peers.values()) / ours.repeated:.1f}x"
    if case.limit:
        cells[6] = f"limit {duration(measure(case.limit).seconds)}; {case.note}".rstrip("; ")
    if (solver := getattr(ours.result, "solver_", None)) is not None:
        cells[6] = f"{solver}; {cells[6]}".rstrip("; ")
    return "| " + " | ".join(cells) + " |", error is None or error <= case.tolerance
