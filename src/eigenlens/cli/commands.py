"""The commands. Each imports its job when run, so that --help needs no NumPy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import eigenlens
from eigenlens.cli import options as o
from eigenlens.cli.output import progress_bar, say, show, sweep_lines

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)
Table = dict[str, Any]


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

        pixels, digits = load_digits(return_X_y=True)
        study = eigenlens.analyze(pixels, digits, image_shape=(8, 8), progress=progress)
        progress("Writing", None)
        written = study.write(output, figures and figures.value)
    show(study.summary, _wrote(output, written))


@app.command()
@o.with_table_options
def analyze(
    data: o.Data,
    output: o.Folder = "eigenlens-out",
    test: Annotated[
        str | None, Option(metavar="FILE", help="Rows to predict, into submission.csv.")
    ] = None,
    k: o.K = None,
    classifier: Annotated[
        o.ClassifierOrNone | None, Option(help="What scores each k. [default: knn, given a label]")
    ] = None,
    ks: o.Ks = None,
    folds: o.Folds = 5,
    sweep_rows: o.SweepRows = None,
    scale: o.Scale = False,
    figures: o.Figures = None,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    table: Table,
) -> None:
    """Fit, choose k, and write the report, model and tables."""
    from eigenlens.study.cluster import cluster
    from eigenlens.study.result import check_destination

    suffix = figures and figures.value
    check_destination(output, (data, test, table["labels"]), test is not None, suffix)
    with cluster(scheduler, workers) as on_dask, progress_bar() as progress:
        study = eigenlens.analyze(
            data,
            test=test,
            k=o.parse_k(k),
            classifier=classifier and classifier.value,
            ks=o.parse_ks(ks),
            cv=folds,
            scale=scale,
            sweep_rows=sweep_rows,
            dask=on_dask,
            progress=progress,
            **table,
        )
        progress("Writing", None)
        written = study.write(output, suffix)
    show(study.summary, _wrote(output, written), json)


@app.command()
@o.with_table_options
def fit(
    data: o.Data,
    output: Annotated[
        str, Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    k: o.K = None,
    scale: o.Scale = False,
    whiten: Annotated[bool, Option("--whiten", help="Give the scores unit variance.")] = False,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    table: Table,
) -> None:
    """Fit a PCA and save it. Without -k it keeps every component."""
    from eigenlens.fitting import Settings
    from eigenlens.io import ReadOptions
    from eigenlens.study.cluster import cluster
    from eigenlens.study.jobs import fit_file

    settings, reading = Settings(o.parse_k(k), scale, whiten), ReadOptions(**table)
    with cluster(scheduler, workers) as on_dask, progress_bar() as progress:
        summary = fit_file(data, output, settings, reading, on_dask, progress)
    show(summary, [f"Wrote {output}."], json)


@app.command()
@o.with_table_options
def transform(
    model: o.ModelFile, data: o.Data, output: o.TableFile, k: o.FirstK = None, *, table: Table
) -> None:
    """Write the scores of a table. Columns are matched by name."""
    from eigenlens.study.jobs import transform_file

    _convert(transform_file, model, data, output, k, table)


@app.command()
@o.with_table_options
def restore(
    model: o.ModelFile,
    scores: Annotated[
        list[str], Argument(metavar="SCORES", help="Scores from transform or analyze.")
    ],
    output: o.TableFile,
    k: o.FirstK = None,
    *,
    table: Table,
) -> None:
    """Turn scores back into the original columns and units."""
    from eigenlens.study.jobs import restore_file

    _convert(restore_file, model, scores, output, k, table)


@app.command()
@o.with_table_options
def sweep(
    data: o.Data,
    classifier: Annotated[o.Classifier, Option(help="What scores each k.")] = o.Classifier.knn,
    ks: o.Ks = None,
    folds: o.Folds = 5,
    sweep_rows: o.SweepRows = None,
    scale: o.Scale = False,
    json: o.Json = False,
    scheduler: o.Scheduler = None,
    workers: o.Workers = None,
    *,
    table: Table,
) -> None:
    """Print cross-validated accuracy against k."""
    from eigenlens.io import ReadOptions
    from eigenlens.study.choosing import SweepPlan
    from eigenlens.study.cluster import cluster
    from eigenlens.study.jobs import sweep_file

    wanted, rows = o.parse_ks(ks), sweep_rows or float("inf")
    with cluster(scheduler, workers) as on_dask, progress_bar() as progress:
        plan = SweepPlan(classifier.value, wanted, folds, scale, rows, on_dask)
        summary = sweep_file(data, plan, ReadOptions(**table), progress)
    assert summary.sweep is not None
    show(summary, [] if json else sweep_lines(summary.sweep), json)


@app.command()
@o.with_table_options
def predict(
    train: Annotated[str, Argument(metavar="TRAIN", help="Labelled rows to learn from.")],
    test: Annotated[str, Argument(metavar="TEST", help="Rows to label.")],
    output: o.TableFile,
    k: o.K = None,
    classifier: Annotated[o.Classifier, Option(help="What predicts.")] = o.Classifier.knn,
    ks: o.Ks = None,
    folds: o.Folds = 5,
    scale: o.Scale = False,
    *,
    table: Table,
) -> None:
    """Predict the labels of TEST. Without -k a sweep chooses it."""
    from eigenlens.fitting import Settings
    from eigenlens.io import ReadOptions
    from eigenlens.study.choosing import SweepPlan
    from eigenlens.study.jobs import predict_file

    settings = Settings(o.parse_k(k), scale)
    plan = SweepPlan(classifier.value, o.parse_ks(ks), folds, scale)
    with progress_bar() as progress:
        summary = predict_file(train, test, output, settings, plan, ReadOptions(**table), progress)
    show(summary, [f"Wrote {output}."] * (output != "-"), stdout_is_taken=output == "-")


def _convert(
    job: Any, model: str, data: list[str], output: str, k: int | None, table: Table
) -> None:
    from eigenlens.io import ReadOptions

    with progress_bar() as progress:
        notes = job(model, data, output, k, ReadOptions(**table), progress)
    for line in (*notes, *[f"Wrote {output}."] * (output != "-")):
        say(line, to_stderr=output == "-")


def _wrote(folder: str, paths: Sequence[Path]) -> list[str]:
    names = dict.fromkeys(path.relative_to(folder).parts[0] for path in paths[1:])
    return [f"Wrote {paths[0]}, and beside it {', '.join(names)}."]
