"""What people call their id and label columns."""

from __future__ import annotations

import re

LABELS = ("label", "class", "target")
_LIKELY_LABEL = re.compile(
    r"(?i)labels?|class(es)?|target|species|diagnosis|variety|category|group|type|outcome|status|"
    r"condition|treatment|cluster|cell[_. ]?type|leiden|louvain|y"
)
_SUBJECT = "sample|subject|patient|participant|respondent|specimen"
_THING = (
    f"{_SUBJECT}|individual|observation|obs|record|row|case|customer|user|student|employee|person|"
    "passenger|image|item|serial|cell|gene|s|sl|sr"
)
_NUMBER = r"[\W_]*(no|nr|num|number|#)\.?"
# In whole numbers, these are never measurements. "acid" and "LIPID" must not match.
_ID = re.compile(
    rf"(?i:(.*[\W_])?(id|uuid)|id[\W_][a-z]+|({_THING})[\W_]*(id|code|name)({_NUMBER})?"
    rf"|({_SUBJECT})({_NUMBER})?|barcode)|.*[a-z]I[dD]"
)
# These are ids where they count the rows, but "NO" and "cell number" can also be measured.
_COUNTER = re.compile(rf"(?i)index|idx|ind|n°|key|code|({_THING})({_NUMBER})?|{_NUMBER}")
_DATE = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp|datum)([\W_].*)?")
_INDEX = re.compile(r"(?i)|unnamed: ?0(\.\d)?|\.\.\.1|__index_level_0__|row[._ ]?names?|_index")
_DESCRIPTION = re.compile(
    r"(?i)(.*[\W_])?(name|gene|country|state|region|city|date|time|wavelength)s?"
)


def is_index_name(name: str) -> bool:
    """Whether this is how pandas or R heads the row names."""
    return bool(_INDEX.fullmatch(name))


def is_id_name(name: str) -> bool:
    return bool(_ID.fullmatch(name))


def is_counter_name(name: str) -> bool:
    return bool(_COUNTER.fullmatch(name))


def is_date_name(name: str) -> bool:
    return bool(_DATE.fullmatch(name))


def is_likely_label(name: str) -> bool:
    return bool(_LIKELY_LABEL.fullmatch(name))


def is_usual_name(name: str) -> bool:
    """Whether a word is much likelier to head a text column than to be a value in it."""
    patterns = (_LIKELY_LABEL, _ID, _DESCRIPTION)
    return len(name) > 1 and any(pattern.fullmatch(name) for pattern in patterns)
