"""What is done to a table before its PCA: a step a file, each behind `Step`."""

from __future__ import annotations

from collections.abc import Sequence

from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.messages import option
from eigenlens.sources.partitioned import Parts
from eigenlens.steps.base import Step
from eigenlens.steps.derivative import Derivative
from eigenlens.steps.encode import Encode
from eigenlens.steps.log import Log
from eigenlens.steps.snv import Snv
from eigenlens.steps.top import Top
from eigenlens.steps.total import Total
from eigenlens.steps.unit import Unit

__all__ = [
    "STEPS",
    "Encode",
    "Log",
    "Step",
    "Top",
    "Total",
    "apply_steps",
    "learn_steps",
    "parse_steps",
]

STEPS: dict[str, type[Step]] = {
    step.name: step for step in (Total, Log, Top, Snv, Derivative, Unit, Encode)
}


def parse_steps(words: Sequence[str]) -> tuple[Step, ...]:
    """Steps from words such as "log" and "top:2000". "none" stands for no step."""
    steps = []
    for word in words:
        name, colon, number = str(word).lower().partition(":")
        if name == "none" and len(words) == 1:
            continue
        if STEPS.get(name, Encode) is Encode or (colon and not number.isdecimal()):
            raise InputError(
                f"{option('steps', word)} is not a step. Choose from total, log, top:N, snv, "
                "derivative, derivative:ORDER and unit, or give none alone."
            )
        steps.append(STEPS[name].of(int(number) if colon else None))
    return tuple(steps)


def learn_steps(
    steps: Sequence[Step], blocks: Parts[Table]
) -> tuple[tuple[Step, ...], Parts[Table]]:
    """Each step learnt from what those before it give, and the blocks after them all."""
    learnt = []
    for step in steps:
        learnt.append(step.learn(blocks))
        blocks = blocks.map(learnt[-1].apply)
    return tuple(learnt), blocks


def apply_steps(steps: Sequence[Step], table: Table) -> Table:
    for step in steps:
        table = step.apply(table)
    return table
