"""Weka's ARFF, dense or sparse."""

from __future__ import annotations

import re

import arff  # SciPy's reader refuses text and sparse rows, and changes the csv module's limits
import polars as pl

from eigenlens.core.names import distinct
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.formats.frame import FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.io.text.encoding import Decoder

_ATTRIBUTE = r"""(?im)^[ \t]*@attribute\s+('[^'\n]*'|"[^"\n]*"|[^\s{]+)\s*"""
# The library knows no dates and no ranges, and would cut the fraction off an "integer".
_RETYPED = {r"date\b.*": "string", r"(?:integer|real|numeric)\b.*": "numeric", r"(?=\{)": ""}
_BYTES_PER_CELL = 50


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    decoder = Decoder(source.name, options.encoding)
    with source.open() as stream:
        text = decoder.text(stream.read()).lstrip("\ufeff")
    header, *data = re.split(r"(?im)^(?=[ \t]*@data\b)", text, maxsplit=1)
    for written, known in _RETYPED.items():
        header = re.sub(_ATTRIBUTE + written, rf"@attribute \1 {known}", header)
    header = re.sub(r"(?im)^[ \t]*@relation\s.*", "@relation data", header)
    width = len(re.findall(_ATTRIBUTE, header))
    limits.check_fits(width * text.count("\n") * _BYTES_PER_CELL, source.name)
    try:
        found = arff.loads("".join([header, *data]))
    except arff.ArffException as error:
        raise InputError(
            f"{source.name} cannot be read as ARFF: {error} Correct it, or save it as CSV."
        ) from None
    names, kinds = zip(*found["attributes"], strict=True)
    columns = zip(*found["data"], strict=True) if found["data"] else [()] * width
    frame = pl.DataFrame(
        [
            pl.Series(name, cells, pl.Float64)
            if kind == "NUMERIC"
            else pl.Series(name, cells, pl.String).cast(pl.Categorical)
            for name, kind, cells in zip(distinct(names), kinds, columns, strict=True)
        ]
    )
    sheet = FrameSheet(source.name, frame)
    sheet.notes += decoder.notes
    return sheet
