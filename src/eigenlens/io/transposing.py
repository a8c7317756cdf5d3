"""Turning a sheet that has its variables in rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.core.names import listed
from eigenlens.io import limits
from eigenlens.io.assembly import stacked
from eigenlens.io.carried import as_text, joined
from eigenlens.io.formats.matrix import MatrixSheet
from eigenlens.io.inputs import reading
from eigenlens.io.options import ReadOptions
from eigenlens.io.roles import assign_roles
from eigenlens.io.sheet import Selection, Sheet, column_names


def transposed(sheet: Sheet, options: ReadOptions) -> Sheet:
    """The header becomes the row names, and the first column of text the header."""
    dropped = [name for name in options.drop if sheet.named and name in sheet.names]
    roles = assign_roles(sheet, ReadOptions(label=False, drop=dropped))
    texts = [i for i in roles.annotations if sheet.kinds[i] == "text"]
    title = roles.row_names if roles.row_names is not None else next(iter(texts), None)
    values, names = _read(sheet, roles.features, title)

    turned = MatrixSheet(sheet.origin, values, names=names)
    turned.transposed, turned.dropped, turned.notes = True, dropped, sheet.notes
    if sheet.named:
        turned.attach({"": np.array([sheet.names[i] for i in roles.features], dtype=object)})
    for row in sheet.subheaders:
        cells = np.array([row[i] or None for i in roles.features], dtype=object)
        turned.attach({(title is not None and row[title]) or "group": cells})
    if left_out := [sheet.names[i] for i in roles.annotations + roles.dropped if i != title]:
        turned.notes += (f"Left out before transposing: {listed(left_out)}.",)
    return turned


def _read(sheet: Sheet, columns: list[int], title: int | None) -> tuple[Any, Any]:
    selection = Selection(columns, [] if title is None else [title], verbatim=title)
    titles: list[np.ndarray] = []
    parts, size = [], 0
    with reading(sheet.origin):
        for block in sheet.blocks(selection):
            size += getattr(block.values, "nbytes", 0)
            limits.check_fits(size, sheet.origin)
            parts.append(block.values)
            titles += block.carried.values()
        values = stacked(parts).T
    names = column_names(as_text(joined(titles), missing="")) if titles else None
    return values if isinstance(values, np.ndarray) else values.tocsr(), names
