"""The commands' options, in the groups that several commands share."""

import functools
import inspect
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from eigenlens.errors import InputError

Group = dict[str, Any]  # the values of a group's options, by keyword


class Classifier(StrEnum):
    knn = "knn"
    svm = "svm"
    linear = "linear"
    none = "none"


class Task(StrEnum):
    classify = "classify"
    regress = "regress"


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
TextTableFile = Annotated[
    str,
    Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .parquet file, or - for CSV."),
]
K = Annotated[
    str | None,
    Option(
        "--components",
        "-k",
        metavar="K",
        help="Components to keep: a count, a variance fraction such as 0.95, recall:0.9, or a rule "
        "(mle, gavish-donoho, parallel, broken-stick, kaiser, elbow, cv).",
    ),
]
FirstK = Annotated[
    int | None,
    Option("--components", "-k", metavar="K", min=1, help="Use the first K components only."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object on standard output.")]
Figures = Annotated[FigureFormat | None, Option(help="Also write figures in this format.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use this running Dask cluster.")]
Workers = Annotated[
    int | None, Option(metavar="N", min=1, help="Start a local Dask cluster of N processes.")
]


def _option(
    keyword: str,
    kind: object,
    flags: str,
    text: str,
    default: object = None,
    least: int | None = None,
) -> inspect.Parameter:
    """`flags` is the option as its help shows it, such as "--drop COL"."""
    flag, _, metavar = flags.partition(" ")
    shown = default is not None and not isinstance(default, bool)
    option = Option(flag, metavar=metavar or None, help=text, min=least, show_default=shown)
    annotation = Annotated[kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        keyword, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_COLUMNS = list[str]
GROUPS = {
    "preparing": [
        _option(
            "scale", bool, "--scale/--no-scale", "Divide each column by its standard deviation."
        ),
        _option("center", bool, "--center/--no-center", "Take off each column's mean.", True),
        _option(
            "steps",
            list[str],
            "--step NAME",
            "total, log, top:N, snv, derivative[:ORDER], unit or none. Repeatable, in order.",
        ),
        _option(
            "encode",
            _COLUMNS,
            "--encode COL|all|none",
            "Categorical columns that enter the PCA. Repeatable.",
        ),
        _option("robust", bool, "--robust", "Resist outlying rows.", False),
        _option(
            "plain", bool, "--plain", "No scaling, steps or encoding but those asked for.", False
        ),
    ],
    "validation": [
        _option(
            "classifier",
            Classifier,
            "--classifier",
            "What scores each k and predicts. Default: knn, or linear if clearly better.",
        ),
        _option(
            "ks",
            str,
            "--ks FROM:TO[:STEP]",
            "The values of k to try, ends included; or a list: 5,10.",
        ),
        _option("cv", int, "--folds N", "Cross-validation folds.", 5, least=2),
        _option("groups", str, "--groups COL|none", "Rows that share its value stay in one fold."),
        _option("task", Task, "--task", "Whether the label holds classes or measurements."),
        _option("metric", str, "--metric NAME", "A scikit-learn scorer, such as f1_macro."),
        _option("neighbors", str, "--neighbors N,...", "KNN's neighbours, tuned with k."),
        _option("C", str, "--C C,...", "The SVM's cost, tuned with k."),
        _option(
            "most_rows",
            int,
            "--sweep-rows N",
            "Sweep a stratified sample of at most N rows.",
            least=10,
        ),
    ],
    "table": [
        _option(
            "label", str, "--label COL", "The label column: a name, a position from 1, or none."
        ),
        _option("drop", _COLUMNS, "--drop COL", "Leave a column out. Repeatable."),
        _option(
            "keep",
            _COLUMNS,
            "--keep COL",
            "Make a column a feature, whatever it looks like. Repeatable.",
        ),
        _option(
            "annotate",
            _COLUMNS,
            "--annotate COL",
            "Carry a column along, outside the PCA. Repeatable.",
        ),
        _option("row_names", str, "--row-names COL", "The column of row names, or none."),
        _option(
            "transpose", bool, "--transpose/--no-transpose", "Whether the variables are in rows."
        ),
        _option(
            "missing_codes",
            list[str],
            "--missing-code V|none",
            "A number that stands for a gap. Repeatable.",
        ),
        _option("samples", str, "--samples FILE", "A sample sheet, joined on the row names."),
        _option("labels", str, "--labels FILE", "A file with a label for each row."),
        _option(
            "header", str, "--header yes|no|LINE", "Whether there is a header, or its line number."
        ),
        _option(
            "separator",
            str,
            "--separator CHAR",
            "One character, or comma, semicolon, tab or space.",
        ),
        _option("decimal", str, "--decimal point|comma", "The decimal mark."),
        _option("encoding", str, "--encoding NAME", "The text encoding, such as cp1252."),
        _option(
            "sheet", str, "--sheet NAME", "A workbook's sheet, a zip's file or an .npz's array."
        ),
        _option("image_shape", str, "--image-shape HxW", "Rows are images of this size."),
        _option("resize", str, "--resize HxW", "Bring a folder's images to this size."),
    ],
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter named after one of the `GROUPS` becomes its options, and gets their values."""
    own = inspect.signature(command).parameters
    groups = {name: GROUPS[name] for name in own if name in GROUPS}
    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [parameter for group in groups.values() for parameter in group]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = {parameter.name: given.pop(parameter.name) for parameter in group}
        command(**given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def given_options(name: str, values: Group) -> list[str]:
    """The keywords of a group whose values are not the defaults."""
    return [option.name for option in GROUPS[name] if values[option.name] != option.default]


def parse_k(text: str | None) -> int | float | str | None:
    if text is None or text[:1].isalpha():
        return text
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


def parse_numbers(text: str | None, kind: type[float], flag: str) -> list[float] | None:
    try:
        return None if text is None else [kind(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} cannot be {text!r}. Give numbers, such as 1,5,15.") from None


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
