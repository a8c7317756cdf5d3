"""Blocks and pieces give the whole table's rows, and errors keep their true place."""

import gzip
import io
import pickle
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from eigenlens.errors import InputError
from eigenlens.io import open_stream, read
from eigenlens.io.text.grid import Grid

pytestmark = pytest.mark.usefixtures("small_blocks")

X = np.random.default_rng(0).normal(size=(600, 3))
FRAME = pl.DataFrame(X, schema=["a", "b", "c"]).with_columns(
    id=pl.format("r{}", pl.int_range(600)), label=pl.int_range(600) % 3
)
MULTILINE = FRAME.with_columns(note=pl.lit('two\n"lines"'))

WRITERS = {
    "csv": FRAME.write_csv,
    "crlf": lambda path: FRAME.write_csv(path, line_terminator="\r\n", include_bom=True),
    "cr": lambda path: FRAME.write_csv(path, line_terminator="\r"),
    "title": lambda path: path.write_text("A title\n\n" + FRAME.write_csv()),
    "multiline": MULTILINE.write_csv,
    "utf-16": lambda path: path.write_bytes(FRAME.write_csv().encode("utf-16")),
    "gzip": lambda path: path.write_bytes(gzip.compress(FRAME.write_csv().encode())),
    "parquet": lambda path: FRAME.write_parquet(path, row_group_size=250),
    "parquet in one group": FRAME.write_parquet,
    "arrow": FRAME.write_ipc,
    "npy": lambda path: np.save(path, X),
    "npy.gz": lambda path: (np.save(path, X), path.write_bytes(gzip.compress(path.read_bytes()))),
}


def shipped(pieces):
    return [pickle.loads(pickle.dumps(piece))() for piece in pieces]


@pytest.mark.parametrize("form", WRITERS)
def test_blocks_and_pieces(tmp_path, form):
    path = tmp_path / "x.npy"
    WRITERS[form](path)
    stream = open_stream(path)
    assert (stream.rereadable, stream.size_bytes) == (True, path.stat().st_size)
    fractions = [stream.fraction_read for _ in stream.blocks()]
    assert len(fractions) > 5
    assert fractions == sorted(fractions)
    assert stream.fraction_read == 1
    for tables in (list(stream.blocks()), shipped(stream.pieces())):
        assert_array_equal(np.concatenate([table.values for table in tables]), X)
        if "npy" not in form:
            assert_array_equal(np.concatenate([table.row_names for table in tables]), FRAME["id"])
            assert_array_equal(np.concatenate([table.labels for table in tables]), FRAME["label"])


@pytest.mark.parametrize(("frame", "line"), [(FRAME, 502), (MULTILINE, 1002)])
def test_an_error_names_the_line_in_the_file(saved, frame, line):
    stream = open_stream(saved(frame.write_csv().replace(str(X[500, 1]), "oops")))
    for finish in (lambda: list(stream.blocks()), lambda: shipped(stream.pieces())):
        with pytest.raises(InputError, match=rf"data\.csv, line {line}, column 'b'"):
            finish()


def test_an_error_names_the_row_in_the_file(tmp_path):
    bad = X.copy()
    bad[500, 1] = np.inf
    np.save(tmp_path / "x.npy", bad)
    pl.DataFrame(bad).write_parquet(tmp_path / "x.parquet")
    for name in ("x.npy", "x.parquet"):
        with pytest.raises(InputError, match=f"{name}, row 501"):
            shipped(open_stream(tmp_path / name).pieces())


def test_several_files(tmp_path):
    FRAME[:100].write_csv(tmp_path / "part-1.csv")
    FRAME[:0].write_csv(tmp_path / "part-2.csv")
    FRAME[100:300, ::-1].write_csv(tmp_path / "part-3.csv", separator=";")
    FRAME[300:].write_parquet(tmp_path / "part-10.parquet")
    for source in (tmp_path / "part-*", tmp_path):
        table = read(source)
        assert_array_equal(table.values, X)
        assert_array_equal(table.row_names, FRAME["id"])
    assert_array_equal(
        np.concatenate([t.values for t in shipped(open_stream(tmp_path).pieces())]), X
    )

    for other in (FRAME.rename({"b": "z"}), FRAME.with_columns(z=1.5)):
        other.write_csv(tmp_path / "other.csv")
        with pytest.raises(InputError, match=r"other\.csv has other columns"):
            read([tmp_path / "part-1.csv", tmp_path / "other.csv"])


def test_a_first_file_with_no_rows(saved):
    assert read([saved("a,b\n", "1.csv"), saved("a,b\n1,2\n", "2.csv")]).values.tolist() == [[1, 2]]


@pytest.mark.parametrize("form", ["csv", "gzip", "parquet", "npy"])
def test_a_pipe_is_read_once(tmp_path, monkeypatch, form):
    WRITERS[form](tmp_path / "x.npy")
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / "x.npy").read_bytes()))
    )
    stream = open_stream("-")
    assert (stream.rereadable, stream.size_bytes) == (False, None)
    blocks = [table.values for table in stream.blocks()]
    assert len(blocks) > 5
    assert_array_equal(np.concatenate(blocks), X)
    for again in (stream.pieces, lambda: list(stream.blocks())):
        with pytest.raises(InputError, match="only once"):
            again()


def test_a_label_that_turns_to_text_late(saved):
    labels = read(saved("label,a\n" + "1,5\n2,6\n" * 1000 + "other,7\n")).labels
    assert (labels[0], labels[-1]) == ("1", "other")


def test_a_lone_quote_does_not_swallow_rows(saved):
    table = read(saved(FRAME.write_csv().replace("r77,", 'r77" pipe,')))
    assert_array_equal(table.values, X)
    assert table.row_names[77] == 'r77" pipe'


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"null_value": "NA", "line_terminator": "\r\n"},
        {"separator": ";", "decimal_comma": True},
        {"separator": " ", "null_value": "NA"},
        {"quote_style": "non_numeric"},
    ],
)
def test_usual_files_need_no_reading_cell_by_cell(saved, monkeypatch, style):
    monkeypatch.delattr(Grid, "read")
    frame = FRAME.select("id", "a", pl.when(pl.col("b") < 1).then("b"))
    assert_array_equal(read(saved(frame.write_csv(**style))).values, frame["a", "b"].to_numpy())
