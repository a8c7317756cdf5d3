"""What the report says, read without a browser."""

import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from eigenlens.views.subject import Subject
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from views.findings_factory import digits_findings, findings_of, iris_findings, odd_findings

from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.views import colours, columns, wording
from eigenlens.views.report import points, render_report
from eigenlens.views.tables import loadings_table, variance_table


def words(findings):
    body = render_report(findings).split("<body>")[1].split("<script")[0]
    return " ".join(re.sub(r"<[^>]*>", "", body).split())


def sections(findings):
    return set(re.findall(r'<section id="(\w+)"', render_report(findings)))


def test_tables_match_the_covariance_matrix():
    findings = iris_findings()
    variances, axes = np.linalg.eigh(np.cov(load_iris().data.T))
    table = variance_table(findings)
    assert table["component"].to_list() == ["PC1", "PC2", "PC3", "PC4"]
    np.testing.assert_allclose(table["variance"], variances[::-1])
    np.testing.assert_allclose(table["cumulative_ratio"], [0.924619, 0.977685, 0.994788, 1], 1e-6)
    table = loadings_table(findings)
    assert table.columns == ["feature", "PC1", "PC2"]
    np.testing.assert_allclose(np.abs(table["PC2"]), np.abs(axes[:, -2]))


def test_opens_with_the_findings():
    text = words(replace(iris_findings(), notes=("The label is y (--label overrides).",)))
    assert "90% of the variance takes 1 component, 95% takes 2 and 99% takes 3" in text
    assert "PC1 (92.5%) rises with petal length (cm)." in text
    assert "species explains 93% of it, with setosa lowest and virginica highest" in text
    assert "The label is y. Columns were centred, but not scaled." in text


def test_sections_suit_the_data():
    common = {"findings", "map", "dimension", "outliers"}
    assert sections(iris_findings()) == common | {"variables"}
    assert sections(digits_findings()) == common | {"restoration", "components", "confusion"}
    assert "outliers" not in sections(odd_findings()["two rows"])


def test_says_what_is_a_sample():
    assert "a sample of 40 rows drawn from 90" in words(odd_findings()["regression"])
    findings = iris_findings()
    streamed = replace(findings, full_model=replace(findings.full_model, n_samples=9000))
    assert "A sample of 150 of the 9,000 rows" in words(streamed)


def test_a_crowded_map_keeps_rare_classes_and_outliers(monkeypatch):
    monkeypatch.setattr(points, "MOST_POINTS", 200)
    X = np.random.default_rng(0).normal(size=(5000, 4))
    X[[17, 4021]] *= 30
    labels = (np.arange(5000) < 12).astype(int)
    findings = findings_of(X, labels=labels)
    shown = points.shown_rows(Subject(findings))
    assert {17, 4021} <= set(shown)
    assert labels[shown].sum() >= 10
    assert len(shown) < 1000
    assert f"stratified sample, plus up to 1,000 of the farthest outliers: here {len(shown)}" in (
        words(findings)
    )


def test_the_report_imports_nothing_heavy(tmp_path):
    (tmp_path / "findings").write_bytes(pickle.dumps(iris_findings()))
    script = (
        "import pickle, sys; from eigenlens.views.report import render_report;"
        "render_report(pickle.load(open('findings', 'rb'))); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    heavy = {"matplotlib", "sklearn", "scipy.stats", "pandas", "numba"}
    assert not heavy & set(loaded.split())


def shape_of(X, prefix="x"):
    return columns.image_shape(Table(Schema(tuple(f"{prefix}{j}" for j in range(X.shape[1]))), X))


def test_images_are_recognised(mnist):
    assert shape_of(mnist[0][:100]) == (28, 28)
    assert shape_of(mnist[0][:12] / 255) == (28, 28)


def test_small_images_are_recognised():
    assert shape_of(load_digits().data) == (8, 8)
    assert shape_of(sparse.csr_array(load_digits().data)) == (8, 8)
    assert shape_of(np.eye(16), "pixel") == (4, 4)


@pytest.mark.parametrize("p", [4, 9, 16, 64, 100, 144])
def test_other_square_counts_are_not_images(p):
    rng = np.random.default_rng(p)
    noise = rng.normal(size=(200, p))
    seasons = np.sin(np.arange(p) * 2 * np.pi / p**0.5 + rng.uniform(0, 6, (200, 1)))
    survey = rng.integers(1, 6, (200, p))
    for X in (noise, noise.cumsum(axis=1), noise + noise[:, :1], seasons + noise / 10, survey):
        assert shape_of(X) is None


def test_spectra_are_recognised():
    noise = np.random.default_rng(0).normal(size=(80, 100))
    assert Subject(findings_of(noise.cumsum(axis=1))).positions is not None
    assert Subject(findings_of(noise, features=map(str, range(100)))).positions is None
    named = Subject(findings_of(noise, features=map(str, range(900, 700, -2))))
    assert named.positions[[0, -1]].tolist() == [900, 702]


def test_fifty_classes_each_look_different():
    labels = np.array([f"site {i}" for i in range(50)] * 2 + [None], object)
    *swatches, unknown = colours.colour_by("site", labels).swatches
    assert [swatch.name for swatch in swatches] == list(labels[:50])
    assert len({(swatch.colour, swatch.marker) for swatch in swatches}) == 50
    assert (unknown.name, unknown.count) == ("(not given)", 1)


def test_percentages_do_not_round_to_all_or_nothing():
    shares = [0, 1e-5, 0.5, 0.99996, 1]
    assert list(map(wording.percent, shares)) == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100%"]
