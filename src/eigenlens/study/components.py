"""How many components to keep: as asked, by the label where it tells, or by the rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

from eigenlens.core.labels import stratified_sample
from eigenlens.core.model import Model
from eigenlens.core.names import counted
from eigenlens.core.rules import RULE_TITLES, count_for_fraction
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting.entry import count_by_rule
from eigenlens.fitting.settings import Components, recall_share
from eigenlens.kernels.threads import parallel_map
from eigenlens.messages import Note
from eigenlens.sources import resident

_LARGEST_FULL_SPECTRUM = 2500
_LARGEST_FULL_AXES = 5e7  # entries
_PARTIAL_SPECTRUM = 100
_HOLDOUT_ROWS = 5_000
_HOLDOUT_MOST_COMPONENTS = 1_000


def spectrum_size(n_rows: int, width: int, wanted: Components, ks: Iterable[int]) -> Components:
    """All components where that is affordable, since the curves and most rules need them."""
    size = min(n_rows, width)
    if isinstance(wanted, str) or (
        size <= _LARGEST_FULL_SPECTRUM and size * width <= _LARGEST_FULL_AXES
    ):
        return None
    if isinstance(wanted, float):
        return wanted
    return min(size, max(_PARTIAL_SPECTRUM, wanted or 0, *ks))


def counts_by_rule(model: Model, table: Table) -> tuple[dict[str, int], list[Note]]:
    """k by each rule that suits the data, keyed by its title; and a note if all is noise."""
    if model.residual_deviation > 0:  # the others need the whole spectrum
        rules = ["elbow"]
    else:
        # One level's cell follows from the others', so holding it out would prove nothing.
        holds_out = (
            model.n_components <= _HOLDOUT_MOST_COMPONENTS and model.indicator_weights is None
        )
        rules = [rule for rule in RULE_TITLES if rule != "cv" or holds_out]
    sample = resident(table.values[stratified_sample(None, table.n_rows, _HOLDOUT_ROWS)])

    def count(rule: str) -> int | None:
        with suppress(InputError):  # Minka's rule is not defined for wide data
            return count_by_rule(rule, model, sample)
        return None

    # Two rules take nearly all the time, and each leaves a core idle for much of it.
    answers = (parallel_map if "cv" in rules and model.n_features > 200 else map)(count, rules)
    counts = {rule: k for rule, k in zip(rules, answers, strict=True) if k is not None}
    notes = []
    if counts.get("parallel") == 0 and model.n_features > 1:
        text = "No component stands out from noise: unrelated columns would give as large a first."
        notes.append(Note("noise", text))
    return {RULE_TITLES[rule]: max(k, 1) for rule, k in counts.items()}, notes


def as_asked(wanted: int | float | str, model: Model, table: Table) -> tuple[int, str]:
    """k, and one sentence that says why."""
    if isinstance(wanted, int):
        return _kept(wanted, "as asked")
    if isinstance(wanted, float):
        k = min(count_for_fraction(model.variance_ratios, wanted), model.n_components)
        return _kept(k, f"the fewest that hold over {100 * wanted:g}% of the variance")
    k = max(count_by_rule(wanted, model, resident(table.values)), 1)
    if share := recall_share(wanted):
        return _kept(k, f"the fewest that keep {100 * share:g}% of the rows' 10 nearest neighbours")
    return _kept(k, f"by the rule asked for ({RULE_TITLES[wanted]})")


def by_rules(rules: Mapping[str, int]) -> tuple[int, str]:
    why = f"the median answer of {len(rules)} rules" if len(rules) > 1 else "at the scree's elbow"
    return _kept(sorted(rules.values())[(len(rules) - 1) // 2], why)


def _kept(k: int, why: str) -> tuple[int, str]:
    return k, f"Kept {counted(k, 'component')}, {why}."
