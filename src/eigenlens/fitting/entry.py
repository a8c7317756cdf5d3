"""The one way in: outliers, gaps, the decomposition, and the rule for k."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeGuard

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.core.rules import RULES, Scree, parallel_analysis
from eigenlens.errors import InputError
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.holdout import holdout_rank
from eigenlens.fitting.imputation import fit_with_gaps
from eigenlens.fitting.settings import Settings, recall_share
from eigenlens.messages import option
from eigenlens.sources import resident
from eigenlens.sources.base import GapError, Resident, Source
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.scoring import filled


def fit(
    source: Source, settings: Settings, moments: Moments | None = None
) -> tuple[Model, Moments]:
    """The model, and the moments behind it. Pass full `moments` where they are already known."""
    rule = settings.n_components
    if settings.robust:
        source = _without_outliers(source, settings)
    if not isinstance(rule, str):
        return _fit_all(source, settings, moments)
    model, moments = _fit_all(source, replace(settings, n_components=None), moments)
    count = count_by_rule(rule, model, _whole(source, model), settings.seed)
    return model.truncated(max(count, 1)), moments


def _fit_all(source: Source, settings: Settings, moments: Moments | None) -> tuple[Model, Moments]:
    if _needs_filling(source, settings):
        return fit_with_gaps(source, settings, settings.gap_rank)
    try:
        return decompose(source, settings, moments)
    except GapError as error:
        if settings.missing == "error":
            raise
        raise GapError(
            error.where,
            "Data that is not in memory cannot be imputed while it is fitted: fit on a sample, "
            "and fill each part with that model's impute.",
        ) from error


def _needs_filling(source: Source, settings: Settings) -> TypeGuard[Resident]:
    return settings.missing == "impute" and isinstance(source, Resident) and has_gaps(source.values)


def _whole(source: Source, model: Model) -> Source:
    """The source with its gaps filled, if the model met any."""
    if model.gap_axes is None or not isinstance(source, Resident):
        return source
    return resident(filled(model, source.values), source.weights, model.feature_names)


def _without_outliers(source: Source, settings: Settings) -> Resident:
    """The same rows, with no weight on those that would bend the fit."""
    from eigenlens.fitting.robust import robust_weights

    if not isinstance(source, Resident):
        raise InputError(
            f"{option('robust', True)} compares rows with one another, so it needs all of them in "
            "memory. Fit a sample."
        )
    weights = robust_weights(source, settings) * (1.0 if source.weights is None else source.weights)
    return resident(source.values, weights, settings.feature_names)


def count_by_rule(rule: str, model: Model, source: Source, seed: int = 0) -> int:
    """The k that a rule gives, which may be 0, for a model that holds every component."""
    if not model.deviations.any():
        return 0
    if share := recall_share(rule):
        from eigenlens.fitting.recall import count_for_recall

        return count_for_recall(model, source, share)
    if rule == "cv":
        if not isinstance(source, Resident):
            raise InputError(
                "The 'cv' rule holds out parts of the data, so it needs all of it in memory. "
                "Use another rule, such as 'parallel', or give a count."
            )
        return holdout_rank(source, model, seed)
    n_rows = model.n_samples + (not model.centered)  # the rules take one off for the mean
    scree = Scree.of(model.variance_ratios, _free_shares(model), n_rows)
    if model.residual_deviation > 0:  # of the rules, only the elbow can do with part of a spectrum
        scree = replace(scree, shares=scree.shares[: model.n_components])
    return parallel_analysis(scree, seed) if rule == "parallel" else RULES[rule](scree)


def _free_shares(model: Model) -> np.ndarray:
    """The share of the variance that each dimension would have if the variables were unrelated.

    The L levels of a categorical variable add up to 1, so they span only L - 1 dimensions. Their
    weights give each of those the same variance.
    """
    shares = (model.column_deviations / model.scale / model.total_deviation) ** 2
    if model.indicator_weights is None:
        return shares
    levels = model.indicator_weights > 0
    free = np.count_nonzero(model.mean[levels]) - round(model.mean[levels].sum())
    return np.append(shares[~levels], np.full(free, shares[levels].sum() / max(free, 1)))
