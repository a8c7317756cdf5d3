"""Readers, writers, plots and the report, in Python. The error is in the sum of all values."""

import atexit
import gzip
import io
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.io.arff
from PIL import Image

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, optional


@cache
def scratch():
    folder = tempfile.mkdtemp(prefix="eigenlens-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@cache
def kaggle_files():
    """The stand-in for Kaggle's digits: the first 42,000 training rows, and the test rows."""
    import polars as pl

    names, (X, y) = [f"pixel{i}" for i in range(784)], data.mnist()
    pl.DataFrame(np.c_[y, X][:42_000], ["label", *names]).write_csv(scratch() / "train.csv")
    pl.DataFrame(data.mnist("t10k")[0], names).write_csv(scratch() / "test.csv")
    return scratch() / "train.csv", scratch() / "test.csv"


def read_case(path, values, peers, limit=None):
    def error(found):
        found = getattr(found, "values", found)
        return abs(found.sum(dtype=np.float64) / values.sum(dtype=np.float64) - 1)

    peers = {name: partial(read, path) for name, read in peers.items()}
    return Case(lambda: eigenlens.read(path), peers, error, 1e-9, limit and partial(limit, path))


def kaggle_case():
    def by_pandas(path):
        return pd.read_csv(path).drop(columns="label").to_numpy()

    return read_case(kaggle_files()[0], data.mnist()[0][:42_000], {"pandas": by_pandas})


def frame_case(n, p, suffix, write, read):
    frame, path = pd.DataFrame(data.table(n, p).round(6)).add_prefix("x"), scratch() / f"t{suffix}"
    write(frame, path)
    peers = {"pandas": lambda path: read(path).to_numpy()}
    return read_case(path, frame.to_numpy(), peers)


def npy_case(suffix):
    X, path = data.table(100_000, 100), scratch() / f"t{suffix}"
    (np.save if suffix == ".npy" else np.savez)(path, X)
    return read_case(path, X, {}, np.load if suffix == ".npy" else lambda p: np.load(p)["arr_0"])


def idx_case():
    path = data.MNIST / "train-images-idx3-ubyte.gz"
    return read_case(path, data.mnist()[0], {}, lambda path: gzip.decompress(path.read_bytes()))


def text_case(name, text, values, peers, limit=None):
    (scratch() / name).write_text(text)
    return read_case(scratch() / name, values, peers, limit)


def named_rows(n, p, prefix):
    return pd.DataFrame(data.table(n, p).round(6)).add_prefix("x").add_prefix(prefix, axis=0)


def arff_case():
    frame = named_rows(20_000, 20, "")
    header = "".join(f"@attribute {name} numeric\n" for name in frame)
    text = f"@relation t\n{header}@data\n{frame.to_csv(header=False, index=False)}"
    return text_case("t.arff", text, frame.to_numpy(), {}, scipy.io.arff.loadarff)


def gct_case():
    def by_pandas(path):
        return pd.read_csv(path, sep="\t", skiprows=2, index_col=[0, 1]).T.to_numpy()

    frame = named_rows(20_000, 100, "g")
    table = frame.set_axis(pd.MultiIndex.from_product([frame.index, ["na"]]))
    text = "#1.2\n20000\t100\n" + table.rename_axis(["Name", "Description"]).to_csv(sep="\t")
    return text_case("t.gct", text, frame.to_numpy(), {"pandas": by_pandas})


def word_vectors_case():
    frame = named_rows(20_000, 100, "w")
    peer = partial(pd.read_csv, sep=" ", skiprows=1, header=None, index_col=0, quoting=3)
    text = "20000 100\n" + frame.to_csv(sep=" ", header=False)
    return text_case("t.vec", text, frame.to_numpy(), {"pandas": peer})


def libsvm_case():
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    S, path = data.sparse(20_000, 5000, 0.02), scratch() / "t.libsvm"
    dump_svmlight_file(S, np.arange(S.shape[0]) % 2, str(path), zero_based=False)
    return read_case(path, S, {}, lambda path: load_svmlight_file(str(path)))


def matlab_case():
    X, path = data.table(100_000, 100), scratch() / "t.mat"
    scipy.io.savemat(path, {"X": X})
    return read_case(path, X, {}, scipy.io.loadmat)


def vectors_case():
    X, path = data.table(30_000, 384).astype(np.float32), scratch() / "vectors.parquet"
    pd.DataFrame({"embedding": list(X)}).to_parquet(path)
    return read_case(path, X, {"pandas": lambda path: np.stack(pd.read_parquet(path).embedding)})


def hive_case():
    frame, path = named_rows(100_000, 40, "").reset_index(drop=True), scratch() / "hive"
    frame.assign(site=np.arange(len(frame)) % 10).to_parquet(path, partition_cols=["site"])
    peers = {"pandas": lambda path: pd.read_parquet(path).drop(columns="site").to_numpy()}
    return read_case(path, frame.to_numpy(), peers)


def sparse_case(suffix):
    S, path, anndata = (
        data.sparse(20_000, 5000, 0.02),
        scratch() / f"t{suffix}",
        optional("anndata"),
    )
    scipy.io.mmwrite(path, S) if suffix == ".mtx" else anndata.AnnData(S).write_h5ad(path)
    return read_case(
        path,
        S,
        {},
        (lambda p: scipy.io.mmread(p).tocsr()) if suffix == ".mtx" else anndata.read_h5ad,
    )


def images_case():
    X, y = (part[:3000] for part in data.mnist())
    for number, (image, label) in enumerate(zip(X, y, strict=True)):
        (folder := scratch() / "images" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.reshape(28, 28)).save(folder / f"{number}.png")

    def by_pillow(folder):
        return np.stack([np.asarray(Image.open(path)) for path in folder.glob("*/*.png")])

    return read_case(scratch() / "images", X, {}, by_pillow)


def photographs_case():
    (folder := scratch() / "photographs").mkdir()
    for number, digit in enumerate(data.mnist()[0][:20]):
        photograph = Image.fromarray(digit.reshape(28, 28)).resize((4000, 3000))
        photograph.convert("RGB").save(folder / f"{number}.jpg")

    def by_pillow():
        return np.stack([Image.open(path).resize((128, 96)) for path in folder.glob("*.jpg")])

    return Case(lambda: eigenlens.read(folder), {"Pillow": by_pillow})


def write_case(suffix):
    from eigenlens.io import write_tables

    frame, path = pd.DataFrame(data.table(42_000, 70)).add_prefix("PC"), scratch() / f"w{suffix}"
    table = eigenlens.read(frame)
    peers = {".csv": partial(frame.to_csv, index=False), ".parquet": frame.to_parquet}
    if suffix == ".npy":
        return Case(lambda: write_tables([table], path), limit=lambda: np.save(path, table.values))
    return Case(lambda: write_tables([table], path), {"pandas": lambda: peers[suffix](path)})


@cache
def study():
    return eigenlens.analyze(*data.mnist(), k=50, ks=[10, 50], sweep_rows=2000)


def report_case():
    from eigenlens.views.report import render_report

    found = study()
    return Case(lambda: render_report(found), note=f"{len(render_report(found)) / 1e6:.1f} MB")


def map_case():
    from matplotlib.figure import Figure

    found = study()

    def saved(draw):
        figure = Figure()
        draw(ax=figure.subplots())
        figure.savefig(io.BytesIO(), format="png")

    def by_hand(ax):
        ax.legend(
            *ax.scatter(*found.scores[:, :2].T, s=3, c=found.table.labels).legend_elements(), loc=1
        )

    return Case(
        partial(saved, partial(eigenlens.plot.map, found)), {"Matplotlib": partial(saved, by_hand)}
    )


def cases():
    to_csv = partial(pd.DataFrame.to_csv, index=False)
    yield "read Kaggle's train.csv, 77 MB", kaggle_case
    for name, *arguments in [
        ("CSV 150 x 4", 150, 4, ".csv", to_csv, pd.read_csv),
        ("CSV 100,000 x 40", 100_000, 40, ".csv", to_csv, pd.read_csv),
        ("CSV 100 x 50,000", 100, 50_000, ".csv", to_csv, pd.read_csv),
        ("gzip CSV 30,000 x 40", 30_000, 40, ".csv.gz", to_csv, pd.read_csv),
        (
            "Excel 5,000 x 20",
            5000,
            20,
            ".xlsx",
            partial(pd.DataFrame.to_excel, index=False),
            pd.read_excel,
        ),
        (
            "Parquet 100,000 x 100",
            100_000,
            100,
            ".parquet",
            pd.DataFrame.to_parquet,
            pd.read_parquet,
        ),
        ("Arrow 100,000 x 100", 100_000, 100, ".arrow", pd.DataFrame.to_feather, pd.read_feather),
        (
            "JSON Lines 30,000 x 40",
            30_000,
            40,
            ".jsonl",
            partial(pd.DataFrame.to_json, orient="records", lines=True),
            partial(pd.read_json, lines=True),
        ),
    ]:
        yield f"read {name}", partial(frame_case, *arguments)
    for suffix in (".npy", ".npz"):
        yield f"read {suffix} 100,000 x 100", partial(npy_case, suffix)
    yield "read Parquet vectors 30,000 x 384", vectors_case
    yield "read Hive folder 100,000 x 40", hive_case
    yield "read MATLAB 100,000 x 100", matlab_case
    yield "read ARFF 20,000 x 20", arff_case
    yield "read GCT 20,000 x 100", gct_case
    yield "read word vectors 20,000 x 100", word_vectors_case
    yield "read libsvm, 2 million entries", libsvm_case
    yield "read IDX, MNIST", idx_case
    for suffix in (".mtx", ".h5ad"):
        yield f"read {suffix}, 2 million entries", partial(sparse_case, suffix)
    yield "read 3,000 PNG files", images_case
    yield "read 20 photographs of 12 megapixels", photographs_case
    for suffix in (".csv", ".parquet", ".npy"):
        yield f"write {suffix} 42,000 x 70", partial(write_case, suffix)
    yield "report, 60,000 digits", report_case
    yield "map as PNG, 60,000 digits", map_case
