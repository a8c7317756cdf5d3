"""Refusals under a memory cap, a full disk, and what gets imported: each in a new process."""

import gzip
import struct
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import xlsxwriter

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


def run(code, *paths):
    command = [sys.executable, "-c", code, *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@linux
def test_past_the_limits(saved, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    cases = {
        saved(b"1," * 3_000_000 + b"1\n", "wide.csv"): "columns, past the limit",
        saved(b"1" * 80_000_000, "line.csv"): "longer than the limit",
        saved(gzip.compress((b"0," * 99 + b"0\n") * 2**16) * 200, "bomb.gz"): "unpacks to over",
        saved(
            gzip.compress(struct.pack(">4i", 0x803, 9, 2**15, 2**15)), "idx.gz"
        ): "columns, past the limit",
        saved(
            "%%MatrixMarket matrix coordinate real general\n9 9 9000000000\n", "x.mtx"
        ): "read whole",
        tmp_path / "far.xlsx": "XFD1048576",
    }
    code = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
from eigenlens.errors import TooLargeError
from eigenlens.io import read
for path in sys.argv[1:]:
    try:
        print(read(path).values.shape)
    except TooLargeError as error:
        print(error)
"""
    for message, expected in zip(run(code, *cases), cases.values(), strict=True):
        assert expected in message
    for path in cases:
        path.unlink()


@linux
def test_a_disk_that_fills(saved, tmp_path):
    paths = [saved("earlier", f"x{suffix}") for suffix in (".csv", ".parquet", ".npy")]
    code = """
import resource, sys, numpy as np
from eigenlens.errors import EigenlensError
from eigenlens.io import read, write_tables
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)
for path in sys.argv[1:]:
    try:
        write_tables((read(np.random.default_rng(i).random((500, 10))) for i in range(9)), path)
    except EigenlensError as error:
        print(error)
"""
    assert [line.startswith("Cannot write") for line in run(code, *paths)] == [True] * 3
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"] * 3


def test_plain_files_need_no_heavy_library(saved, tmp_path):
    np.save(tmp_path / "x.npy", np.eye(3))
    pl.DataFrame({"a": [1.5, 2], "label": ["u", "v"]}).write_parquet(tmp_path / "x.parquet")
    code = """
import sys
from eigenlens.io import read, write_tables
heavy = {"polars", "pandas", "pyarrow", "scipy", "sklearn", "numba", "PIL", "charset_normalizer"}
for path in sys.argv[1:]:
    write_tables([read(path)], path)
    print(*heavy & sys.modules.keys())
"""
    paths = tmp_path / "x.npy", tmp_path / "x.parquet", saved("a,label\n1.5,u\n2,v\n")
    assert run(code, *paths) == ["", "polars", "polars"]
