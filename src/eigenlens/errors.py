"""The errors that eigenlens raises on purpose. Each message says what, where and what to do."""

from __future__ import annotations

import importlib
from types import ModuleType

from eigenlens.messages import spelt


class EigenlensError(Exception):
    """Base class. The command line prints these as one message, with no traceback.

    `message` has its options not yet spelt, for the command line or for a longer message.
    """

    def __init__(self, message: str) -> None:
        super().__init__(spelt(message, "python"))
        self.message = message


class InputError(EigenlensError, ValueError):
    """The data, a file or an argument cannot be used as given."""


class UnusableLabelError(InputError):
    """The labels cannot be cross-validated: one class only, or too few rows for the folds."""


class TooLargeError(EigenlensError, MemoryError):
    """The request is past a stated limit, or would not fit in memory."""


class MissingExtraError(EigenlensError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the '{extra}' extra. In the eigenlens folder, run: "
            f'pip install ".[{extra}]"'
        ) from error
