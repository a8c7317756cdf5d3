"""Numbers and lists as a reader would write them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.results import Sweep

SHORT = 24  # letters of a name on a chart
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ufffe\uffff]")


def percent(share: float) -> str:
    """Never rounds a part to nothing, or to the whole."""
    if 1e-12 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1 - 1e-12:
        return ">99.9%"
    return "100%" if share >= 0.9995 else f"{share:.1%}"


def number(value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return (f"{value:,.0f}" if 999.95 <= abs(value) < 1e9 else f"{value:.4g}").replace("-", "−")


def signed(value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:+.2f}".replace("-", "−") if abs(value) >= 0.005 else "0.00"


def listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def short_names(names: Sequence[str], length: int = SHORT) -> list[str]:
    """For a place with little room. Names that differ still differ."""
    names = [_UNPRINTABLE.sub(" ", name) for name in names]
    if all(re.search(r"[/\\].+\.[A-Za-z]\w{1,3}$", name) for name in names):
        # Of a file's path, keep as few folders as tell it from the others.
        parts = [re.split(r"[/\\]", name) for name in names]
        tails = (["/".join(each[-depth:]) for each in parts] for depth in (1, 2, 3))
        names = next((tail for tail in tails if len(set(tail)) == len(set(names))), names)
    short = _shortened_apart(set(names), length)
    return [short[name] for name in names]


def _shortened_apart(names: set[str], length: int) -> dict[str, str]:
    tail = length // 3
    alike = defaultdict(list)
    for name in names:
        fits = len(name) <= length
        alike[name if fits else f"{name[: length - tail - 1]}…{name[-tail:]}"].append(name)
    short = {}
    for text, group in alike.items():
        if len(group) == 1:
            short[group[0]] = text
            continue
        # Show the words where they part, in place of the end that they share.
        shared = commonprefix(group)  # noqa: RUF071 (these are names, not paths)
        start = len(re.sub(r"[^\W_]{0,8}$", "", shared))
        rests = {name[start:] for name in group}
        apart = _shortened_apart(rests, length - tail if start else length + tail)
        short |= {name: f"{name[:tail]}…" * (start > 0) + apart[name[start:]] for name in group}
    return short if len(set(short.values())) == len(names) else {name: name for name in names}


def component_title(model: Model, component: int) -> str:
    return f"PC{component + 1} ({percent(model.variance_ratios[component])})"


def row_title(row_names: np.ndarray | None, row: int) -> str:
    return f"Row {row + 1:,}" if row_names is None else str(row_names[row])


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def axis_title(model: Model, component: int) -> str:
    return f"PC{component + 1} ({percent(model.variance_ratios[component])} of variance)"


def is_share(sweep: Sweep) -> bool:
    return "accuracy" in sweep.metric


def score(sweep: Sweep, value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:.2%}" if is_share(sweep) else f"{value:.4g}".replace("-", "−")


def learner(sweep: Sweep) -> str:
    name = "a linear model" if sweep.classifier == "linear" else sweep.classifier
    settings = ", ".join(f"{key} = {value}" for key, value in sweep.settings.items())
    return f"{name} ({settings})" if settings else name
