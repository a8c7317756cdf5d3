"""What the report says, read without a browser."""

import pickle
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from views.findings_factory import (
    digits_findings,
    findings_of,
    iris_findings,
    made_up_sweep,
    odd_findings,
    regression_findings,
)

from eigenlens.core.rules import RULE_TITLES
from eigenlens.messages import Note, option
from eigenlens.views import colours, overview, wording
from eigenlens.views.report import render_report, rows, tables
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
    assert loadings_table(findings_of(load_iris().data, 1)).columns == ["feature", "PC1", "PC2"]


def test_opens_with_the_findings():
    note = Note("label", "The label is y.", option("label"))
    text = words(replace(iris_findings(), notes=(note,)))
    assert "90% of the variance takes 1 component, 95% takes 2 and 99% takes 3" in text
    assert "PC1 (92.5%) rises with petal length (cm)." in text
    assert "species explains 93% of it, with setosa lowest and virginica highest" in text
    assert "What was done to the data The label is y. Across" in text


def test_sections_suit_the_data():
    common = {"findings", "map", "dimension", "outliers"}
    assert sections(iris_findings()) == common | {"variables"}
    assert sections(digits_findings()) == common | {"restoration", "components", "confusion"}
    assert "outliers" not in sections(odd_findings()["two rows"])


def test_says_what_is_a_sample():
    assert "a sample of 40 rows drawn from 90" in words(odd_findings()["regression"])
    findings = iris_findings()
    streamed = replace(findings, n_rows=9000)
    assert "A sample of 150 of the 9,000 rows" in words(streamed)


def test_a_crowded_map_keeps_rare_classes_and_outliers(monkeypatch):
    monkeypatch.setattr(rows, "MOST_POINTS", 200)
    X = np.random.default_rng(0).normal(size=(5000, 4))
    X[[17, 4021]] *= 30
    labels = (np.arange(5000) < 12).astype(int)
    findings = findings_of(X, labels=labels)
    shown = rows.shown_rows(findings)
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
    command = [sys.executable, "-c", script]
    loaded = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    heavy = {"matplotlib", "sklearn", "scipy.stats", "pandas", "numba"}
    assert not heavy & set(loaded.split())


def first_sentence(loadings, **table):
    """What is said of PC1, where that is these loadings."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) * loadings + 0.003 * rng.normal(size=(200, len(loadings)))
    return re.search(r"PC1 \(.*?\) (.*?)\. PC2", words(findings_of(X, **table)))[1]


WAVES = np.arange(750, 1002, 2)


def band(centre, width=6):
    return np.exp(-(((WAVES - centre) / width) ** 2))


@pytest.mark.parametrize(
    ("loadings", "sentence"),
    [
        (band(996), "rises with the columns near 996"),
        (1 + band(800), "rises with nearly all columns, most near 800"),
        (1.0 * (WAVES <= 874), "rises with the columns from 750 to 874"),
        (band(800) + 0.8 * band(900), "rises with the columns near 800 and near 900"),
        (
            band(900) - 0.7 * band(780),
            "rises with the columns near 900, and falls with those near 780",
        ),
    ],
)
def test_sentences_on_a_spectrum(loadings, sentence):
    assert first_sentence(loadings, features=[f"X{wave}" for wave in WAVES]) == sentence


def test_half_a_questionnaire_is_not_nearly_all():
    half = np.where(np.arange(60) < 30, np.linspace(1, 0.7, 60), 0)
    sentence = first_sentence(half, features=[f"Q{i + 1}" for i in range(60)])
    assert sentence == "rises with Q1, Q2, Q3, Q4 and Q5; 25 more weigh nearly as much"


def test_a_contrast_is_not_told_as_a_sum():
    sentence = first_sentence(np.array([1, 0.97, 0.94, 0.91, 0.88, 0.85, -0.7]))
    assert sentence.startswith("rises with x1, x2, x3 and x4, and falls with x7; 2 more")


def test_a_bright_patch_is_not_overall_brightness():
    assert "overall" not in first_sentence(1.0 * (np.arange(64) < 12), image_shape=(8, 8))
    assert "overall brightness" in first_sentence(np.ones(64), image_shape=(8, 8))


def test_chance_relations_and_encoded_columns_explain_nothing():
    rng = np.random.default_rng(0)
    noise = {f"a{i}": rng.normal(size=20) for i in range(100)}
    assert "Its correlation" not in words(findings_of(rng.normal(size=(20, 3)), annotations=noise))
    iris = iris_findings()
    encoded = findings_of(iris.table.values, annotations={"species": iris.table.labels})
    schema = replace(encoded.fitted.schema, categorical=("species",))
    assert "species explains" in words(encoded)
    text = words(replace(encoded, fitted=replace(encoded.fitted, schema=schema)))
    assert "species explains" not in text
    assert "took no part" not in text


def test_a_score_comes_with_its_baseline():
    text = words(regression_findings())
    assert "linear R² (baseline −0.02, not beaten)0.35" in text
    assert "No number of components beats the baseline" in text
    assert "from 2 components: RMSE 1.25" in text
    assert "chosen" not in render_report(regression_findings()).split('<script type="module')[
        0
    ].replace("this curve chose", "")
    good = words(digits_findings())
    assert "the baseline, gets 10.00%" in good
    assert "by more than luck" not in good


def test_the_confusion_matrix_names_its_own_k():
    iris = iris_findings()
    sweep = replace(made_up_sweep(iris.table.labels, 4), k=2)
    assert sweep.chosen_k == 4
    text = words(replace(iris, sweep=sweep))
    assert "With 2 components, KNN gets 8 of 150 held-out rows wrong" in text


def test_each_rule_is_explained_and_none_is_taken_for_the_sweep():
    rules = tables.rules(replace(iris_findings(), rules=dict.fromkeys(RULE_TITLES.values(), 1)))
    assert all(rule.meaning for rule in rules if rule.title != "Kept")
    assert "Cross-validation" not in words(iris_findings())


def test_series_are_recognised():
    noise = np.random.default_rng(0).normal(size=(80, 100))
    assert overview.is_series(findings_of(noise.cumsum(axis=1)))
    assert not overview.is_series(findings_of(noise, features=map(str, range(100))))
    named = findings_of(noise, features=map(str, range(900, 700, -2)))
    assert overview.column_positions(named)[[0, -1]].tolist() == [900, 702]


@given(
    st.lists(
        st.lists(
            st.sampled_from(["the same words ", "a", "b/", "…", "x" * 30, ".png"]), max_size=6
        ).map("".join)
    )
)
@settings(derandomize=True, deadline=None)
def test_names_that_differ_still_differ_when_shortened(names):
    assert len(set(wording.short_names(names))) == len(set(names))


def test_short_names_keep_what_tells_them_apart():
    questions = [
        f"How satisfied were you with the {part} of our shop last year"
        for part in ("price", "staff")
    ]
    first, second = wording.short_names(questions)
    assert "price" in first
    assert "staff" in second
    assert len(first) <= 26
    paths = ["/home/ann/photos/cats/1.png", "/home/ann/photos/dogs/1.png"]
    assert wording.short_names(paths) == ["cats/1.png", "dogs/1.png"]
    assert wording.short_names(["mg/kg", "ug/l"]) == ["mg/kg", "ug/l"]


def test_fifty_classes_each_look_different():
    labels = np.array([f"site {i}" for i in range(50)] * 2 + [None], object)
    *swatches, unknown = colours.colour_by("site", labels).swatches
    assert [swatch.name for swatch in swatches] == list(labels[:50])
    assert len({(swatch.colour, swatch.marker) for swatch in swatches}) == 50
    assert (unknown.name, unknown.count) == ("(not given)", 1)


def test_percentages_do_not_round_to_all_or_nothing():
    shares = [0, 1e-5, 0.5, 0.99996, 1]
    assert list(map(wording.percent, shares)) == ["0.0%", "<0.1%", "50.0%", ">99.9%", "100%"]
