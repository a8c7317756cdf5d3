"""The one way in: gaps, then the decomposition, then the rule for k."""

from __future__ import annotations

from dataclasses import replace

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.core.rules import RULES, Scree, parallel_analysis
from eigenlens.errors import InputError
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.holdout import holdout_rank
from eigenlens.fitting.imputation import impute
from eigenlens.fitting.settings import Settings
from eigenlens.sources.base import GapError, Resident, Source
from eigenlens.sources.gaps import has_gaps


def fit(
    source: Source, settings: Settings, moments: Moments | None = None
) -> tuple[Model, Moments]:
    """The model, and the moments behind it. Pass full `moments` where they are already known."""
    if settings.missing == "impute" and isinstance(source, Resident) and has_gaps(source.values):
        source, gap_axes = impute(source, settings)
        model, moments = fit(source, settings)
        return replace(model, gap_axes=gap_axes), moments
    rule = settings.n_components
    if isinstance(rule, str):
        settings = replace(settings, n_components=None)
    try:
        model, moments = decompose(source, settings, moments)
    except GapError as error:
        if settings.missing == "error":
            raise
        raise GapError(
            error.where,
            "Data that is not in memory cannot be imputed while it is fitted: fit on a sample, "
            "and fill each part with that model's impute.",
        ) from error
    if not isinstance(rule, str):
        return model, moments
    return model.truncated(count_by_rule(rule, model, source, settings.seed)), moments


def count_by_rule(rule: str, model: Model, source: Source, seed: int = 0) -> int:
    """The k that a rule gives, at least 1, for a model that holds every component of `source`."""
    if not model.deviations.any():
        return 1
    if rule == "cv":
        if not isinstance(source, Resident):
            raise InputError(
                "The 'cv' rule holds out parts of the data, so it needs all of it in memory. "
                "Use another rule, such as 'parallel', or give a count."
            )
        return holdout_rank(source, model, seed)
    columns = model.column_deviations / model.scale / model.total_deviation
    scree = Scree.of(model.variance_ratios, columns**2, model.n_samples)
    if model.residual_deviation > 0:  # of the rules, only the elbow can do with part of a spectrum
        scree = replace(scree, shares=scree.shares[: model.n_components])
    return max(1, parallel_analysis(scree, seed) if rule == "parallel" else RULES[rule](scree))
