"""The findings in plain sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
from markupsafe import Markup, escape

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.interpretation.quality import loadings
from eigenlens.core.results import Findings
from eigenlens.views import wording
from eigenlens.views.charts.dimension import THRESHOLDS, components_for
from eigenlens.views.charts.variables import strongest
from eigenlens.views.report.pictures import component_picture
from eigenlens.views.subject import Subject

MOST_DRIVERS = 5
# Advice for whoever ran the command, and of no use to whoever is sent the report.
OVERRIDE_HINT = re.compile(r" \(--[\w, -]+ overrides?\)")
NOTABLE_SHARE = 0.15  # of a component's variance, for an annotation to be named


def key_figures(subject: Subject) -> list[tuple[str, str]]:
    findings = subject.findings
    model, sweep, shape = findings.full_model, findings.sweep, subject.image_shape
    columns = "variable" if model.n_features == 1 else "variables"
    if shape:
        columns = f"{'pixels' if len(shape) == 2 else 'values'} ({'×'.join(map(str, shape))})"
    figures = [
        (f"{model.n_samples:,}", "rows"),
        (f"{model.n_features:,}", columns),
        (f"{findings.k:,}", "component kept" if findings.k == 1 else "components kept"),
        (wording.percent(model.cumulative_ratios[findings.k - 1]), "of the variance"),
    ]
    if sweep and findings.k in sweep.ks:
        score = wording.score(sweep, sweep.mean[sweep.ks == findings.k][0])
        figures.append((score, f"{sweep.classifier} {sweep.metric}"))
    return figures


def paragraphs(subject: Subject) -> dict[str, list[str]]:
    """Sentences under each heading. Those that hold markup are `Markup`; the others get escaped."""
    findings = subject.findings
    found: dict[str, list[str]] = {
        "How many components": [f"{findings.reason} {_variance_needed(findings)}"],
        "What drives them": [_component(subject, i) for i in range(subject.leading(3))],
        "What was done to the data": list(_treatment(findings)),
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
    parts = [f"{share} of the variance takes {wording.counted(count, 'component')}"]
    parts += [f"{share} takes {count:,}" for share, count in others]
    return f"Keeping {wording.listed(parts)}."


def _component(subject: Subject, i: int) -> Markup:
    model = subject.findings.full_model
    weights = loadings(model.truncated(i + 1))[:, i]
    opening = Markup("<b>PC{}</b> ({})").format(i + 1, wording.percent(model.variance_ratios[i]))
    if subject.image_shape:
        source = component_picture(model, i, subject.image_shape)
        opening = Markup('<img class="inset" src="{}" alt="">').format(source) + opening
        plain = _is_one_sided(weights)
        drivers = "mostly follows overall brightness" if plain else "is the contrast pictured"
    elif subject.positions is not None:
        drivers = _spectrum_regions(weights, subject.positions)
    else:
        drivers = _variables(weights, subject.findings.table.features)
    return Markup("{} {}.{}").format(opening, drivers, _annotation(subject, i))


def _variables(weights: np.ndarray, features: tuple[str, ...]) -> Markup:
    strong = strongest(weights, int(np.sum(np.abs(weights) >= 0.6 * np.abs(weights).max())))
    named = strong[:MOST_DRIVERS]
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


def _is_one_sided(weights: np.ndarray) -> bool:
    return bool(np.sum(np.minimum(weights, 0) ** 2) < 0.05)


def _spectrum_regions(weights: np.ndarray, positions: np.ndarray) -> str:
    peak, trough = positions[weights.argmax()], positions[weights.argmin()]
    if _is_one_sided(weights):
        return f"rises with nearly all columns, most near {peak:g}"
    return f"rises with the columns near {peak:g} and falls with those near {trough:g}"


def _annotation(subject: Subject, i: int) -> Markup:
    shares = {name: np.nan_to_num(each.shares[i]) for name, each in subject.relations.items()}
    name = max(shares, key=shares.__getitem__, default=None)
    if name is None or shares[name] < NOTABLE_SHARE:
        return Markup()
    relation = subject.relations[name]
    if not relation.beats_chance(i):
        return Markup()
    if relation.correlations is not None:
        correlation = wording.signed(relation.correlations[i])
        return Markup(" Its correlation with {} is {}.").format(_term(name), correlation)
    classes, codes = encode_classes(subject.annotations[name])
    sums = np.bincount(codes + 1, weights=subject.findings.scores[:, i])[1:]
    means = sums / np.bincount(codes + 1)[1:]
    return Markup(" {} explains {} of it, with {} lowest and {} highest.").format(
        _term(name),
        f"{shares[name]:.0%}",
        _term(classes[means.argmin()]),
        _term(classes[means.argmax()]),
    )


def _treatment(findings: Findings) -> Iterator[str]:
    """The notes, and what a reader must know if they leave it out."""
    model, told = findings.full_model, " ".join(findings.notes).lower()
    yield from (OVERRIDE_HINT.sub("", note) for note in findings.notes)
    if "centred" not in told and "scaled" not in told:
        yield f"Columns were centred{' and' if model.scaled else ', but not'} scaled."
    if model.n_samples > findings.table.n_rows and f"{findings.table.n_rows:,}" not in told:
        yield (
            f"The components come from all {model.n_samples:,} rows; the map and the outliers "
            f"come from a sample of {findings.table.n_rows:,}."
        )


def _term(name: str) -> Markup:
    """A user's own word, isolated so that a right-to-left name cannot reorder the sentence."""
    return Markup('<bdi class="term">') + escape(name) + Markup("</bdi>")
