"""The findings in plain sentences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup, escape

from eigenlens.core.interpretation.annotations import Relation, encode_classes
from eigenlens.core.kinds import spectrum_positions
from eigenlens.core.names import counted
from eigenlens.messages import spelt
from eigenlens.pipeline.findings import Findings
from eigenlens.views import overview, wording
from eigenlens.views.charts.dimension import THRESHOLDS, components_for
from eigenlens.views.charts.variables import strongest

MOST_DRIVERS = 5
MOST_BANDS = 3
NOTABLE_SHARE = 0.15  # of a component's variance, for an annotation to be named
NEARLY_ALL = 0.9
# As shares of a component's largest loading: nearly as large, within a band, and not negligible.
STRONG, IN_BAND, FELT = 0.6, 0.4, 0.1


def key_figures(findings: Findings, shape: tuple[int, ...] | None) -> list[tuple[str, str]]:
    model, sweep, k = findings.full_model, findings.sweep, findings.k
    columns = "variable" if model.n_features == 1 else "variables"
    if shape:
        columns = f"{'pixels' if len(shape) == 2 else 'values'} ({'×'.join(map(str, shape))})"
    elif overview.indicators(findings).any():
        columns = "columns, once encoded"
    figures = [
        (f"{overview.total_rows(findings):,}", "rows"),
        (f"{model.n_features:,}", columns),
        (f"{k:,}", "component kept" if k == 1 else "components kept"),
        (wording.percent(model.cumulative_ratios[k - 1]), "of the variance"),
    ]
    if sweep and k in sweep.ks:
        name = f"{sweep.classifier} {sweep.metric}"
        if sweep.baseline is not None:
            verdict = "" if sweep.beats_baseline else ", not beaten"
            name += f" (baseline {wording.score(sweep, sweep.baseline)}{verdict})"
        figures.append((wording.score(sweep, sweep.score_at(k)), name))
    return figures


def paragraphs(
    findings: Findings, relations: Mapping[str, Relation], pictures: Sequence[str]
) -> dict[str, list[str]]:
    """Sentences under each heading. Those that hold markup are `Markup`; the others get escaped."""
    drivers: list[str] = []
    for i in range(overview.n_described(findings, 3)):
        inset = (
            Markup('<img class="inset" src="{}" alt="">').format(pictures[i]) if pictures else ""
        )
        share = wording.percent(findings.full_model.variance_ratios[i])
        meaning, related = (
            _meaning(findings, i, bool(pictures)),
            _annotation(findings, relations, i),
        )
        drivers.append(
            Markup("{}<b>PC{}</b> ({}) {}.{}").format(inset, i + 1, share, meaning, related)
        )
    if drivers and not findings.full_model.centered:
        drivers.append(
            "Variances and correlations on this page are about zero, not about the mean."
        )
    found = {
        "How many components": [f"{spelt(findings.reason, 'page')} {_variance_needed(findings)}"],
        "How well they predict": _prediction(findings),
        "What drives them": drivers,
        "What was done to the data": [
            note.worded("page") for note in findings.notes if note.kind != "baseline"
        ],
    }
    return {heading: sentences for heading, sentences in found.items() if sentences}


def _variance_needed(findings: Findings) -> str:
    model = findings.full_model
    counts = [(f"{share:.0%}", components_for(model, share)) for share in THRESHOLDS]
    reached = [(share, count) for share, count in counts if count]
    if not reached:
        held = wording.percent(model.cumulative_ratios[-1])
        return f"The {model.n_components:,} computed hold {held} of the variance."
    (share, count), *others = reached
    parts = [f"{share} of the variance takes {counted(count, 'component')}"]
    parts += [f"{share} takes {count:,}" for share, count in others]
    return f"Keeping {wording.listed(parts)}."


def _prediction(findings: Findings) -> list[str]:
    sweep, test = findings.sweep, findings.test
    sentences: list[str] = []
    if sweep and sweep.baseline is not None:
        k = findings.k if findings.k in sweep.ks else sweep.chosen_k
        text = Markup(
            "From {}, {} predicts {} with a held-out {} of {}. "
            "A guess that ignores the columns, the baseline, gets {}."
        ).format(
            counted(k, "component"),
            wording.learner(sweep),
            _term(overview.label_title(findings)),
            sweep.metric,
            wording.score(sweep, sweep.score_at(k)),
            wording.score(sweep, sweep.baseline),
        )
        warning = Markup(" <b>No number of components beats the baseline by more than luck.</b>")
        sentences.append(text if sweep.beats_baseline else text + warning)
    if test and test.score:
        metric, value, n_rows = test.score
        score = f"{value:.2%}" if "accuracy" in metric else wording.number(value)
        sentences.append(f"On {counted(n_rows, 'test row')} with a label, {metric} is {score}.")
    return sentences


def _meaning(findings: Findings, i: int, is_pictured: bool) -> str:
    weights, features = findings.full_model.components[i], findings.table.features
    weights = weights / np.abs(weights).max()
    is_general = np.mean(weights > FELT) >= NEARLY_ALL
    if is_pictured:
        return "mostly follows overall brightness" if is_general else "follows the pattern pictured"
    if overview.is_series(findings):
        positions = spectrum_positions(features)
        places = (
            list(map(_term, features)) if positions is None else [f"{at:g}" for at in positions]
        )
        if is_general:
            return Markup(f"rises with nearly all columns, most near {places[weights.argmax()]}")
        return _bands(weights, places)
    return _variables(weights, features)


def _variables(weights: np.ndarray, features: Sequence[str]) -> Markup:
    strong = strongest(weights, int(np.sum(np.abs(weights) >= STRONG)))
    # The strongest of each sign is named, or a contrast could read as a sum.
    firsts = np.unique(weights[strong] > 0, return_index=True)[1]
    others = np.setdiff1d(np.arange(len(strong)), firsts)[: MOST_DRIVERS - len(firsts)]
    named = strong[np.union1d(firsts, others)]
    clauses = [
        f"{verb} with {wording.listed([_term(features[j]) for j in side])}"
        for verb, side in (
            ("rises", named[weights[named] > 0]),
            ("falls", named[weights[named] < 0]),
        )
        if len(side)
    ]
    rest = len(strong) - len(named)
    tail = f"; {rest:,} more {'weighs' if rest == 1 else 'weigh'} nearly as much" if rest else ""
    return Markup(", and ".join(clauses) + tail)


def _bands(weights: np.ndarray, places: Sequence[str]) -> Markup:
    """The stretches of columns with large loadings. `places` holds no unescaped text."""
    clauses = []
    for verb, side in (("rises with the columns", weights), ("falls with those", -weights)):
        edges = np.flatnonzero(np.diff(side >= IN_BAND, prepend=False, append=False))
        bands = sorted(edges.reshape(-1, 2).tolist(), key=lambda band: -side[slice(*band)].max())
        texts = []
        for start, stop in sorted(bands[:MOST_BANDS]):
            is_narrow = stop - start <= max(1, len(places) / 6)
            peak = places[start + int(side[start:stop].argmax())]
            texts.append(
                f"near {peak}" if is_narrow else f"from {places[start]} to {places[stop - 1]}"
            )
        if rest := len(bands) - len(texts):
            texts.append(f"in {counted(rest, 'weaker band')}")
        if texts:
            clauses.append(f"{verb} {wording.listed(texts)}")
    return Markup(", and ".join(clauses))


def _annotation(findings: Findings, relations: Mapping[str, Relation], i: int) -> Markup:
    shares = {
        name: relation.shares[i]
        for name, relation in relations.items()
        if relation.shares[i] >= NOTABLE_SHARE and relation.beats_chance(i, 0.01 / len(relations))
    }
    name = max(shares, key=shares.__getitem__, default=None)
    if name is None:
        return Markup()
    if (correlations := relations[name].correlations) is not None:
        correlation = wording.signed(correlations[i])
        return Markup(" Its correlation with {} is {}.").format(_term(name), correlation)
    classes, codes = encode_classes(overview.annotation_columns(findings)[name])
    means = np.bincount(codes + 1, weights=findings.scores[:, i])[1:] / np.bincount(codes + 1)[1:]
    return Markup(" {} explains {} of it, with {} lowest and {} highest on average.").format(
        _term(name),
        f"{shares[name]:.0%}",
        _term(classes[means.argmin()]),
        _term(classes[means.argmax()]),
    )


def _term(name: str) -> Markup:
    """A user's own word, isolated so that a right-to-left name cannot reorder the sentence."""
    return Markup('<bdi class="term">') + escape(name) + Markup("</bdi>")
