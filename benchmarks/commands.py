"""Each command as a whole process, beside the pandas and scikit-learn script that it replaces."""

import json
import os
import tempfile
from functools import partial

import numpy as np
import pandas as pd

import eigenlens
from benchmarks import data
from benchmarks.files import kaggle_files, scratch
from benchmarks.fitting import true_variances
from benchmarks.harness import Case, Command

PRELUDE = "import json, pickle, pandas as pd; from sklearn.decomposition import PCA; "


def command(*arguments, env=None):
    return Command(["-m", "eigenlens", *arguments], env)


def script(text):
    return {"script": Command(["-c", PRELUDE + text])}


def printed_error(truth):
    return lambda out: np.abs(json.loads(out)["explained_variance"][:2] / truth[:2] - 1).max()


def fit_case(make, k):
    path, X = make()
    model = scratch() / "model"
    return Case(
        command("fit", path, "-k", k, "-o", model, "--json"),
        script(
            f"pca = PCA({k}).fit(pd.read_csv('{path}').drop(columns='label', errors='ignore'));"
            f"pickle.dump(pca, open('{model}.pickle', 'wb'));"
            "print(json.dumps({'explained_variance': pca.explained_variance_.tolist()}))"
        ),
        printed_error(true_variances(X, k)),
        1e-9,
    )


def kaggle():
    return kaggle_files()[0], data.mnist()[0][:42_000]


def synthetic(n, p):
    X, path = data.table(n, p).round(5), scratch() / f"{n}x{p}.csv"
    pd.DataFrame(X).add_prefix("x").assign(label=(X[:, 0] > X[:, 0].mean()) * 1).to_csv(
        path, index=False
    )
    return path, X


def tenfold_case():
    header, _, rows = kaggle_files()[0].read_bytes().partition(b"\n")
    (path := scratch() / "tenfold.csv").write_bytes(header + b"\n" + rows * 10)
    truth = true_variances(kaggle()[1], 70) * (419_990 / 419_999)
    return Case(
        command("fit", path, "-k", 70, "-o", scratch() / "m", "--json"),
        {},
        printed_error(truth),
        1e-9,
    )


def apply_case(name):
    fitting, (train, test), folder = fit_case(kaggle, 70), kaggle_files(), scratch()
    for work in (fitting.ours, *fitting.peers.values()):
        work.once()
    command("transform", folder / "model", test, "-o", folder / "scores.csv").once()
    given, method = (
        (train, "transform")
        if name == "transform"
        else (folder / "scores.csv", "inverse_transform")
    )
    return Case(
        command(name, folder / "model", given, "-o", folder / "out.csv"),
        script(
            f"pca = pickle.load(open('{folder}/model.pickle', 'rb'));"
            f"rows = pd.read_csv('{given}').drop(columns='label', errors='ignore');"
            f"pd.DataFrame(pca.{method}(rows)).to_csv('{folder}/peer.csv', index=False)"
        ),
    )


def predict_case(classifier):
    (train, test), out = kaggle_files(), scratch() / "submission.csv"
    peer = {"knn": "KNeighborsClassifier()", "svm": "SVC(C=200)"}[classifier]
    published = {"knn": 0.9715, "svm": 0.9841}[classifier]
    return Case(
        command("predict", train, test, "-k", 70, "--classifier", classifier, "-o", out),
        script(
            "from sklearn.neighbors import KNeighborsClassifier; from sklearn.svm import SVC;"
            f"X = pd.read_csv('{train}'); y = X.pop('label'); pca = PCA(70).fit(X);"
            f"fitted = {peer}.fit(pca.transform(X), y);"
            f"found = fitted.predict(pca.transform(pd.read_csv('{test}')));"
            f"pd.Series(found).to_csv('{out}.peer')"
        ),
        lambda _: round(
            abs((eigenlens.read(out, keep=1).labels == data.mnist("t10k")[1]).mean() - published), 9
        ),
        5e-4,
    )


def analyze_case(first_run):
    train, test = kaggle_files()
    empty = {
        name: tempfile.mkdtemp(dir=scratch()) for name in ("NUMBA_CACHE_DIR", "EIGENLENS_CACHE")
    }
    env = {**os.environ, **empty} if first_run else None
    return Case(
        command("analyze", train, "--test", test, "-o", scratch() / "out", env=env), cold=first_run
    )


def cases():
    yield "import eigenlens", lambda: Case(Command(["-c", "import eigenlens"]), script(""))
    yield "--help", lambda: Case(command("--help"))
    yield (
        "analyze, 150 x 4",
        lambda: Case(command("analyze", synthetic(150, 4)[0], "-o", scratch() / "out")),
    )
    yield "analyze train.csv --test test.csv", partial(analyze_case, False)
    yield "the same, first run", partial(analyze_case, True)
    yield "fit train.csv -k 70", partial(fit_case, kaggle, 70)
    yield "fit, ten times that file", tenfold_case
    yield "fit, 150 x 4", partial(fit_case, partial(synthetic, 150, 4), 2)
    yield "fit, 200,003 x 37", partial(fit_case, partial(synthetic, 200_003, 37), 5)
    yield "fit, 100 x 50,000", partial(fit_case, partial(synthetic, 100, 50_000), 10)
    yield "transform train.csv", partial(apply_case, "transform")
    yield "restore 10,000 digits", partial(apply_case, "restore")
    yield "sweep train.csv", lambda: Case(command("sweep", kaggle_files()[0]))
    for classifier in ("knn", "svm"):
        yield f"predict -k 70 --classifier {classifier}", partial(predict_case, classifier)
