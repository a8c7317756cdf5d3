"""Steps and encoding, from a table in memory to its scores."""

from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, optional


def scores(table, k, **options):
    """What `analyze` does up to the scores, without its rules and report."""
    from eigenlens.study.recipe import Job, run_fit

    found = run_fit(Job.of("fit", table, k, options))
    return found.scores[:, :k]


def variance_error(truth):
    return lambda found: np.abs(np.var(np.asarray(found), axis=0)[: len(truth)] / truth - 1).max()


def famd_case(n):
    random = np.random.default_rng([data.SEED, n])
    X = data.table(n, 20)
    frame = pd.DataFrame(X[:, :10]).add_prefix("x")
    for j in range(10):
        cuts = np.quantile(X[:, 10 + j], np.sort(random.uniform(0.05, 0.95, 2 + j % 5)))
        frame[f"c{j}"] = np.array(list("abcdefg"), object)[np.searchsorted(cuts, X[:, 10 + j])]
    marks = pd.get_dummies(frame.iloc[:, 10:], dtype=float)
    weighted = np.hstack([X[:, :10] / X[:, :10].std(axis=0), marks / np.sqrt(marks.mean())])
    truth = np.linalg.eigvalsh(np.cov(weighted.T, bias=True))[::-1][:5]
    FAMD = optional("prince:FAMD")
    return Case(
        lambda: scores(frame, 5, encode="all", label="none"),
        {"prince": FAMD and (lambda: FAMD(n_components=5).fit_transform(frame))},
        variance_error(truth),
        2 / n,  # FactoMineR's scores divide by n
    )


def counts_case(n, p):
    random = np.random.default_rng([data.SEED, n, p])
    rates = random.lognormal(-4, 1.6, p) * random.lognormal(0, 0.4, (12, p))
    blocks = (
        random.poisson(rates[random.integers(0, 12, 1000)] * random.lognormal(0, 0.4, (1000, 1)))
        for _ in range(n // 1000)
    )
    X = scipy.sparse.vstack([scipy.sparse.csr_matrix(b, dtype=np.float32) for b in blocks], "csr")
    scanpy = optional("scanpy")

    def peer():
        cells = scanpy.AnnData(X.copy())
        scanpy.pp.normalize_total(cells)
        scanpy.pp.log1p(cells)
        scanpy.pp.highly_variable_genes(cells, n_top_genes=2000)
        scanpy.pp.pca(cells, 50)

    totals = np.asarray(X.sum(axis=1, dtype=float))
    logs = scipy.sparse.csr_array(X.multiply(np.median(totals) / totals)).log1p()
    top = np.argsort(logs.power(2).mean(axis=0) - logs.mean(axis=0) ** 2)[-2000:]
    truth = np.linalg.eigvalsh(np.cov(logs[:, top].toarray().T, bias=True))[::-1][:11]
    return Case(
        lambda: scores(X, 50, steps=["total", "log", "top:2000"]),
        {"scanpy": scanpy and peer},
        variance_error(truth),
        1e-4,
        note=f"{X.nnz / n / p:.1%} stored",
    )


def gaps_case(make, share):
    X, y = make()
    gappy = X.astype(float)
    gappy[np.random.default_rng(data.SEED).random(X.shape) < share] = np.nan
    gappy[len(X) // 2, X.shape[1] // 2] = np.nan
    return Case(
        lambda: eigenlens.analyze(gappy, y).k, {"with no gaps": lambda: eigenlens.analyze(X, y).k}
    )


def labelled(n, p):
    X = data.table(n, p)
    return X, (X[:, 0] > X[:, 0].mean()) * 1


def cases():
    yield "FAMD, 100,000 x (10 + 10), k=5", partial(famd_case, 100_000)
    yield "FAMD, 1,000 x (10 + 10), k=5", partial(famd_case, 1_000)
    yield "sparse counts, 30,000 x 20,000, k=50", partial(counts_case, 30_000, 20_000)
    yield "sparse counts, 3,000 x 20,000, k=50", partial(counts_case, 3_000, 20_000)
    yield "analyze, 30,000 x 100, one gap", partial(gaps_case, partial(labelled, 30_000, 100), 0)
    yield (
        "analyze, 2,000 digits, 10% gaps",
        partial(gaps_case, lambda: [part[:2000] for part in data.mnist()], 0.1),
    )
