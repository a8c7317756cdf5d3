"""python -m benchmarks.first_call MODULE FILE K: one contestant in a new process."""

import importlib
import json
import sys

import numpy as np

from benchmarks.harness import report_first_call


def main(module, path, k):
    PCA, X, k = importlib.import_module(module).PCA, np.load(path), json.loads(k)
    report_first_call(
        lambda: PCA(k).fit_transform(X),
        lambda scores: scores.var(axis=0, ddof=1, dtype=np.float64).tolist(),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
