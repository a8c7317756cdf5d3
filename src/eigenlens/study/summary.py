"""Findings in a few lines, for a person or as JSON."""

from __future__ import annotations

import numpy as np

from eigenlens.core.names import counted
from eigenlens.core.results import json_numbers
from eigenlens.messages import Interface
from eigenlens.pipeline.findings import Findings
from eigenlens.steps import Encode
from eigenlens.views.wording import number, percent


def summary_lines(findings: Findings, interface: Interface) -> list[str]:
    model, sweep = findings.model, findings.sweep
    shares = ", ".join(
        f"{name} {percent(ratio)}"
        for name, ratio in zip(model.component_names[:3], model.variance_ratios, strict=False)
    )
    n_rows = findings.n_rows or model.n_samples
    lines = [
        f"{counted(n_rows, 'row')}, {counted(model.n_features, 'feature')}.",
        *(note.worded(interface) for note in findings.notes),
        findings.reason or f"Kept {counted(model.n_components, 'component')}.",
        f"Variance kept: {percent(model.variance_ratios.sum())} ({shares}).",
    ]
    if sweep is not None and findings.k in sweep.ks:
        score = f"{sweep.classifier} {sweep.metric} {sweep.score_at(findings.k):.4f}"
        if sweep.rmse is not None:
            score += f", RMSE {number(sweep.rmse[sweep.ks == findings.k][0])}"
        lines.append(f"Cross-validated: {score}; a guess gets {sweep.baseline:.4f}.")
    if findings.test is not None and findings.test.score is not None:
        lines.append(test_line(*findings.test.score))
    if findings.rules:
        answers = ", ".join(f"{title} {k}" for title, k in findings.rules.items())
        lines.append(f"Without labels: {answers}.")
    return lines


def test_line(metric: str, score: float, n_rows: int) -> str:
    return f"On {counted(n_rows, 'test row')} with a label: {metric} {score:.4f}."


def summary_record(findings: Findings) -> dict[str, object]:
    fitted, model = findings.fitted, findings.model
    record = {
        "n_rows": findings.n_rows or model.n_samples,
        "n_features": model.n_features,
        "features": list(fitted.features),
        "label": fitted.schema.label,
        "n_components": model.n_components,
        "explained_variance": json_numbers(model.variances),
        "explained_variance_ratio": json_numbers(model.variance_ratios),
        "solver": model.solver,
        "scaled": model.scaled,
        "steps": [str(step) for step in fitted.steps if not isinstance(step, Encode)],
        "encoded": list(fitted.schema.categorical),
        "notes": [note.worded("command") for note in findings.notes],
    }
    if findings.reason:
        record |= {"reason": findings.reason, "rules": dict(findings.rules)}
    if findings.sweep is not None:
        record["sweep"] = findings.sweep.to_dict()
    if findings.test is not None and findings.test.score is not None:
        metric, score, n_rows = findings.test.score
        record["test"] = {
            "metric": metric,
            "score": json_numbers(np.array([score]))[0],
            "n_rows": n_rows,
        }
    return record
