"""The report's small tables: the rules, the worst predictions and the strongest loadings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eigenlens.core.interpretation.quality import variable_correlations
from eigenlens.core.results import Confusion
from eigenlens.core.rules import RULE_TITLES
from eigenlens.pipeline.findings import Findings
from eigenlens.views import wording
from eigenlens.views.charts.dimension import rule_name
from eigenlens.views.charts.predictions import ordered_counts
from eigenlens.views.charts.variables import strongest

MOST_BARS = 10
MOST_MISTAKES = 8
RULE_MEANINGS = {
    "mle": "The most probable count, if the rest is noise of one size",
    "gavish-donoho": "Those above the threshold that removes noise best",
    "parallel": "Those larger than independent columns would give",
    "broken-stick": "Those larger than a random split of the variance would give",
    "kaiser": "Those with more variance than an average column",
    "elbow": "Those before the curve flattens",
    "cv": "Best predicts each cell from the rest of its row; uses no label",
}


class Rule(NamedTuple):
    k: int
    title: str
    meaning: str
    variance: str
    score: str


class Mistake(NamedTuple):
    truth: int  # positions among the classes
    guess: int
    truth_name: str
    guess_name: str
    n_rows: int
    share: float


class Error(NamedTuple):
    position: int
    name: str
    measured: float
    predicted: float


class Bar(NamedTuple):
    name: str
    loading: float
    length: float  # as a share of the longest
    correlation: float


def rules(findings: Findings) -> list[Rule]:
    """Each rule's k with what it would give, and the k kept, in order of k."""
    shares, sweep = findings.full_model.cumulative_ratios, findings.sweep
    meanings = {title: RULE_MEANINGS.get(rule, "") for rule, title in RULE_TITLES.items()}
    entries = [
        (k, rule_name(title), meanings.get(title, "")) for title, k in findings.rules.items()
    ]
    return [
        Rule(
            k,
            title,
            meaning,
            wording.percent(shares[k - 1]) if 0 < k <= len(shares) else "–",
            wording.score(sweep, sweep.score_at(k)) if sweep and k in sweep.ks else "–",
        )
        for k, title, meaning in sorted([*entries, (findings.k, "Kept", "")], key=lambda e: e[0])
    ]


def commonest_mistakes(confusion: Confusion) -> list[Mistake]:
    names, counts = ordered_counts(confusion)
    mistakes = counts * ~np.eye(len(names), dtype=bool)
    worst = np.unravel_index(strongest(mistakes.ravel(), MOST_MISTAKES), counts.shape)
    return [
        Mistake(i, j, names[i], names[j], counts[i, j], counts[i, j] / counts[i].sum())
        for i, j in zip(*worst, strict=True)
        if mistakes[i, j]
    ]


def largest_errors(findings: Findings, among: np.ndarray) -> list[Error]:
    """Of a regression's held-out predictions for these rows."""
    assert findings.sweep is not None
    measured = np.asarray(findings.table.labels, float)
    predicted = np.asarray(findings.sweep.predictions, float)
    return [
        Error(i, wording.row_title(findings.table.row_names, i), measured[i], predicted[i])
        for i in among[strongest((predicted - measured)[among], MOST_MISTAKES)].tolist()
    ]


def loading_bars(findings: Findings, count: int) -> list[list[Bar]]:
    """For each leading component, its strongest variables."""
    model, features = findings.full_model.truncated(count), findings.table.features
    correlations, largest = variable_correlations(model), np.abs(model.components).max(initial=0)
    return [
        [
            Bar(features[j], axis[j], abs(axis[j]) / largest, correlations[j, i])
            for j in strongest(axis, MOST_BARS)
        ]
        for i, axis in enumerate(model.components)
    ]
