"""Numbers and lists as a reader would write them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eigenlens.core.model import Model
from eigenlens.core.names import counted as counted
from eigenlens.core.results import Sweep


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


def shortened(text: str, length: int = 40) -> str:
    """For a place with no room. The end stays, as it often tells similar names apart."""
    return text if len(text) <= length else f"{text[: length - 11]}…{text[-10:]}"


def axis_title(model: Model, component: int) -> str:
    return f"PC{component + 1} ({percent(model.variance_ratios[component])} of variance)"


def is_share(sweep: Sweep) -> bool:
    return "accuracy" in sweep.metric


def score(sweep: Sweep, value: float) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{value:.2%}" if is_share(sweep) else f"{value:.4g}".replace("-", "−")
