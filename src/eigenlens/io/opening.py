"""Choosing the format of an input, by its first bytes rather than by its name."""

from __future__ import annotations

import importlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import limits
from eigenlens.io.inputs import STDIN, ZIP_MAGIC, Input, reading
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet

# The first bytes, the module of eigenlens.io.formats that reads them, and the format's name.
_FORMATS = (
    (rb"PAR1", "parquet", "Parquet"),
    (rb"ARROW1|\xff\xff\xff\xff", "arrow", "Arrow"),
    (rb"\x93NUMPY", "npy", "a NumPy array"),
    (re.escape(ZIP_MAGIC) + rb".{26}[^\0]{1,200}?\.npy", "npz", "a NumPy archive"),
    (re.escape(ZIP_MAGIC) + rb"|\xd0\xcf\x11\xe0", "excel", "a workbook"),
    (rb"%%MatrixMarket", "matrix_market", "Matrix Market"),
    (rb"\x89HDF", "h5ad", "AnnData"),
    (rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", "idx", "IDX"),
    (rb"", "delimited", "delimited text"),
)
_NOT_TABLES = (
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "is one image. Give the folder that holds the images"),
    (rb"\x80[\x02-\x05]", "is a pickle, which could run code. Save it as Parquet or .npy"),
    (
        rb"%PDF|\s*<(\?xml|!DOCTYPE|!doctype|html)",
        "is a document or web page. Save the data as CSV",
    ),
    (rb'\s*(\[\s*[\[{]|\{\s*")', "is JSON. Save it as CSV or Parquet"),
    (rb'.{8}\{"__metadata__', "is a model, not a table. Check the order of the arguments"),
    (rb"version https://git-lfs", "is a Git LFS pointer. Fetch the data with `git lfs pull`"),
    (
        rb"MATLAB \d|RDX\d|X\n\0\0|SQLite format|\$FL2",
        "is another program's file. Export it as CSV",
    ),
    (rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!|.{257}ustar", "is an archive. Unpack it first"),
)


def open_sheet(
    name: str, options: ReadOptions, like: Schema | None = None, usual_member: str = ""
) -> Sheet:
    if name != STDIN and Path(name).is_dir():
        from eigenlens.io.formats.images import open_folder

        return _checked(open_folder(Path(name)), options, like)
    source = Input(name, options.sheet, usual_member)
    for magic, problem in _NOT_TABLES:
        if re.match(magic, source.start, re.DOTALL):
            raise InputError(f"{source.name} {problem}.")
    module, form = next(f[1:] for f in _FORMATS if re.match(f[0], source.start, re.DOTALL))
    reader = importlib.import_module(f"eigenlens.io.formats.{module}")
    inner = replace(options, sheet=None) if source.chose_member else options
    with reading(source.name, form):
        sheet = reader.open_sheet(source, inner, like)
    if source.chose_member:
        sheet.notes = (f"Read {source.member} from the zip file (--sheet overrides).", *sheet.notes)
    return _checked(sheet, options, like)


def open_data(data: Any, options: ReadOptions, like: Schema | None = None) -> Sheet:
    from eigenlens.io.formats.memory import open_object

    return _checked(open_object(data), options, like)


def _checked(sheet: Sheet, options: ReadOptions, like: Schema | None) -> Sheet:
    """The sheet turned the right way round, with its file of labels."""
    from eigenlens.io.label_file import with_labels
    from eigenlens.io.matching import has_columns_of
    from eigenlens.io.transposing import transposed

    limits.check_columns(len(sheet.names), sheet.origin)
    if options.transpose or (like and like.transposed and not has_columns_of(sheet, like)):
        sheet = transposed(sheet, options)
    return sheet if options.labels is None else with_labels(sheet, options.labels)
