"""The unusual rows, each with what puts it there."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous
from eigenlens.pipeline.findings import Findings
from eigenlens.screening import Diagnostics
from eigenlens.screening.residuals import dense_rows
from eigenlens.views import overview, wording
from eigenlens.views.images import brightness_range
from eigenlens.views.report.pictures import stills

MOST_LISTED = 8
MOST_EXPLAINED = 5000
MOST_EXPLAINED_CELLS = 5_000_000


@dataclass(frozen=True)
class UnusualRow:
    position: int
    name: str
    label: str
    causes: list[tuple[str, str]]  # a variable, and what is odd about it
    pictures: list[str]  # as it is, and as restored


def farthest_rows(findings: Findings, shape: tuple[int, ...] | None) -> list[UnusualRow]:
    found, table = findings.diagnostics, findings.table
    if found is None or not len(worst := found.worst(MOST_LISTED)):
        return []
    labels = [""] * len(worst)
    if table.labels is not None and not is_continuous(table.labels):
        names, codes = encode_classes(table.labels[worst])
        labels = [[*names, ""][code] for code in codes]
    causes = [[] for _ in worst] if shape else _causes(findings, found, worst)
    pictures: list[list[str]] = [[] for _ in worst]
    if shape:
        sides = (dense_rows(table.values, worst), found.restored(worst))
        levels = brightness_range(table)
        pictures = list(
            map(list, zip(*(stills(rows, shape, levels) for rows in sides), strict=True))
        )
    return [
        UnusualRow(
            int(row), wording.row_title(table.row_names, row), labels[i], causes[i], pictures[i]
        )
        for i, row in enumerate(worst)
    ]


def n_explained(findings: Findings) -> int:
    return max(MOST_LISTED, min(MOST_EXPLAINED, MOST_EXPLAINED_CELLS // findings.model.n_features))


def cause_column(findings: Findings, found: Diagnostics, shown: np.ndarray) -> dict[str, object]:
    worst = found.worst(n_explained(findings))
    places = np.full(findings.table.n_rows, -1)
    places[worst] = np.arange(len(worst))
    texts = ["; ".join(map(" ".join, causes)) for causes in _causes(findings, found, worst)]
    return {"title": "Unusual because", "names": texts, "classes": places[shown]}


def _causes(
    findings: Findings, found: Diagnostics, rows: np.ndarray
) -> list[list[tuple[str, str]]]:
    features, is_indicator = findings.table.features, overview.indicators(findings)

    def oddity(column: int, measured: float, expected: float) -> str:
        if is_indicator[column]:
            return f"is {'true' if measured > 0.5 else 'false'}, which is rare for such a row"
        return f"is {wording.number(measured)}, expected {wording.number(expected)}"

    return [
        [(features[cause.column], oddity(*cause)) for cause in causes]
        for causes in (found.causes(rows) if len(rows) else [])
    ]
