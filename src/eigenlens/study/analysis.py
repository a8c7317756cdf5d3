"""`eigenlens.analyze`: the whole job, from Python."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import replace

from eigenlens.core.arrays import Data, on_host
from eigenlens.fitting.settings import Components
from eigenlens.io import check_keywords
from eigenlens.sources.inputs import is_pandas
from eigenlens.study.dataset import Progress, no_progress
from eigenlens.study.recipe import Job, run_study
from eigenlens.study.result import Study


def analyze(
    data: Data,
    labels: Data = None,
    *,
    test: Data = None,
    k: Components = None,
    scale: bool | None = None,
    center: bool = True,
    steps: Sequence[str] | str | None = None,
    robust: bool = False,
    plain: bool = False,
    classifier: Data = None,
    ks: Iterable[int] | None = None,
    cv: Data = 5,
    task: str | None = None,
    metric: Data = None,
    neighbors: int | Sequence[int] | None = None,
    C: float | Sequence[float] | None = None,
    sweep_rows: int | None = None,
    dask: bool = False,
    progress: Progress = no_progress,
    **read_options: Data,
) -> Study:
    """Read a table, prepare it, fit its PCA, choose the number of components, and predict `test`.

    What is left at None is decided from the data, and stated in `Study.notes`.

    Parameters
    ----------
    data : path, glob, list of paths, array, frame or Table
    labels : column or path, optional
        A label for each row, where `data` has none. Names, if it has them, are matched.
    test : path, array or frame, optional
        Rows to predict.
    k : int, float or str, optional
        Components to keep: a count, a variance fraction, a rule's name, or "recall:0.9".
    scale : bool, optional
        Whether to divide each column by its standard deviation.
    center : bool
        Whether to take off each column's mean.
    steps : list of str, optional
        In order, from "total", "log", "top:N", "snv", "derivative[:ORDER]" and "unit"; or "none".
    robust : bool
        Whether the fit resists outlying rows.
    plain : bool
        No scaling, steps or encoding but those asked for.
    classifier : {"knn", "svm", "linear", "none"} or estimator, optional
        What scores each k. By default KNN, or the linear learner where that is clearly better.
    ks : iterable of int, optional
        The values of k to try.
    cv : int or splitter
        The folds, as in scikit-learn.
    task : {"classify", "regress"}, optional
    metric : str or callable, optional
        A scikit-learn scorer.
    neighbors, C : number or list, optional
        Settings of KNN and of the SVM, tuned together with k.
    sweep_rows : int, optional
        Sweep a sample of at most this many rows.
    dask : bool
        Read and sweep on the current Dask scheduler.
    progress : callable
        Called with a stage's name, and the share of it that is done or None.
    **read_options
        Those of `eigenlens.read`, such as `label`, `drop`, `samples`, `encode` and `groups`.
    """
    check_keywords(read_options, list(inspect.signature(analyze).parameters)[:-1])
    options = {
        **read_options,
        **{
            "labels": on_host(labels),
            "scale": scale,
            "center": center,
            "steps": steps,
            "robust": robust,
        },
        **{"plain": plain, "classifier": classifier, "cv": cv, "task": task, "metric": metric},
        **{"neighbors": neighbors, "C": C, "most_rows": sweep_rows, "on_dask": dask},
        "ks": ks if ks is None or isinstance(ks, range) else list(ks),
    }
    job = replace(Job.of("analyze", data, k, options), test=test, progress=progress)
    return replace(run_study(job), on_pandas=is_pandas(data))
