"""The commands. Each imports its job when run, so that --help needs no NumPy."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, Typer

import eigenlens
from eigenlens.cli import options as o
from eigenlens.cli.output import progress_bar, say, show, sweep_lines
from eigenlens.errors import InputError
from eigenlens.messages import option

if TYPE_CHECKING:
    from eigenlens.study.applying import Application
    from eigenlens.study.recipe import Job

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        say(f"eigenlens {eigenlens.__version__}")
        raise Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Exact, fast principal component analysis. Start with: eigenlens demo"""


@app.command()
def demo(output: o.Folder = "eigenlens-out", figures: o.Figures = None) -> None:
    """Run the whole job on scikit-learn's bundled digits."""
    with progress_bar() as progress:
        from sklearn.datasets import load_digits

        from eigenlens.core.schema import Schema

        pixels, digits = load_digits(return_X_y=True)
        schema = replace(Schema.unnamed(64), label="digit", image_shape=(8, 8))
        table = eigenlens.Table(schema, pixels, digits, origin="scikit-learn's handwritten digits")
        study = eigenlens.analyze(table, progress=progress)
        progress("Writing", None)
        written = study.write(output, figures and figures.value)
    say(f"These are {table.origin}: images of 8 x 8 pixels, each with its digit as the label.")
    show(study, _wrote(output, written))


@app.command()
@o.with_groups
def analyze(
    data: o.Data,
    output: o.Folder = "eigenlens-out",
    test: Annotated[
        str | None, Option(metavar="FILE", help="Rows to predict, into submission.csv.")
    ] = None,
    k: o.K = None,
    figures: o.Figures = None,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    preparing: o.Group,
    validation: o.Group,
    table: o.Group,
) -> None:
    """Prepare, fit, choose k, and write the report, model and tables."""
    from eigenlens.study.outputs import check_destination
    from eigenlens.study.recipe import run_study

    suffix = figures and figures.value
    check_destination(output, (data, test, table["labels"], table["samples"]), suffix)
    with _job("analyze", data, k, preparing | validation | table, scheduler, workers) as job:
        study = run_study(replace(job, test=test))
        job.progress("Writing", None)
        written = study.write(output, suffix)
    show(study, _wrote(output, written), json)


@app.command()
@o.with_groups
def fit(
    data: o.Data,
    output: Annotated[
        str, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    k: o.K = None,
    whiten: Annotated[bool, Option("--whiten", help="Give the scores unit variance.")] = False,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    preparing: o.Group,
    table: o.Group,
) -> None:
    """Fit a PCA, prepared only as asked, and save it. Without -k it keeps every component."""
    from eigenlens.io import check_outputs
    from eigenlens.pipeline.model_file import save_model
    from eigenlens.study.recipe import run_fit

    if output == "-":
        raise InputError("A model cannot go to standard output. Give -o a file name.")
    check_outputs([output], [data, table["labels"], table["samples"]])
    with _job("fit", data, k, preparing | table | {"whiten": whiten}, scheduler, workers) as job:
        findings = run_fit(job)
        save_model(findings.fitted, output)
    show(findings, [f"Wrote {output}."], json)


@app.command()
@o.with_groups
def transform(
    model: o.ModelFile, data: o.Data, output: o.TableFile, k: o.FirstK = None, *, table: o.Group
) -> None:
    """Write the scores of a table. Columns are matched by name."""
    from eigenlens.study.applying import transform_file

    _apply(lambda job: transform_file(job, k), model, data, output, table)


@app.command()
@o.with_groups
def restore(
    model: o.ModelFile,
    scores: Annotated[
        list[str], Argument(metavar="SCORES", help="Scores from transform or analyze.")
    ],
    output: o.TableFile,
    k: o.FirstK = None,
    *,
    table: o.Group,
) -> None:
    """Turn scores back into the original columns and units."""
    from eigenlens.study.applying import restore_file

    _apply(lambda job: restore_file(job, k), model, scores, output, table)


@app.command()
@o.with_groups
def screen(model: o.ModelFile, data: o.Data, output: o.TextTableFile, *, table: o.Group) -> None:
    """Flag the new rows that lie far from a model, and name the columns to blame."""
    from eigenlens.study.applying import screen_file

    _apply(screen_file, model, data, output, table)


@app.command()
@o.with_groups
def sweep(
    data: o.Data,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    preparing: o.Group,
    validation: o.Group,
    table: o.Group,
) -> None:
    """Print the cross-validated score against k."""
    from eigenlens.study.recipe import run_study

    validation["most_rows"] = validation["most_rows"] or math.inf
    with _job("sweep", data, None, preparing | validation | table, scheduler, workers) as job:
        study = run_study(job)
    assert study.sweep is not None
    show(study, [] if json else sweep_lines(study.sweep), json)


@app.command()
@o.with_groups
def predict(
    train: Annotated[
        str,
        Argument(
            metavar="TRAIN|PREDICTOR", help="Labelled rows, or a predictor that analyze wrote."
        ),
    ],
    test: Annotated[str, Argument(metavar="TEST", help="Rows to label.")],
    output: o.TextTableFile,
    k: o.K = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each class's probability.")
    ] = False,
    *,
    preparing: o.Group,
    validation: o.Group,
    table: o.Group,
) -> None:
    """Predict the labels of TEST. From TRAIN without -k, a sweep chooses it."""
    from eigenlens.io import check_outputs
    from eigenlens.pipeline.model_file import is_model_file
    from eigenlens.study.applying import check_text_output, predict_file

    check_text_output(output)
    if is_model_file(train):
        settled = o.given_options("preparing", preparing) + o.given_options(
            "validation", validation
        )
        if settled or k:
            raise InputError(
                f"{train} is already trained, so {option([*settled, 'k'][0])} cannot change it. "
                "Leave the option out, or give the training file."
            )
        _apply(lambda job: predict_file(job, probabilities), train, [test], output, table)
        return
    from eigenlens.io import write_tables
    from eigenlens.study.recipe import run_study

    check_outputs([output], [train, test, table["labels"], table["samples"]])
    with _job("predict", [train], k, preparing | validation | table) as job:
        study = run_study(replace(job, test=test, probabilities=probabilities))
        assert study.submission is not None
        write_tables([study.submission], output)
    show(study, [f"Wrote {output}."] * (output != "-"), stdout_is_taken=output == "-")


@contextmanager
def _job(
    command: Literal["fit", "analyze", "sweep", "predict"],
    data: list[str],
    k: str | None,
    given: o.Group,
    scheduler: str | None = None,
    workers: int | None = None,
) -> Iterator["Job"]:
    """The job that the options ask for, with its cluster and progress bar running."""
    from eigenlens.study.cluster import cluster
    from eigenlens.study.recipe import Job

    given = {name: getattr(value, "value", value) for name, value in given.items()}
    if command != "fit":
        given["ks"] = o.parse_ks(given["ks"])
        given["neighbors"] = o.parse_numbers(given["neighbors"], int, "--neighbors")
        given["C"] = o.parse_numbers(given["C"], float, "--C")
    on_dask = scheduler is not None or workers is not None
    job = Job.of(command, data, o.parse_k(k), {**given, "on_dask": on_dask})
    with cluster(scheduler, workers), progress_bar() as progress:
        yield replace(job, progress=progress)


def _apply(
    run: Callable[["Application"], list[str]],
    model: str,
    data: list[str],
    output: str,
    table: o.Group,
) -> None:
    from eigenlens.io import ReadOptions
    from eigenlens.study.applying import Application

    with progress_bar() as progress:
        lines = run(Application(model, data, output, ReadOptions(**table), progress))
    for line in (*lines, *[f"Wrote {output}."] * (output != "-")):
        say(line, to_stderr=output == "-")


def _wrote(folder: str, paths: Sequence[Path]) -> list[str]:
    names = dict.fromkeys(path.relative_to(folder).parts[0] for path in paths[1:])
    return [f"Wrote {paths[0]}, and beside it {', '.join(names)}."]
