"""Tables in, tables out, and the model file."""

from eigenlens.io.atomic import atomic_folder, atomic_path
from eigenlens.io.options import ReadOptions, check_keywords
from eigenlens.io.paths import check_outputs
from eigenlens.io.stream import TableStream, open_stream, read, read_table
from eigenlens.io.writing import check_output_format, write_frame, write_tables

__all__ = [
    "ReadOptions",
    "TableStream",
    "atomic_folder",
    "atomic_path",
    "check_keywords",
    "check_output_format",
    "check_outputs",
    "open_stream",
    "read",
    "read_table",
    "write_frame",
    "write_tables",
]
