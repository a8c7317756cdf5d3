"""How a table is prepared: as asked, and where the user is silent, as an expert would."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from eigenlens.core.kinds import Kind, kind_of
from eigenlens.core.model import Model
from eigenlens.core.names import counted, listed
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings
from eigenlens.io import ReadOptions, roles
from eigenlens.messages import Note, option
from eigenlens.steps import Encode, Log, Step, Top, Total, parse_steps

_MOST_COUNT_COLUMNS = 2000
_SHARED_UNIT: dict[Kind, str] = {
    "pixels": "they are pixels",
    "spectrum": "they form a spectrum",
    "vector": "they form one vector",
    "counts": "they are counts",
    "expression": "they are expression values",
    "alike": "they appear to share a unit",
}


@dataclass(frozen=True)
class Preparation:
    """What the user asked for. None leaves it to `decide`, unless `plain`."""

    scale: bool | None = None
    center: bool = True
    steps: Sequence[str] | None = None
    robust: bool = False
    whiten: bool = False
    plain: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.steps, str):
            object.__setattr__(self, "steps", (self.steps,))
        parse_steps(self.steps or ())  # so that a slip is refused before any file is read


@dataclass(frozen=True, eq=False)
class Plan:
    steps: tuple[Step, ...]  # not yet learnt
    settings: Settings  # but for the number of components, and what the steps will learn
    notes: tuple[Note, ...]

    def settings_for(self, steps: Sequence[Step], prepared: Table) -> Settings:
        """Once the steps are learnt, and have made `prepared`."""
        weights = None
        if steps and isinstance(steps[-1], Encode):
            weights = steps[-1].indicator_weights(len(prepared.features))
        names = prepared.features if prepared.schema.named else None
        return replace(self.settings, feature_names=names, indicator_weights=weights)

    def reworded(self, notes: Sequence[Note]) -> list[Note]:
        """The reader's notes, no longer calling the encoded columns outside the PCA."""
        encoded = {c for step in self.steps if isinstance(step, Encode) for c in step.columns}
        kept: list[Note] = []
        for note in notes:
            if note.kind == "annotations" and encoded:
                names = cast("Sequence[str]", note.facts["columns"])
                kept += roles.annotation_notes([name for name in names if name not in encoded])
            else:
                kept.append(note)
        return kept


def decide(table: Table, asked: Preparation, reading: ReadOptions, predicting: bool) -> Plan:
    """The plan for the training rows, or for a sample of them."""
    kind = None if asked.plain else kind_of(table)
    steps, step_notes = _steps(table, asked, kind)
    encoded, encoding_notes = _encoded(table, asked, reading, kind, predicting)
    if not table.features and not encoded:
        raise InputError(
            f"{table.origin} has no column of numbers. For a PCA of its categories, give "
            f"{option('encode', 'all')}."
        )
    scale, scaling_note = _scaling(table, asked, kind, steps, bool(encoded))
    notes = [*step_notes, *encoding_notes, scaling_note]
    return Plan(
        (*steps, Encode(encoded)) if encoded else steps,
        Settings(scale=scale, whiten=asked.whiten, center=asked.center, robust=asked.robust),
        tuple(notes),
    )


def _steps(
    table: Table, asked: Preparation, kind: Kind | None
) -> tuple[tuple[Step, ...], list[Note]]:
    steps, opening, options = parse_steps(asked.steps or ()), "Steps", []
    if asked.steps is None and kind == "counts":
        steps = (Total(), Log(), Top(_MOST_COUNT_COLUMNS))
        opening, options = "Steps for counts", [option("steps", "none")]
    if not steps:
        return (), []
    if not table.features:
        raise InputError(f"{table.origin} has no column of numbers for {option('steps')}.")
    described = ", ".join(f"{step} ({step.description})" for step in steps)
    return steps, [Note("steps", f"{opening}: {described}.", *options, steps=steps)]


def _encoded(
    table: Table, asked: Preparation, reading: ReadOptions, kind: Kind | None, predicting: bool
) -> tuple[tuple[str, ...], list[Note]]:
    columns, why = table.schema.categorical, "as asked"
    if reading.encode == "none":
        columns = ()
    elif reading.encode is None:
        # Beside pixels, spectra or counts, text describes the sample and is no measurement of it.
        is_ordinary = kind in ("measurements", "alike") and asked.center
        outnumber = len(columns) > len(table.features)
        why = "since they outnumber the numbers" if outnumber else "since they may help to predict"
        columns = columns if is_ordinary and (outnumber or predicting) else ()
    if not columns:
        return (), []
    if not asked.center:
        raise InputError(
            f"Levels are weighted about their shares, so {option('encode')} cannot go with "
            f"{option('center', False)}. Leave one of them out."
        )
    text = (
        f"Encoded {counted(len(columns), 'categorical column')} by level, {why}: {listed(columns)}."
    )
    options = [option("encode", "none")] * (reading.encode is None)
    return columns, [Note("encoding", text, *options, columns=columns)]


def _scaling(
    table: Table, asked: Preparation, kind: Kind | None, steps: Sequence[Step], encodes: bool
) -> tuple[bool, Note]:
    scale, why = bool(asked.scale), ""
    if asked.scale is None and table.features:
        if encodes:
            scale, why = True, "to weigh as much as the categories"
        elif kind is not None:
            kind = (
                "alike" if kind == "measurements" and any(s.mixes_columns for s in steps) else kind
            )
            scale = kind == "measurements"
            why = "since they appear to differ in unit" if scale else f"since {_SHARED_UNIT[kind]}"
    done = {
        (True, True): "centred and scaled",
        (True, False): "centred but not scaled",
        (False, True): "scaled but not centred",
        (False, False): "neither centred nor scaled",
    }[asked.center, scale]
    if not table.features:
        done = "centred, and weighted as in multiple correspondence analysis"
    text = f"Columns were {done}{why and ', ' + why}."
    return scale, Note("scaling", text, *[option("scale", not scale)] * bool(why), scaled=scale)


def notes_on_units(model: Model, table: Table) -> list[Note]:
    """Where nothing was decided: say so if a few columns rule by the size of their numbers."""
    spreads = model.column_deviations
    if model.rescales or not spreads.any():
        return []
    typical = np.quantile(spreads[spreads > 0], 0.5, method="lower")
    order = np.argsort(-spreads, kind="stable")[: max(5, len(spreads) // 20)]
    large = order[spreads[order] > 4 * typical]
    shares = np.cumsum((spreads[large] / model.total_deviation) ** 2)
    if not len(large) or shares[-1] < 0.6 or kind_of(table) != "measurements":
        return []
    count = int(np.argmax(shares >= 0.9 * shares[-1])) + 1
    text = (
        f"{listed([table.features[i] for i in large[:count]])} alone hold{'s' * (count == 1)} "
        f"over {min(int(100 * shares[count - 1]), 99)}% of the variance. If the columns are in "
        f"different units, add {option('scale', True)}."
    )
    return [Note("units", text)]
