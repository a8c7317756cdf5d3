"""The command line: options in, a job run, a summary out."""

from __future__ import annotations

import gc
import os
import signal
import sys
from typing import NoReturn

from eigenlens.cli.commands import app
from eigenlens.cli.output import say
from eigenlens.errors import EigenlensError
from eigenlens.messages import spelt


class _Signalled(SystemExit):
    """Unwinds the job, so that staged files are removed."""


def _on_signal(number: int, frame: object) -> NoReturn:
    raise _Signalled(number)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _on_signal)
    try:
        run_command(sys.argv[1:])
    except _Signalled as stop:
        say("Stopped.", to_stderr=True)
        os._exit(128 + stop.args[0])  # a worker thread may be deep in LAPACK, which cannot stop
    finally:
        gc.freeze()  # or Python searches every module for garbage on its way out


def run_command(arguments: list[str]) -> None:
    try:
        app(arguments, prog_name="eigenlens")
    except EigenlensError as error:
        _fail(spelt(error.message, "command"))
    except OSError as error:
        _fail(str(error))
    except MemoryError as error:
        _fail(f"Out of memory. {error} Keep fewer components, or use less data.")


def _fail(message: str) -> NoReturn:
    say(f"Error: {message}", to_stderr=True)
    sys.exit(1)
