"""JSON Lines, or one JSON array of the same records."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import polars as pl

from eigenlens.core.names import distinct
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io.formats.frame import FrameSheet
from eigenlens.io.inputs import Input
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

# Python writes NaN and Infinity, which JSON lacks. The first group passes over whole strings.
_NOT_JSON = re.compile(rb'("(?:[^"\\]|\\.)*+")|(NaN)|-?Infinity')


def open_sheet(source: Input, options: ReadOptions, like: Schema | None) -> Sheet:
    """Read whole, since a key may first appear in the last record."""
    with source.open() as stream:
        data = stream.read().removeprefix(codecs.BOM_UTF8)
    if b"NaN" in data or b"Infinity" in data:
        data = _NOT_JSON.sub(lambda m: m[1] or (b"null" if m[2] else b'"%b"' % m[0]), data)
    is_array = re.match(rb"\s*\[", data)
    is_one_object = not is_array and not re.search(rb"\}[ \r]*\n\s*\{", data)
    if is_one_object and like is None:
        raise InputError(
            f"{source.name} is one JSON object, not a record for each row. Save it as JSON Lines, "
            "as pandas does with to_json(orient='records', lines=True)."
        )
    read = pl.read_json if is_array or is_one_object else pl.read_ndjson
    try:
        records = read(data, infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        if not re.search("supertype|cannot parse", str(error)):
            raise
        raise InputError(
            f"{source.name} has a key with values of different kinds, such as a list in one "
            "record and a number in another. Give each key one kind of value."
        ) from error
    columns = [leaf for column in records for leaf in _leaves(column)]
    names = distinct(column.name for column in columns)
    return FrameSheet(source.name, pl.DataFrame(dict(zip(names, columns, strict=True))))


def _leaves(column: pl.Series) -> Iterator[pl.Series]:
    """A column for each key of a nested object, named outer.inner."""
    if not isinstance(column.dtype, pl.Struct):
        yield column
        return
    for field in column.struct.unnest():
        yield from _leaves(field.alias(f"{column.name}.{field.name}"))
