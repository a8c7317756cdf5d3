"""Charts of held-out predictions: the confusion matrix, and predicted against measured."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.names import counted
from eigenlens.core.results import Confusion, Sweep
from eigenlens.views import wording
from eigenlens.views.charts.marks import Cells, Chart, Cloud, Guide, named_axis, spanning
from eigenlens.views.colours import BLUE, MOST_CLASSES, ORANGE


def predicted_k(sweep: Sweep) -> int:
    return sweep.k or sweep.chosen_k


def ordered_counts(confusion: Confusion) -> tuple[list[str], np.ndarray]:
    """The classes' names and their counts, in reading order.

    Past the number that a chart can hold, those with the most mistakes are moved to the front.
    """
    names, places = encode_classes(confusion.classes)
    counts = confusion.counts[np.ix_(np.argsort(places), np.argsort(places))]
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    ranked = np.argsort(-mistakes, kind="stable")
    order = np.concatenate([np.sort(ranked[:MOST_CLASSES]), ranked[MOST_CLASSES:]])
    return [names[i] for i in order], counts[np.ix_(order, order)]


def confusion_chart(sweep: Sweep, confusion: Confusion) -> Chart:
    names, counts = ordered_counts(confusion)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    truth, guess = np.nonzero(counts[:MOST_CLASSES, :MOST_CLASSES])
    count, share, wrong = counts[truth, guess], shares[truth, guess], truth != guess
    # Mistakes get a scale of their own, or a good classifier's would all look white.
    depth = np.where(wrong, 0.6 * np.sqrt(share / share[wrong].max(initial=0.05)), 0.45 * share)
    short = wording.short_names(names[:MOST_CLASSES])
    title = f"Held-out predictions from {counted(predicted_k(sweep), 'component')}"
    if len(short) < len(names):
        title += f" (the {len(short)} most confused of {len(names):,} classes)"
    tips = []
    for i, j, n, part in zip(truth.tolist(), guess.tolist(), count.tolist(), share, strict=True):
        outcome = "predicted rightly" if i == j else f"taken for {names[j]}"
        tips.append((j, i, f"{names[i]} {outcome}: {counted(n, 'row')} ({wording.percent(part)})"))
    return Chart(
        title,
        named_axis("Predicted", short),
        named_axis("True", short, downward=True),
        [
            Cells(guess[side], truth[side], list(map(str, count[side])), depth[side], colour)
            for side, colour in ((~wrong, BLUE), (wrong, ORANGE))
            if side.any()
        ],
        tips=tips,
    )


def held_out_rmse(sweep: Sweep, errors: np.ndarray) -> float:
    if sweep.rmse is not None and predicted_k(sweep) in sweep.ks:
        return float(sweep.rmse[sweep.ks == predicted_k(sweep)][0])
    return float(np.sqrt(np.nanmean(errors**2)))


def predictions_chart(sweep: Sweep, measured: np.ndarray, label: str) -> Chart:
    predicted, measured = np.asarray(sweep.predictions, float), np.asarray(measured, float)
    both = spanning(f"Measured {label}", np.append(predicted, measured[np.isfinite(predicted)]))
    rmse = wording.number(held_out_rmse(sweep, predicted - measured))
    return Chart(
        f"Held-out predictions from {counted(predicted_k(sweep), 'component')}: RMSE {rmse}",
        both,
        replace(both, title=f"Predicted {label}"),
        [Cloud(measured, predicted), Guide("diagonal")],
    )


def is_regression(sweep: Sweep) -> bool:
    """Whether it holds predictions of a measurement."""
    return sweep.confusion is None and sweep.rmse is not None and sweep.predictions is not None
