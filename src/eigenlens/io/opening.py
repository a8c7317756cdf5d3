"""Choosing the format of an input, by its first bytes rather than by its name."""

from __future__ import annotations

import importlib
import re
from dataclasses import replace

from eigenlens.core.arrays import Data
from eigenlens.core.schema import Schema
from eigenlens.errors import InputError
from eigenlens.io import folders, limits
from eigenlens.io.formats.hive import PartitionSheet
from eigenlens.io.formats.memory import open_object
from eigenlens.io.formats.pixels import as_pictures
from eigenlens.io.formats.written_vectors import with_vectors
from eigenlens.io.inputs import ZIP_MAGIC, Input, reading
from eigenlens.io.options import ReadOptions
from eigenlens.io.sheet import Sheet
from eigenlens.messages import Note, option

# The first bytes, the module of eigenlens.io.formats that reads them, and the format's name.
# A signature of letters needs what follows it too, since a table's first column may be PAR1.
_FORMATS = (
    (rb"PAR1[\0-\x08\x0e-\x1f]", "parquet", "Parquet"),
    (rb"ARROW1\0|\xff\xff\xff\xff", "arrow", "Arrow"),
    (rb"\x93NUMPY", "npy", "a NumPy array"),
    (re.escape(ZIP_MAGIC) + rb".{26}[^\0]{1,200}?\.npy", "npz", "a NumPy archive"),
    (re.escape(ZIP_MAGIC) + rb"|\xd0\xcf\x11\xe0", "excel", "a workbook"),
    (rb"%%MatrixMarket", "matrix_market", "Matrix Market"),
    (rb"\x89HDF", "hdf5", "HDF5"),
    (rb".{124}(\0[\1\2]IM|[\1\2]\0MI)|.\0\0\0.{8}[\0\1]\0\0\0.\0\0\0\w+\0", "matlab", "MATLAB"),
    (rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", "idx", "IDX"),
    (rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', "json_lines", "JSON"),
    (rb"(?i)(\xef\xbb\xbf)?(\s*%[^\n]*\n)*+\s*@relation\s", "arff", "ARFF"),
    (
        rb"(#[^\n]*\n|[-+\d.,e]+ *\r?\n)*+[-+\d.,e]+([ \t]+(qid|\d+):[-+\d.eE]+)++"
        rb"[ \t]*(#|\r|\n|[\d:]*\Z)",
        "libsvm",
        "libsvm",
    ),
    (
        rb'(\xef\xbb\xbf)?("?!Series_|#1\.[23]\s*\n\d+\t\d+)',
        "expression",
        "a GEO series matrix or GCT",
    ),
    (rb"", "delimited", "delimited text"),
)
_NOT_TABLES = (
    (rb"\x89PNG|\xff\xd8\xff", "is one image. Give the folder that holds the images"),
    (rb"\x80[\x02-\x05]", "is a pickle, which could run code. Save it as Parquet or .npy"),
    (
        rb"%PDF-\d|\s*<(\?xml|!DOCTYPE|!doctype|html)",
        "is a document or web page. Save the data as CSV",
    ),
    (rb'\s*\[\s*\[\s*[-\d"\[]', "is JSON, but not records. Save it as JSON Lines or CSV"),
    (rb'.{7}\0\{"__metadata__', "is a model, not a table. Check the order of the arguments"),
    (rb"version https://git-lfs", "is a Git LFS pointer. Fetch the data with `git lfs pull`"),
    (
        rb"(RDX\d\n)?X\n\0\0|SQLite format 3\0|\$FL[23]@|<stata_dta>|CDF[\1\2]|Obj\1|FEA1\0",
        "is another program's file. Export it as CSV",
    ),
    (
        rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar {0,2}\0",
        "is an archive. Unpack it first",
    ),
)


def open_sheet(
    name: str, options: ReadOptions, like: Schema | None = None, usual_member: str = ""
) -> Sheet:
    """`name` is one of those that `paths.expand` gives."""
    if isinstance(name, folders.Images) or folders.is_image(name):
        from eigenlens.io.formats.images import open_images

        return open_images(name, options, like)
    source = Input(name, options.sheet, usual_member)
    for magic, problem in _NOT_TABLES:
        if re.match(magic, source.start, re.DOTALL):
            raise InputError(f"{source.name} {problem}.")
    module, form = next(f[1:] for f in _FORMATS if re.match(f[0], source.start, re.DOTALL))
    reader = importlib.import_module(f"eigenlens.io.formats.{module}")
    inner = replace(options, sheet=None) if source.chose_member else options
    with reading(source.name, form):
        sheet = _finished(reader.open_sheet(source, inner, like), options, like)
    if source.chose_member:
        note = Note("reading", f"Read {source.member} from the zip file.", option("sheet"))
        sheet.notes = (note, *sheet.notes)
    return PartitionSheet(sheet, name) if isinstance(name, folders.Part) else sheet


def open_data(data: Data, options: ReadOptions, like: Schema | None = None) -> Sheet:
    return _finished(open_object(data, options, like), options, like)


def _finished(sheet: Sheet, options: ReadOptions, like: Schema | None) -> Sheet:
    limits.check_columns(len(sheet.names), sheet.origin)
    return as_pictures(with_vectors(sheet, options, like), options, like)
