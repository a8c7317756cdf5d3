"""Outputs: what they hold, and that they appear whole or not at all."""

import csv
import errno
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import EigenlensError, InputError
from eigenlens.io import (
    atomic_folder,
    atomic_path,
    check_output_format,
    check_outputs,
    read,
    read_table,
    write_frame,
    write_tables,
)

SCORES = np.random.default_rng(0).normal(size=(4, 2))
TRAINING = "a,code,,b,label,id\n1,007,,5,1.10,NA\n2,008,,6,1.1,=x\n3,007,,8,1.10,-1\n4,,,9,,q\n"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".CSV"])
def test_roles_survive_the_round_trip(saved, tmp_path, suffix):
    table = read(saved(TRAINING), annotate="code")
    layout, path = table.schema, tmp_path / f"scores{suffix}"
    write_tables([replace(table, values=SCORES, schema=layout.of_scores(2))], path)
    scores = read_table(path, like=layout.of_scores(2))
    assert_array_equal(scores.values, SCORES)
    assert scores.row_names.tolist() == ["NA", "=x", "-1", "q"]
    assert scores.labels.tolist() == ["1.10", "1.1", "1.10", None]
    assert scores.annotations["code"].tolist() == ["007", "008", "007", None]

    restored = replace(scores, values=table.values, schema=table.schema)
    write_tables([restored], tmp_path / "restored.csv", order=layout.columns)
    lines = (tmp_path / "restored.csv").read_text().splitlines()
    assert lines[:3] == ["a,code,b,label,id", "1,007,5,1.10,NA", "2,008,6,1.1,'=x"]


@given(st.lists(st.text("=+-@'1a", min_size=1, max_size=4), min_size=1, max_size=5, unique=True))
def test_text_is_never_a_formula_and_comes_back_unchanged(tmp_path_factory, words):
    path = tmp_path_factory.mktemp("out") / "x.csv"
    column = np.array([*words, "\t=1"], dtype=object)
    values = np.full((len(column), len(words)), -1.5)
    table = Table(
        Schema(tuple(words), label="=y", text_label=True, row_name=""), values, column, column
    )
    write_tables([table], path)
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert not any(cell.startswith(tuple("=+-@\t")) for cell in header + [r[0] for r in rows])
    assert {cell for row in rows for cell in row[2:]} == {"-1.5"}
    back = read_table(path, like=table.schema)
    assert (back.features, back.label) == (table.features, "=y")
    assert back.labels.tolist() == back.row_names.tolist() == column.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
def test_later_blocks_may_be_wider(tmp_path, suffix):
    blocks = [
        Table(Schema(("a", "b"), label="y"), np.array([[1, 2]], np.uint8), np.array([1])),
        Table(Schema(("a", "b"), label="y"), np.array([[0.1, 300]]), np.array([2.5])),
    ]
    path = tmp_path / f"x{suffix}"
    write_tables(iter(blocks), path)
    if suffix == ".npy":
        assert np.load(path).tolist() == [[1, 2], [0.1, 300]]
    else:
        frame = pd.read_csv(path) if suffix == ".csv" else pd.read_parquet(path)
        assert frame.to_numpy().tolist() == [[1, 1, 2], [2.5, 0.1, 300]]
    assert list(tmp_path.iterdir()) == [path]


def test_integer_labels_with_a_gap_stay_integers(capfd):
    table = Table(Schema(("PC1",), label="y"), np.array([[0.5], [-1.0]]), np.array([7, np.nan]))
    write_tables([table], "-")
    assert capfd.readouterr().out == "y,PC1\n7,0.5\n,-1.0\n"


def test_write_frame(tmp_path):
    frame = pl.DataFrame({"feature": ["-a", "b"], "PC1": [-0.5, 2.0]})
    write_frame(frame, tmp_path / "x.csv")
    write_frame(frame, tmp_path / "x.npy")
    assert (tmp_path / "x.csv").read_text() == "feature,PC1\n'-a,-0.5\nb,2.0\n"
    assert np.load(tmp_path / "x.npy").tolist() == [[-0.5], [2.0]]
    with pytest.raises(InputError, match=r"\.parquet"):
        check_output_format("x.docx")


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
@pytest.mark.parametrize(
    ("raised", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (InputError("bad row"), InputError),
        (OSError(errno.ENOSPC, "No space left on device"), EigenlensError),
    ],
)
def test_a_failure_leaves_the_earlier_output(saved, tmp_path, suffix, raised, seen):
    def blocks():
        yield Table(Schema(("a", "b")), SCORES)
        raise raised

    path = saved("earlier", f"x{suffix}")
    with pytest.raises(seen):
        write_tables(blocks(), path)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_and_links(saved, link, tmp_path):
    usual = saved("", "usual").stat().st_mode
    with atomic_path(tmp_path / "new" / "x") as temporary:
        temporary.write_text("1")
    target = tmp_path / "new" / "x"
    assert target.stat().st_mode == usual

    target.chmod(0o600)
    private = target.stat().st_mode
    with atomic_path(link("link", target)) as temporary:
        temporary.write_text("2")
    assert (target.read_text(), target.stat().st_mode) == ("2", private)


def test_a_place_that_cannot_be_written(saved, tmp_path):
    for path in (saved("") / "x.csv", tmp_path):
        with pytest.raises(EigenlensError, match=path.name), atomic_path(path):
            pass


def test_atomic_folder(saved, tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_folder(tmp_path / "a" / "b") as stage:
        (stage / "x").write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())

    other, old = saved("mine", "out/other"), saved("old", "out/x")
    with atomic_folder(tmp_path / "out") as stage:
        (stage / "x").write_text("new")
        (stage / "figures").mkdir()
        (stage / "figures" / "y").write_text("figure")
        assert old.read_text() == "old"
    assert (other.read_text(), old.read_text()) == ("mine", "new")
    assert sorted(path.name for path in old.parent.rglob("[!.]*")) == ["figures", "other", "x", "y"]


def test_an_output_is_never_an_input(saved, tmp_path):
    data, matrix, genes = saved("a\n1\n"), saved("", "matrix.mtx"), saved("", "genes.tsv")
    os.link(data, tmp_path / "hard")
    for output, source in [
        (data, data),
        (tmp_path / "hard", [data]),
        (data, tmp_path / "*.csv"),
        (genes, matrix),
        (genes, tmp_path),
    ]:
        with pytest.raises(InputError, match="would overwrite"):
            check_outputs([output], [source])
    check_outputs([genes, Path("new.csv"), "-", None], [data, None, SCORES])


def test_an_output_is_never_a_link_to_an_input(saved, link):
    data = saved("a\n1\n")
    with pytest.raises(InputError, match="would overwrite"):
        check_outputs([link("soft", data)], [data])
