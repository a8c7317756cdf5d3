"""Charts against the number of components: scree, cumulative variance, cross-validated score."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.names import counted
from eigenlens.core.results import Sweep
from eigenlens.core.rules import RULE_TITLES
from eigenlens.views import wording
from eigenlens.views.charts.marks import (
    Axis,
    Band,
    Bars,
    Chart,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Style,
)
from eigenlens.views.colours import BLUE, FAINT, INK, MUTED, ORANGE

THRESHOLDS = (0.90, 0.95, 0.99)
MOST_DOTS = 30
K_TITLE = "Number of components"


def rule_name(title: str) -> str:
    """One rule cross-validates the table's own cells, and must not be taken for the sweep."""
    return "Held-out cells" if title == RULE_TITLES["cv"] else title


def components_for(model: Model, share: float) -> int | None:
    """The fewest components that hold this share of the variance, if that many were computed."""
    reached = np.flatnonzero(model.cumulative_ratios >= share - 1e-12)
    return int(reached[0]) + 1 if len(reached) else None


def scree_chart(model: Model, k: int, rules: Mapping[str, int]) -> Chart:
    ratios = model.variance_ratios
    visible = int(np.sum(ratios[:20] > ratios[0] / 100))
    shown = min(model.n_components, max(10, visible, k + k // 2))
    ratios = ratios[:shown]
    ks = np.arange(1, shown + 1)
    marks: list[Mark] = [Bars(ks[:k], ratios[:k], BLUE, "Kept" if k < shown else "")]
    if k < shown:
        marks.append(Bars(ks[k:], ratios[k:], FAINT, "Left out"))
    marks += _rule_marks(ks, ratios, rules)
    return Chart(
        "Variance of each component",
        Axis("Component", 0.3, shown + 0.7, "whole"),
        Axis("Share of variance", 0, 1.2 * float(ratios[0]) or 1.0, "percent"),
        marks,
        tips=[(i, r, f"PC{i}: {wording.percent(r)}") for i, r in enumerate(ratios.tolist(), 1)],
    )


def cumulative_chart(model: Model, k: int | None) -> Chart:
    needed = components_for(model, THRESHOLDS[-1]) or model.n_components
    shown = min(model.n_components, max(10, int(1.2 * max(needed, k or 0))))
    shares = model.cumulative_ratios[:shown]
    ks = np.arange(1, shown + 1)
    marks: list[Mark] = [Guide("y", share) for share in THRESHOLDS]
    marks += _curve(ks, shares)
    reached: dict[int, list[str]] = {}
    for share in THRESHOLDS:
        if count := components_for(model, share):
            reached.setdefault(count, []).append(f"{share:.0%}")
    marks += [Dots(np.array([*reached]), shares[[count - 1 for count in reached]], INK, 3.5)]
    if k:
        marks += _choice(k, shares[k - 1], f"{k} kept: {wording.percent(shares[k - 1])}")
    for count, texts in reversed(reached.items()):  # the last has the least room
        marks.append(Note(count, shares[count - 1], f"{wording.listed(texts)} at {count}"))
    # A curve that starts high would leave most of the chart empty.
    floor = np.floor(10 * shares[0] - 1) / 10 if shares[0] > 0.5 else 0.0
    return Chart(
        "Cumulative variance",
        _k_axis(ks),
        Axis("Share of variance kept", floor, 1 + 0.1 * (1 - floor), "percent"),
        marks,
        tips=[
            (i, share, f"{counted(i, 'component')}: {wording.percent(share)}")
            for i, share in enumerate(shares.tolist(), 1)
        ],
    )


def sweep_chart(
    sweep: Sweep, rules: Mapping[str, int], kept: int | None = None, with_baseline: bool = True
) -> Chart:
    ks, mean, error = sweep.ks, sweep.mean, sweep.standard_error
    chosen, best, x = sweep.chosen_k, sweep.best_k, _k_axis(ks)
    marks: list[Mark] = [Band(ks, mean - error, mean + error), *_curve(ks, mean)]
    # A label that tells nothing chooses nothing.
    verdicts = {}
    if sweep.beats_baseline or sweep.baseline is None:
        verdicts[chosen] = f"{chosen} chosen" if kept in (None, chosen) else f"enough at {chosen}"
    if kept is not None and kept in ks:
        verdicts = {kept: f"{kept} kept"} | verdicts
    stressed = next(iter(verdicts), None)
    verdicts.setdefault(best, f"best at {best}")
    dots: list[Mark] = []
    for k, verdict in verdicts.items():
        value = sweep.score_at(k)
        colour, radius = (ORANGE, 5.0) if k == stressed else (INK, 3.5)
        dots.append(Dots(np.array([k]), np.array([value]), colour, radius))
        text = f"{verdict}: {wording.score(sweep, value)}"
        marks.append(Note(k, value, text, colour, bold=k == stressed))
    heights = [*(mean - error), *(mean + error)]
    if with_baseline and sweep.baseline is not None and np.isfinite(sweep.baseline):
        text = f"baseline: {wording.score(sweep, sweep.baseline)}"
        marks += [Guide("y", sweep.baseline), Note(x.high, sweep.baseline, text, MUTED)]
        heights.append(sweep.baseline)
    return Chart(
        f"{wording.capitalised(sweep.classifier)} {sweep.metric} by cross-validation",
        x,
        _score_axis(sweep, np.array(heights)),
        [*marks, *_rule_marks(ks, mean, rules), *dots],
        tips=[
            (k, m, f"k = {k}: {wording.score(sweep, m)} ± {wording.score(sweep, e)}")
            for k, m, e in zip(ks.tolist(), mean.tolist(), error.tolist(), strict=True)
            if np.isfinite(m)
        ],
    )


def plateau_chart(sweep: Sweep, kept: int | None = None) -> Chart | None:
    """The top of the curve enlarged, where the chart is so tall that the band cannot be seen."""
    band = 12 * np.nanmedian(sweep.std)
    near = (sweep.mean >= np.nanmax(sweep.mean) - band) | (sweep.ks == sweep.chosen_k)
    floor = np.nanmin([*sweep.mean, np.nan if sweep.baseline is None else sweep.baseline])
    if near.sum() < 5 or np.nanmax(sweep.mean) - floor < 3 * band or band == 0:
        return None
    top = replace(sweep, ks=sweep.ks[near], scores=sweep.scores[near])
    chart = sweep_chart(top, {}, kept, with_baseline=False)
    return replace(chart, title="The top of the curve, enlarged")


def _score_axis(sweep: Sweep, heights: np.ndarray) -> Axis:
    low, high = float(np.nanmin(heights)), float(np.nanmax(heights))
    room = high - low or 0.05
    title = f"{wording.capitalised(sweep.metric)} ± standard error"
    style: Style = "percent" if wording.is_share(sweep) else "plain"
    return Axis(title, low - 0.06 * room, high + 0.14 * room, style)


def _k_axis(ks: np.ndarray) -> Axis:
    room = max(0.4, 0.03 * float(ks[-1] - ks[0]))
    return Axis(K_TITLE, float(ks[0]) - room, float(ks[-1]) + room, "whole")


def _curve(ks: np.ndarray, values: np.ndarray) -> list[Mark]:
    return [Line(ks, values), Dots(ks, values)] if len(ks) <= MOST_DOTS else [Line(ks, values)]


def _choice(k: int, value: float, text: str) -> list[Mark]:
    dot = Dots(np.array([k]), np.array([value]), ORANGE, 5.0)
    return [dot, Note(k, value, text, ORANGE, bold=True)]


def _rule_marks(ks: np.ndarray, values: np.ndarray, rules: Mapping[str, int]) -> list[Mark]:
    marks: list[Mark] = []
    for k in sorted(set(rules.values()) & set(ks[np.isfinite(values)].tolist())):
        titles = [rule_name(title) for title, count in rules.items() if count == k]
        text = ", ".join(titles) if len(titles) <= 2 else f"{len(titles)} rules"
        value = values[ks == k]
        marks.append(Dots(np.array([k]), value, MUTED))
        marks.append(Note(k, value[0], f"{text}: {k}", MUTED, minor=True))
    return marks
