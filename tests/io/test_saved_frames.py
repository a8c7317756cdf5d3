"""A pandas frame reads alike from memory, Parquet and Arrow, whole or in blocks."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from eigenlens.io import limits, open_stream, read

N = 600
X = np.random.default_rng(0).normal(size=(N, 3))
PLAIN = pd.DataFrame(X, columns=["a", "b", "c"])
WELLS = np.random.default_rng(0).permutation(N) * 977
LEVELS = [[101, 102, 103], np.arange(N // 3) * 1000]
FRAMES = {
    "integer index": PLAIN.set_axis(pd.Index(WELLS, name="well")),
    "shuffled": PLAIN.set_axis(WELLS),
    "named range": PLAIN.set_axis(pd.RangeIndex(5, 2 * N + 5, 2, name="run")),
    "float index": PLAIN.set_axis(WELLS / 4),
    "index named as a column": PLAIN.set_axis(pd.Index(WELLS, name="a")),
    "unnamed levels": PLAIN.set_axis(pd.MultiIndex.from_product(LEVELS)),
    "named levels": PLAIN.set_axis(pd.MultiIndex.from_product(LEVELS, names=["plate", "dose"])),
    "dates": PLAIN.set_axis(pd.date_range("2020-01-01", periods=N, freq="h", tz="CET")),
    "quarters": PLAIN.set_axis(pd.period_range("1960Q1", periods=N, freq="Q")),
    "categories": PLAIN.assign(batch=pd.Categorical([10, 20, None] * (N // 3))),
    "months": PLAIN.assign(month=pd.period_range("2020-01", periods=N, freq="M")),
    "weeks": PLAIN.assign(week=pd.period_range("2020-01-01", periods=N, freq="W-WED")),
    "intervals": PLAIN.assign(span=pd.interval_range(0, N), time=pd.to_timedelta(WELLS, "s")),
    "structs": PLAIN.assign(about=[{"page": i % 3} for i in range(N)]),
    "true and false": PLAIN.assign(fresh=X[:, 0] > 0),
    "no names": pd.DataFrame(X),
    "two header rows": PLAIN.set_axis(pd.MultiIndex.from_product([["t"], list("abc")]), axis=1),
    "vectors": pd.DataFrame({"v": list(X)}),
    "nested vectors": pd.DataFrame({"v": X[:, :, None].tolist()}),
}


def contents(table):
    columns = {"labels": table.labels, "row_names": table.row_names, **table.annotations}
    listed = {key: column.tolist() for key, column in columns.items() if column is not None}
    return table.features, table.schema.named, table.label, table.schema.row_name, listed


@pytest.mark.filterwarnings("ignore:The DataFrame has")
@pytest.mark.parametrize("blocks", ["whole", "small_blocks"])
@pytest.mark.parametrize("name", FRAMES)
def test_a_saved_frame_reads_as_the_frame_does(tmp_path, request, name, blocks):
    frame = FRAMES[name]
    expected = read(frame)
    assert_array_equal(expected.values, X)
    if blocks != "whole":
        request.getfixturevalue(blocks)
    frame.to_parquet(tmp_path / "x.parquet", row_group_size=250)
    frame.to_feather(tmp_path / "x.feather", chunksize=250)
    for source in (tmp_path / "x.parquet", tmp_path / "x.feather", pa.table(frame)):
        table = read(source)
        assert_array_equal(table.values, X)
        assert contents(table) == contents(expected)


def test_the_categories_of_a_cut():
    frame = PLAIN.assign(band=pd.cut(X[:, 0], [-1, 0.5, 9]))
    assert contents(read(pa.table(frame))) == contents(read(frame))


def test_what_an_index_becomes():
    table = read(FRAMES["named levels"], label="plate")
    assert (table.row_names[1], table.labels[0], table.annotations["dose"][1]) == (
        "101 1000",
        101,
        1000,
    )
    assert read(FRAMES["quarters"]).row_names[1] == "1960Q2"


def test_tensors(tmp_path):
    tensors = np.random.default_rng(0).normal(size=(20, 2, 3)).astype(np.float32)
    table = pa.table({"t": pa.FixedShapeTensorArray.from_numpy_ndarray(tensors)})
    pq.write_table(table, tmp_path / "x.parquet")
    pl.DataFrame({"t": tensors}).write_ipc(tmp_path / "x.arrow")
    in_pandas = pd.DataFrame({"t": list(tensors)})
    for source in (table, tmp_path / "x.parquet", tmp_path / "x.arrow", in_pandas):
        assert_array_equal(read(source).values, tensors.reshape(20, 6), strict=True)


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=70)


@pytest.mark.parametrize(
    "write",
    [
        lambda table, path: pq.write_table(table, path, row_group_size=7),
        lambda table, path: pq.write_table(table, path, row_group_size=130),
        pq.write_table,
        write_stream,
    ],
)
def test_batches_of_any_size_give_every_row_once(tmp_path, monkeypatch, write):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 1_000)
    write(pa.table(FRAMES["named range"]), tmp_path / "x")
    stream = open_stream(tmp_path / "x")
    pieces = [pickle.loads(pickle.dumps(piece))() for piece in stream.pieces()]
    for tables in (list(stream.blocks()), pieces):
        assert 1 < len(tables) < 60
        assert_array_equal(np.concatenate([table.values for table in tables]), X)
        names = np.concatenate([table.row_names for table in tables])
        assert_array_equal(names.astype(int), FRAMES["named range"].index)
