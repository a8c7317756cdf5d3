"""The robust fit beside R's rrcov and robpy, and screening beside transforming.

robpy needs an older scikit-learn, so it runs in an interpreter of its own: set ROBPY_PYTHON to it.
"""

import os
import shutil
import subprocess
from functools import partial

import numpy as np
import polars as pl

import eigenlens
from benchmarks import data
from benchmarks.commands import command, synthetic
from benchmarks.files import scratch
from benchmarks.harness import Case

# Each peer reads the table and fits it, then prints the rows that it finds farthest off the model.
RRCOV = """
suppressMessages(library(rrcov))
X <- matrix(readBin("{path}", "double", {n} * {p}), {n}, byrow = TRUE)
cat(order(-PcaHubert(X, k = {k}, kmax = {k})@od)[1:{bad}] - 1)
"""
ROBPY = """
import numpy as np
from robpy.pca import ROBPCA
X = np.fromfile("{path}").reshape({n}, {p})
axes = ROBPCA(n_components={k}).fit(X).components_
X -= np.median(X, axis=0)
print(*np.argsort(-np.linalg.norm(X - X @ axes @ axes.T, axis=1))[:{bad}])
"""


def printed_rows(*arguments):
    return np.array(subprocess.check_output(arguments).split(), int)


def robust_case(n, p, k=5):
    random, bad = np.random.default_rng(data.SEED), n // 10
    X = 2 * random.normal(size=(n, k)) @ random.normal(size=(k, p)) + random.normal(size=(n, p))
    X[:bad] += 3 * random.normal(size=p)
    X.tofile(path := scratch() / "robust.bin")
    facts = {"path": path.as_posix(), "n": n, "p": p, "k": k, "bad": bad}
    rscript, python = shutil.which("Rscript"), os.environ.get("ROBPY_PYTHON")

    def error(result):
        if isinstance(result, eigenlens.PCA):
            result = np.argsort(-result.outliers(X)["spe"].to_numpy())[:bad]
        return np.mean(result >= bad)

    return Case(
        lambda: eigenlens.PCA(k, robust=True).fit(X),
        {
            "rrcov": rscript and partial(printed_rows, rscript, "-e", RRCOV.format(**facts)),
            "robpy": python and partial(printed_rows, python, "-c", ROBPY.format(**facts)),
        },
        error,
        note="error: share of the planted rows missed; the peers' times include their start-up",
    )


def screen_case(n, p, k):
    path, model, out = synthetic(n, p)[0], scratch() / "model", scratch() / "screened.csv"
    command("fit", path, "-k", k, "-o", model).once()

    def error(_):
        found = pl.read_csv(out, columns=["spe", "spe_limit"])
        return abs((found["spe"] > found["spe_limit"]).mean() - 0.05)

    return Case(
        command("screen", model, path, "-o", out),
        {"transform": command("transform", model, path, "-o", scratch() / "scores.csv")},
        error,
        0.02,
        note="error: of the false-alarm rate",
    )


def cases():
    yield "robust fit, 20,000 x 200", partial(robust_case, 20_000, 200)
    yield "screen, 500,000 x 20 CSV, k=5", partial(screen_case, 500_000, 20, 5)
    yield "screen, 30,000 x 500 CSV, k=40", partial(screen_case, 30_000, 500, 40)
