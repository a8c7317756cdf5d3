"""The charts and small tables of the report's sections."""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.interpretation.quality import variable_correlations
from eigenlens.core.results import Findings, Sweep
from eigenlens.views import wording
from eigenlens.views.charts import dimension, rows, variables
from eigenlens.views.charts.marks import Chart
from eigenlens.views.colours import MOST_CLASSES, Classes
from eigenlens.views.outliers import outlier_terms
from eigenlens.views.report.pictures import stills
from eigenlens.views.residuals import dense_rows
from eigenlens.views.subject import MOST_DESCRIBED, Subject
from eigenlens.views.tables import loadings_frame, variance_table

MOST_BARS = 10
MOST_LISTED = 8
MOST_VARIANCE_ROWS = 8


def charts(subject: Subject) -> dict[str, Chart]:
    findings = subject.findings
    model, table = findings.full_model, findings.table
    found = {
        "scree": dimension.scree_chart(model, findings.k, findings.rules),
        "cumulative": dimension.cumulative_chart(model, findings.k),
    }
    if findings.sweep:
        found["sweep"] = dimension.sweep_chart(findings.sweep, findings.rules, findings.k)
        if plateau := dimension.plateau_chart(findings.sweep, findings.k):
            found["plateau"] = plateau
    if subject.positions is not None and subject.n_axes:
        shown = range(subject.leading(4))
        found["spectrum"] = variables.spectrum_chart(
            model, table.features, subject.positions, shown
        )
    if model.n_features == 2 and subject.n_axes:
        found["projection"] = rows.projection_chart(model, table.values, table.features)
    elif subject.has_plain_variables and subject.n_axes > 1:
        found["circle"] = variables.circle_chart(model, table.features, (0, 1))
    return found


def rules(findings: Findings) -> list[dict[str, Any]]:
    """Each rule's k with what it would give, and the k kept, in order of k."""
    shares, sweep = variance_table(findings)["cumulative_ratio"], findings.sweep
    entries = [(title, k, False) for title, k in findings.rules.items()]
    return [
        {
            "title": title,
            "k": k,
            "kept": kept,
            "variance": wording.percent(shares[k - 1]) if 0 < k <= len(shares) else "–",
            "score": wording.score(sweep, sweep.mean[sweep.ks == k][0])
            if sweep and k in sweep.ks
            else "–",
        }
        for title, k, kept in sorted([*entries, ("Kept", findings.k, True)], key=lambda e: e[1])
    ]


def variances(findings: Findings) -> list[dict[str, Any]]:
    return variance_table(findings).head(MOST_VARIANCE_ROWS).to_dicts()


def confusion(sweep: Sweep | None) -> dict[str, Any] | None:
    if sweep is None or sweep.confusion is None:
        return None
    names, places = encode_classes(sweep.confusion.classes)
    counts = sweep.confusion.counts[np.ix_(np.argsort(places), np.argsort(places))]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    wrong = shares * ~np.eye(len(names), dtype=bool)
    mistakes = counts * (wrong > 0)
    worst = variables.strongest(mistakes.ravel(), MOST_LISTED)
    worst = worst[mistakes.ravel()[worst] > 0]
    # Mistakes get a scale of their own, or a good classifier's would all look white.
    depth = np.where(wrong > 0, np.sqrt(wrong / max(wrong.max(), 0.05)), shares)
    return {
        "names": names,
        "counts": counts.tolist() if len(names) <= MOST_CLASSES else None,
        "depth": depth,
        "n_wrong": int(mistakes.sum()),
        "n_rows": int(counts.sum()),
        "pairs": [
            {"truth": names[i], "guess": names[j], "count": counts[i, j], "share": shares[i, j]}
            for i, j in zip(*np.unravel_index(worst, counts.shape), strict=True)
        ],
    }


def loadings(subject: Subject) -> list[dict[str, Any]]:
    """For each leading component, its strongest variables."""
    if not subject.has_plain_variables or not subject.n_axes:
        return []
    model = subject.findings.full_model.truncated(subject.leading(MOST_DESCRIBED))
    features = subject.findings.table.features
    table, correlations = loadings_frame(model, features), variable_correlations(model)
    weights = table.drop("feature").to_numpy()
    largest = np.abs(weights).max()
    return [
        {
            "title": wording.axis_title(model, i),
            "bars": [
                {
                    "name": features[j],
                    "loading": weights[j, i],
                    "length": abs(weights[j, i]) / largest,
                    "correlation": correlations[j, i],
                }
                for j in variables.strongest(weights[:, i], MOST_BARS)
            ],
        }
        for i in range(model.n_components)
    ]


def outlying_rows(subject: Subject) -> list[dict[str, Any]]:
    """The farthest rows, each with its pictures or the variables that put it there."""
    outliers, table = subject.outliers, subject.findings.table
    if outliers is None or not len(worst := outliers.worst(MOST_LISTED)):
        return []
    model, groups = subject.findings.model, subject.colouring
    terms = outlier_terms(model, dense_rows(table.values, worst))
    entries = []
    for place, row in enumerate(worst):
        t2, spe = outliers.t2[row], outliers.spe[row]
        by_error = spe / outliers.spe_limit >= np.nan_to_num(t2 / outliers.t2_limit)
        parts = terms["spe" if by_error else "t2"][place]
        values = terms["value"][place]
        usual = terms["restored"][place] if by_error else model.mean
        causes = [j for j in np.argsort(-parts)[:2] if parts[j] >= parts.max() / 3]
        swatch = groups.swatches[groups.codes[row]] if isinstance(groups, Classes) else None
        entry = {
            "name": rows.row_title(table.row_names, row),
            "label": swatch.name if swatch and swatch.is_class else "",
            "t2": t2,
            "spe": spe,
            "against": "expected" if by_error else "mean",
            "causes": [(table.features[j], values[j], usual[j]) for j in causes],
        }
        if subject.image_shape:
            pair = np.stack([values, terms["restored"][place]])
            entry["pictures"] = stills(pair, subject.image_shape, table.values)
        entries.append(entry)
    return entries
