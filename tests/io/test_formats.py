"""Each binary format and each kind of object in memory, written by its own library."""

import gzip
import json
import struct
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
from numpy.testing import assert_array_equal
from scipy import sparse

from eigenlens.errors import InputError
from eigenlens.io import read, read_table

X = np.random.default_rng(0).normal(size=(6, 3)) * [1, 1e-12, 1e6]
PIXELS = np.random.default_rng(1).integers(0, 256, (4, 3, 2), dtype=np.uint8)


@pytest.fixture
def frame():
    frame = pd.DataFrame(X, columns=["a", "b", "c"], index=pd.Index(list("pqrstu"), name="who"))
    return frame.assign(kind=["x", "y"] * 3, day=pd.Timestamp("2024-01-31"))


def check(table):
    assert_array_equal(table.values, X)
    assert (table.features, table.label, table.schema.row_name) == (("a", "b", "c"), "kind", "who")
    assert table.row_names.tolist() == list("pqrstu")
    assert table.annotations["day"][0].startswith("2024-01-31")


def test_frames(frame):
    arrow = pa.Table.from_pandas(frame.reset_index())
    for data in (
        frame,
        arrow,
        arrow.to_batches()[0],
        pl.from_arrow(arrow),
        pl.from_arrow(arrow).lazy(),
    ):
        check(read(data))


def test_columnar_files(frame, tmp_path):
    polars = pl.from_pandas(frame.reset_index())
    for write in (frame.to_parquet, frame.reset_index().to_feather, polars.write_ipc_stream):
        path = tmp_path / f"odd [{write.__name__}].bin"
        write(path)
        check(read(path))
        path.write_bytes(path.read_bytes()[:200])
        with pytest.raises(InputError, match="cut off"):
            read(path)


def test_a_pandas_index_is_never_a_feature(tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    assert read(frame.iloc[::-2]).row_names is None
    frame.index = pd.Index([5, 3, 9, 1, 2, 8], name="year")
    frame.to_parquet(tmp_path / "x.parquet")
    for source in (frame, tmp_path / "x.parquet"):
        table = read(source)
        assert (table.features, table.row_names[0]) == (("a", "b", "c"), "5")


def test_long_ids_keep_every_digit():
    table = read(pd.DataFrame({"a": [0.5, 2], "id": [2**60 + 1, 2**60 + 2]}))
    assert table.row_names.tolist() == [str(2**60 + 1), str(2**60 + 2)]


def test_frames_with_gaps_and_stray_words():
    frame = pd.DataFrame({"a": pd.array([1, None, 3], "Int64"), "b": [0.5, "2", None]})
    assert_array_equal(read(frame).values, [[1, 0.5], [np.nan, 2], [3, np.nan]])
    with pytest.raises(InputError, match="row 2, column 'b': 'oops'"):
        read(frame.assign(b=[0.5, "oops", 1.5]))
    with pytest.raises(InputError, match="row 3, column 'b': the value is infinite"):
        read(frame.assign(b=[0.5, 1, np.inf]))


def test_types_are_narrow_only_where_exact():
    assert read(pl.DataFrame(X.astype(np.float32))).values.dtype == np.float32
    gappy = pl.DataFrame({"a": [1, None], "b": [2, 3]}, schema={"a": pl.UInt8, "b": pl.UInt8})
    assert read(gappy).values.dtype == np.float64
    assert read(X).values is X


def test_a_column_of_vectors_is_spread():
    table = read(pl.DataFrame({"id": range(6), "embedding": X.tolist()}))
    assert table.features == ("embedding_0", "embedding_1", "embedding_2")
    assert_array_equal(table.values, X)
    mixed = pl.DataFrame({"u": [[1, 2], None, [5, None]], "n": [7, 8, 9], "v": [[0.5, 1]] * 3})
    table = read(mixed, keep="n", drop="v_0")
    assert_array_equal(table.values, [[1, 2, 7, 1], [np.nan, np.nan, 8, 1], [5, np.nan, 9, 1]])
    vectors = [[1.0, 2.0]] * 30 + [[3.0]]
    with pytest.raises(InputError, match="row 31, column 'v': the vector has length 1"):
        read(pl.DataFrame({"v": vectors, "n": range(31)}))


@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4", "f2", "i2", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, saved, small_blocks, dtype, order):
    array = np.random.default_rng(0).integers(0, 99, (200, 3, 2)).astype(dtype, order=order)
    np.save(tmp_path / "x.npy", array)
    for path in (tmp_path / "x.npy", saved(gzip.compress((tmp_path / "x.npy").read_bytes()))):
        table = read(path)
        assert_array_equal(table.values, array.reshape(200, 6))
        assert table.schema.image_shape == (3, 2)
        assert (table.values.dtype == np.float32) == (dtype == "f4")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, {}]], dtype=object), "pickled"),
        (X * 1j, "complex"),
        (np.empty((0, 3)), "no rows"),
        (np.array([[1, 2], [3, np.inf]]), "row 2, column 'x2'"),
    ],
)
def test_bad_npy(tmp_path, array, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "x.npy")


def test_cut_off_npy(tmp_path, saved):
    np.save(tmp_path / "x.npy", X)
    with pytest.raises(InputError, match="cut off"):
        read(saved((tmp_path / "x.npy").read_bytes()[:-8]))


def test_npz(tmp_path):
    path = tmp_path / "x.npz"
    np.savez(path, x_test=X[:2], y_test=[8, 9], x_train=X, y_train=range(6))
    table = read(path)
    assert_array_equal(table.values, X)
    assert table.labels.tolist() == list(range(6))
    assert read_table(path, like=table.schema).labels.tolist() == [8, 9]
    np.savez_compressed(path, one=X, two=X[:3])
    assert read(path, sheet="two").n_rows == 3
    with pytest.raises(InputError, match="sheet="):
        read(path)


def test_sparse_stays_sparse(tmp_path):
    matrix = sparse.random_array((9, 5), density=0.3, random_state=0)
    sparse.save_npz(tmp_path / "x.npz", matrix)
    scipy.io.mmwrite(tmp_path / "x.mtx", matrix)
    for source in (matrix, tmp_path / "x.npz", tmp_path / "x.mtx"):
        table = read(source, drop=2)
        assert table.values.format == "csr"
        assert_array_equal(table.values.toarray(), np.delete(matrix.toarray(), 1, axis=1))


def test_a_file_of_labels(tmp_path, saved):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", np.arange(6))
    assert read(tmp_path / "x.npy", labels=tmp_path / "y.npy").labels.tolist() == list(range(6))
    words = ["ankle boot", "bag"] * 3
    for header in ([], ["item"]):
        assert read(X, labels=saved("\n".join(header + words))).labels.tolist() == words
    with pytest.raises(InputError, match="has 2 labels"):
        read(X, labels=saved("1\n2\n"))


def test_idx(saved):
    path = saved(struct.pack(">4i", 0x803, 4, 3, 2) + PIXELS.tobytes(), "a-images-idx3-ubyte")
    assert read(path).labels is None
    saved(gzip.compress(struct.pack(">2i", 0x801, 4) + b"\7\1\7\2"), "a-labels-idx1-ubyte.gz")
    table = read(path)
    assert_array_equal(table.values, PIXELS.reshape(4, 6))
    assert (table.labels.tolist(), table.schema.image_shape) == ([7, 1, 7, 2], (3, 2))

    label_first = read(saved("5,0,0,9,0,0,0\n1,0,3,0,0,0,0\n"), label=1).schema
    matched = read_table(path, like=label_first)
    assert_array_equal(matched.values, table.values)
    assert_array_equal(matched.labels, table.labels)


def test_a_signature_alone_does_not_make_a_format(saved):
    for first in ("PAR1", "ARROW1", "RDX2", "MATLAB 5", "Rar!", "x" * 256 + "mustard"):
        table = read(saved(f"{first},b\n1,2\n3,5\n4,4\n"))
        assert (table.features[0], table.values.tolist()) == (first, [[1, 2], [3, 5], [4, 4]])


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize("stem", ["pixel", "точка"])
def test_records_with_many_fields(tmp_path, stem):
    values = np.random.default_rng(0).normal(size=(4, 784))
    names = tuple(f"{stem}{i}" for i in range(784))
    records = values.view([(name, "f8") for name in names]).ravel()
    np.save(tmp_path / "x.npy", records)
    np.savez(tmp_path / "x.npz", records)
    for name in ("x.npy", "x.npz"):
        table = read(tmp_path / name)
        assert table.features == names
        assert_array_equal(table.values, values)


def test_pickled_objects_in_an_archive_are_not_called_damage(tmp_path):
    np.savez(tmp_path / "x.npz", X=X, y=np.array(list("ababab"), dtype=object))
    with pytest.raises(InputError, match="'y', holds pickled"):
        read(tmp_path / "x.npz")


WORDS = np.array(["ash", "beech"] * 3, dtype=object)


@pytest.mark.parametrize(
    ("variables", "labels"),
    [
        ({"spectra": X, "rate": 50, "axis": [1, 2, 3], "title": "trees"}, None),
        ({"fea": sparse.csc_array(X), "gnd": [[1], [2]] * 3}, [1, 2] * 3),
        ({"X": X, "Y": WORDS, "other": X * 2}, list(WORDS)),
        ({"trainX": X, "trainY": WORDS.astype(str), "testX": X * 2}, list(WORDS)),
        ({"set": {"data": X, "labels": np.arange(6) % 2}}, [0, 1] * 3),
        ({"X": X.T, "y": np.arange(6) % 2}, [0, 1] * 3),
    ],
)
def test_matlab(tmp_path, variables, labels):
    scipy.io.savemat(tmp_path / "x.mat", variables, do_compression=labels is None)
    table = read(tmp_path / "x.mat")
    assert_array_equal(sparse.csr_array(table.values).toarray(), X)
    assert labels == (None if table.labels is None else table.labels.tolist())


def test_matlab_versions_and_choices(tmp_path):
    path = tmp_path / "x.mat"
    scipy.io.savemat(path, {"one": X, "two": X[:4]}, format="4")
    with pytest.raises(InputError, match=r"'one', 'two'\. Choose one with sheet="):
        read(path)
    assert_array_equal(read(path, sheet="two").values, X[:4])

    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        for name, array in {"s/X": X, "s/y": np.arange(6.0)[:, None] % 2}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
        file["s"].attrs["MATLAB_class"] = np.bytes_("struct")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    table = read(path)
    assert_array_equal(table.values, X)
    assert table.labels.tolist() == [0, 1] * 3


def test_json_lines(frame, saved):
    records = frame.reset_index().astype({"day": str}).to_dict("records")
    lines = "\n".join(map(json.dumps, records))
    for text in (lines, "\ufeff" + lines.replace("\n", "\r\n\r\n"), json.dumps(records, indent=1)):
        check(read(saved(text)))
    with pytest.raises(InputError, match="one JSON object"):
        read(saved(frame.to_json()))
    with pytest.raises(InputError, match="cut off"):
        read(saved(lines[:-9]))


def test_json_lines_with_late_keys_gaps_and_nesting(saved):
    records = [{"a": i, "in": {"b": -i}, "tags": [1] * (i % 3), "s": "NaN é"} for i in range(300)]
    records[-1] |= {"a": 0.5, "late": 7}
    records[1]["a"] = np.nan
    table = read(saved("\n".join(map(json.dumps, records))), label=False)
    assert table.features == ("a", "in.b", "late")
    assert_array_equal(table.values[[1, -1]], [[np.nan, -1, np.nan], [0.5, -299, 7]])
    assert (table.annotations["s"][0], table.annotations["tags"][2]) == ("NaN é", "[1, 1]")


def test_damaged_sparse_files_get_a_message(tmp_path, saved):
    """In a new process, since SciPy would crash on these."""
    top = "%%MatrixMarket matrix coordinate real general\n5 4 2\n1 1 1.5E-1\n"
    texts = [top + "3 3 1.2E", top + "3 3 1.2\0\0\0\n", top + "9 3 1.2\n", top + "3"]
    texts.append("%%MatrixMarket matrix array real symmetric\n2 900\n" + "1\n" * 900)
    paths = [saved(text, f"{i}.mtx") for i, text in enumerate(texts)]
    for form in ("csr", "csc"):
        for part, value in [("indptr", 10**8), ("indices", 10**8), ("indices", -5)]:
            matrix = sparse.random_array((30, 40), density=0.2, format=form, random_state=0)
            getattr(matrix, part)[5] = value
            paths.append(tmp_path / f"{len(paths)}.npz")
            sparse.save_npz(paths[-1], matrix)
    code = """
import sys, eigenlens
for path in sys.argv[1:]:
    try:
        eigenlens.read(path)
    except eigenlens.InputError as error:
        print("damaged" in str(error))
"""
    done = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout.split()) == (0, [b"True"] * len(paths))
    assert read(saved(top + "3 3 1.25")).values.sum() == 1.4


@pytest.mark.parametrize("source", [None, 5, [[1, 2], [3]], "no such file.csv", "none*.csv", []])
def test_what_is_no_table(source):
    with pytest.raises(InputError):
        read(source)
