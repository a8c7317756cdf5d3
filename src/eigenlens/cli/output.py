"""What the commands print. Results go to stdout; progress and notices to stderr."""

from __future__ import annotations

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eigenlens.core.results import Sweep
    from eigenlens.pipeline.findings import Findings

# Names come from users' files, and must not steer the terminal.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(line: str, to_stderr: bool = False) -> None:
    stream = sys.stderr if to_stderr else sys.stdout
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], line)
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def show(
    findings: Findings, after: Iterable[str], as_json: bool = False, stdout_is_taken: bool = False
) -> None:
    from eigenlens.study.summary import summary_lines, summary_record

    for line in (*summary_lines(findings, "command"), *after):
        say(line, to_stderr=as_json or stdout_is_taken)
    if as_json:
        print(json.dumps(summary_record(findings)))


def sweep_lines(sweep: Sweep) -> list[str]:
    marks = {sweep.best_k: "best", sweep.chosen_k: "chosen"}
    if sweep.best_k == sweep.chosen_k:
        marks[sweep.best_k] = "best, chosen"
    rows = zip(sweep.ks.tolist(), sweep.mean, sweep.std, strict=True)
    return [
        "",
        f"{'k':>5}  {sweep.metric:>8}  {'std':>6}",
        *(f"{k:5}  {mean:8.4f}  {std:6.4f}  {marks.get(k, '')}".rstrip() for k, mean, std in rows),
    ]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """One bar that follows the stages on a terminal; in a log, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        stage_now, task = "", bar.add_task("Starting", total=None)

        def update(stage: str, share: float | None) -> None:
            nonlocal stage_now
            if stage != stage_now:  # each stage has its own rate, and so its own time left
                stage_now = stage
                bar.tasks[0].total = None
                bar.reset(task, description=stage)
            if share is not None:
                bar.update(task, total=1.0, completed=min(share, 0.999))

        try:
            yield update
        except BaseException:
            bar.update(task, visible=False)
            raise
        bar.update(task, description="Done", total=1.0, completed=1.0)


class _Log:
    _SECONDS_APART = 5.0

    def __init__(self) -> None:
        self.stage, self.started, self.said = "", 0.0, 0.0

    def __call__(self, stage: str, share: float | None) -> None:
        now = time.monotonic()
        if stage != self.stage:
            self.stage, self.started, self.said = stage, now, now
        elif share and now - self.said > self._SECONDS_APART:
            self.said, left = now, (now - self.started) * (1 - share) / share
            say(f"{stage}: {share:.0%}, about {left:.0f} s left", to_stderr=True)
