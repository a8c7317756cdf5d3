"""The manual's examples run, its links lead somewhere, and its command reference is current."""

import re
import runpy
from pathlib import Path

import matplotlib
import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def write_digits(folder):
    """Files shaped like Kaggle's, from the bundled digits enlarged and roughened."""
    small, labels = load_digits(return_X_y=True)
    large = np.kron(small[:900].reshape(-1, 8, 8), np.ones((3, 3), int)) * 14
    large += np.random.default_rng(0).integers(0, 30, large.shape)
    pixels = np.pad(large, ((0, 0), (2, 2), (2, 2))).reshape(-1, 784).astype(int)
    frame = pl.DataFrame(np.c_[labels[:900], pixels], ["label", *(f"pixel{i}" for i in range(784))])
    frame[:800].write_csv(folder / "train.csv")
    frame[800:].drop("label").write_csv(folder / "test.csv")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run(page, run, tmp_path):
    matplotlib.use("agg")
    write_digits(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if "dask" in code:
            pytest.importorskip("dask")
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            for line in code.splitlines():
                run(line.removeprefix("eigenlens "))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "cli_reference.py"))
    assert script["PAGE"].read_text("utf-8").split() == script["reference"]().split()
