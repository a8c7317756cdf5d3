"""A fit in a few lines, for a person or as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.names import listed
from eigenlens.core.results import Sweep
from eigenlens.core.schema import Schema
from eigenlens.views.wording import counted, percent


@dataclass(frozen=True, eq=False)
class Summary:
    model: Model
    layout: Schema
    notes: Sequence[str] = ()
    reason: str = ""
    rules: Mapping[str, int] = field(default_factory=dict)
    sweep: Sweep | None = None

    def lines(self) -> list[str]:
        model = self.model
        how = "centred and scaled" if model.scaled else "centred"
        shares = ", ".join(
            f"{name} {percent(ratio)}"
            for name, ratio in zip(model.component_names[:3], model.variance_ratios, strict=False)
        )
        lines = [
            f"{counted(model.n_samples, 'row')}, {counted(model.n_features, 'feature')}, {how}.",
            *self.notes,
            self.reason or f"Kept {counted(model.n_components, 'component')}.",
            f"Variance kept: {percent(model.variance_ratios.sum())} ({shares}).",
        ]
        if self.rules:
            answers = ", ".join(f"{title} {k}" for title, k in self.rules.items())
            lines.append(f"Without labels: {answers}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        model, sweep = self.model, self.sweep
        record = {
            "n_rows": model.n_samples,
            "n_features": model.n_features,
            "features": list(self.layout.features),
            "label": self.layout.label,
            "n_components": model.n_components,
            "explained_variance": _numbers(model.variances),
            "explained_variance_ratio": _numbers(model.variance_ratios),
            "solver": model.solver,
            "scaled": model.scaled,
            "notes": list(self.notes),
        }
        if self.reason:
            record |= {"reason": self.reason, "rules": dict(self.rules)}
        if sweep is not None:
            record["sweep"] = {
                "ks": sweep.ks.tolist(),
                "mean": _numbers(sweep.mean),
                "std": _numbers(sweep.std),
                "best_k": sweep.best_k,
                "chosen_k": sweep.chosen_k,
                "classifier": sweep.classifier,
                "metric": sweep.metric,
                "n_rows": sweep.n_rows,
                "sampled_from": sweep.sampled_from,
            }
        return record


def _numbers(values: np.ndarray) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]  # JSON has no inf


def notes_on_units(model: Model, layout: Schema) -> list[str]:
    """Say so where a few columns decide the result by the size of their numbers alone."""
    spreads = model.column_deviations
    if model.scaled or layout.image_shape or not spreads.any():
        return []
    typical = np.quantile(spreads[spreads > 0], 0.5, method="lower")
    order = np.argsort(-spreads, kind="stable")[: max(5, len(spreads) // 20)]
    large = order[spreads[order] > 4 * typical]
    shares = np.cumsum((spreads[large] / model.total_deviation) ** 2)
    if not len(large) or shares[-1] < 0.6:
        return []
    count = int(np.argmax(shares >= 0.9 * shares[-1])) + 1
    names = listed([layout.features[i] for i in large[:count]])
    return [
        f"{names} alone hold{'s' * (count == 1)} {percent(shares[count - 1])} of the variance. "
        "If the columns are in different units, add --scale."
    ]
