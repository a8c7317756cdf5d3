"""What people call their id and label columns."""

from __future__ import annotations

import re

LABELS = ("label", "class", "target")
LIKELY_LABELS = frozenset(
    [
        "labels",
        "classes",
        "species",
        "diagnosis",
        "variety",
        "category",
        "group",
        "type",
        "outcome",
        "status",
        "condition",
        "treatment",
        "cluster",
        "celltype",
        "cell_type",
        "leiden",
        "louvain",
        "y",
    ]
)

_THING = (
    "sample|subject|patient|participant|respondent|specimen|individual|observation|obs|record|"
    "row|case|customer|user|student|employee|person|passenger|image|item|serial|cell|gene|s|sl|sr"
)
# In whole numbers, these are never measurements. "acid" and "LIPID" must not match.
_ID = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|({_THING})([\W_]*(id|code|no|nr|num|number|name|#))+\.?"
    r"|sample|subject|patient|participant|respondent|specimen|barcode)|.*[a-z]I[dD]"
)
# These are ids where they count the rows, but "index" and "NO" are also things that one measures.
_COUNTER = re.compile(rf"(?i)(index|idx|ind|no|nr|num|number|n°|#|key|code|{_THING})\.?")
_INDEX = re.compile(r"(?i)|unnamed: ?0(\.\d)?|\.\.\.1|__index_level_0__|row[._ ]?names?|_index")
_DESCRIPTION = re.compile(r"(?i)(.*[\W_])?(name|country|state|region|city|date|time|wavelength)s?")


def is_index_name(name: str) -> bool:
    """Whether this is how pandas or R heads the row names."""
    return bool(_INDEX.fullmatch(name))


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER.fullmatch(name))


def is_usual_name(name: str) -> bool:
    """Whether a word is much likelier to head a text column than to be a value in it."""
    known = name.lower() in (*LABELS, *LIKELY_LABELS, "gene")
    return len(name) > 1 and (known or is_id_name(name) or bool(_DESCRIPTION.fullmatch(name)))
