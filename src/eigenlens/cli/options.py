"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from eigenlens.errors import InputError


class Classifier(StrEnum):
    knn = "knn"
    svm = "svm"


class ClassifierOrNone(StrEnum):
    knn = "knn"
    svm = "svm"
    none = "none"


class FigureFormat(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


Data = Annotated[
    list[str],
    Argument(
        metavar="DATA", help="A file, several files, a glob, a folder, or - for standard input."
    ),
]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model from fit or analyze.")]
Folder = Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
TableFile = Annotated[
    str,
    Option(
        "--output", "-o", metavar="FILE", help="A .csv, .tsv, .parquet or .npy file, or - for CSV."
    ),
]
K = Annotated[
    str | None,
    Option(
        "--components",
        "-k",
        metavar="K",
        help="Components to keep: a count, a variance fraction such as 0.95, or a rule "
        "(mle, gavish-donoho, parallel, broken-stick, kaiser, elbow, cv).",
    ),
]
FirstK = Annotated[
    int | None,
    Option("--components", "-k", metavar="K", min=1, help="Use the first K components only."),
]
Ks = Annotated[
    str | None,
    Option(
        metavar="FROM:TO[:STEP]", help="The values of k to try, ends included; or a list: 5,10."
    ),
]
Folds = Annotated[int, Option(metavar="N", min=2, help="Cross-validation folds.")]
SweepRows = Annotated[
    int | None, Option(metavar="N", min=10, help="Sweep a stratified sample of at most N rows.")
]
Scale = Annotated[bool, Option("--scale", help="Divide each column by its standard deviation.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Figures = Annotated[FigureFormat | None, Option(help="Also write figures in this format.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use this running Dask cluster.")]
Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Start a local Dask cluster of N processes.")
]

_TABLE_OPTIONS = {
    "label": (str, "COL", "The label column: a name, a position from 1, or none."),
    "drop": (list[str], "COL", "Leave a column out. Repeatable."),
    "keep": (list[str], "COL", "Make a column a feature, whatever it looks like. Repeatable."),
    "annotate": (list[str], "COL", "Carry a column along, outside the PCA. Repeatable."),
    "row_names": (str, "COL", "The column of row names, or none."),
    "transpose": (bool, None, "The file holds its variables in rows."),
    "header": (str, "yes|no|LINE", "Whether there is a header, or its line number."),
    "separator": (str, "CHAR", "One character, or comma, semicolon, tab or space."),
    "decimal": (str, "point|comma", "The decimal mark."),
    "encoding": (str, "NAME", "The text encoding, such as cp1252."),
    "sheet": (str, "NAME", "A workbook's sheet, a zip's file or an .npz's array."),
    "labels": (str, "FILE", "A file with a label for each row."),
    "image_shape": (str, "HxW", "Rows are images of this size."),
}


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options for reading a table, and passes them on as the dict `table`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "table"]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else None,
            annotation=Annotated[
                kind, Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
            ],
        )
        for name, (kind, metavar, text) in _TABLE_OPTIONS.items()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        table = {name: given.pop(name) for name in _TABLE_OPTIONS}
        command(**given, table=table)

    run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return run


def parse_k(text: str | None) -> int | float | str | None:
    if text is None or text[:1].isalpha():
        return text
    try:
        k = int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
    if k == 0:
        raise InputError("-k 0 would keep nothing. Keep at least 1 component.")
    return k


def parse_ks(text: str | None) -> range | list[int] | None:
    if text is None:
        return None
    try:
        if ":" not in text:
            return [int(part) for part in text.split(",")]
        first, last, *step = map(int, text.split(":"))
        if ks := range(first, last + 1, *step):
            return ks
    except (ValueError, TypeError):
        pass
    raise InputError(f"--ks cannot be {text!r}. Give FROM:TO or FROM:TO:STEP, such as 1:91:10.")
