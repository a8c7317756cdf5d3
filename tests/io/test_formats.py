"""Each binary format and each kind of object in memory, written by its own library."""

import datetime
import gzip
import struct

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import xlsxwriter
from numpy.testing import assert_array_equal
from PIL import Image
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
    for data in (frame, arrow, pl.from_arrow(arrow), pl.from_arrow(arrow).lazy()):
        check(read(data))


def test_columnar_files(frame, tmp_path):
    path = tmp_path / "odd [name].bin"
    polars = pl.from_pandas(frame.reset_index())
    for write in (frame.to_parquet, frame.reset_index().to_feather, polars.write_ipc_stream):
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
    with pytest.raises(InputError, match="--sheet"):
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


def test_h5ad(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = pd.DataFrame({"depth": range(6), "cell_type": ["B", "T"] * 3}, index=list("pqrstu"))
    genes = pd.DataFrame(index=["g1", "g2", "g3"])
    anndata.AnnData(sparse.csc_matrix(X), cells, genes).write_h5ad(tmp_path / "x.h5ad")
    table = read(tmp_path / "x.h5ad")
    assert_array_equal(table.values.toarray(), X)
    assert (table.features, table.label) == (("g1", "g2", "g3"), "cell_type")
    assert (table.row_names[0], list(table.annotations)) == ("p", ["depth"])


def test_image_folder(tmp_path, saved):
    names = ["cat/2.png", "cat/10.PNG", "dog/1.bmp", "dog/2.pgm"]
    for name, pixels in zip(names, PIXELS, strict=True):
        Image.fromarray(pixels).save(saved(b"", name))
    saved("not an image", "cat/._2.png")
    table = read(tmp_path)
    assert_array_equal(table.values, PIXELS.reshape(4, 6))
    assert (table.row_names.tolist(), table.schema.image_shape) == (names, (3, 2))
    assert table.labels.tolist() == ["cat", "cat", "dog", "dog"]

    Image.new("RGB", (2, 3), (1, 2, 3)).save(tmp_path / "dog/3.png")
    assert read(tmp_path).values[-1].tolist() == [1, 2, 3] * 6
    Image.new("RGB", (5, 3)).save(tmp_path / "dog/3.png")
    with pytest.raises(InputError, match=r"3\.png is 3x5x3"):
        read(tmp_path)


def workbook(path, rows, top=0, left=0):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Measured in spring")
        sheet = book.add_worksheet("Data")
        for i, row in enumerate(rows):
            sheet.write_row(top + i, left, row)
    return path


def test_workbook(tmp_path):
    day = datetime.date(2024, 1, 31)
    rows = [[who, *x, kind, day] for who, x, kind in zip("pqrstu", X, "xyxyxy", strict=True)]
    rows = [["A title"], [], ["who", "a", "b", "c", "kind", "day"], *rows]
    table = read(workbook(tmp_path / "x.xlsx", rows, top=2, left=1))
    np.testing.assert_allclose(table.values, X, rtol=1e-15)
    assert (table.features, table.label, table.schema.row_name) == (("a", "b", "c"), "kind", "who")
    assert list(table.annotations) == ["day"]

    rows[4][2] = "oops"
    with pytest.raises(InputError, match="sheet 'Data', row 7, column 'b': 'oops'"):
        read(workbook(tmp_path / "x.xlsx", rows, top=2, left=1))
    with pytest.raises(InputError, match="'Notes', 'Data'"):
        read(tmp_path / "x.xlsx", sheet="Other")


def test_workbook_with_numbers_stored_as_text(tmp_path):
    rows = [["a", "b", "label"], ["1,5", 0.125, "007"], ["2", 1.234, "008"]]
    table = read(workbook(tmp_path / "x.xlsx", rows), sheet=2)
    assert table.values.tolist() == [[1.5, 0.125], [2, 1.234]]
    assert table.labels.tolist() == ["007", "008"]


@pytest.mark.parametrize("source", [None, 5, [[1, 2], [3]], "no such file.csv", "none*.csv", []])
def test_what_is_no_table(source):
    with pytest.raises(InputError):
        read(source)
