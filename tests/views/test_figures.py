from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import confusion_matrix
from views.findings_factory import (
    AWKWARD,
    awkward_findings,
    digits_findings,
    findings_of,
    iris_findings,
    odd_findings,
    regression_findings,
)

import eigenlens
from eigenlens import plot
from eigenlens.errors import InputError
from eigenlens.views.figures import write_figures
from eigenlens.views.figures.lettering import literal

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
ALWAYS = {"scree", "cumulative"}
PLAIN = ALWAYS | {"map", "biplot", "correlation_circle", "loadings", "outliers"}


@pytest.fixture
def ax():
    figure = Figure(figsize=(7, 5), layout="constrained")
    FigureCanvasAgg(figure)
    return figure.add_subplot()


def sorted_rows(points):
    return np.array(sorted(np.round(np.asarray(points), 8).tolist()))


def test_map_of_a_pca_is_unwhitened_and_shuffled(ax):
    X, y = load_iris(return_X_y=True)
    pca = eigenlens.PCA(3, whiten=True).fit(X)
    assert plot.map(pca, X, y, components=(3, 1), ax=ax) is ax
    assert ax.get_xlabel() == "PC3 (1.7% of variance)"
    scores = iris_findings().scores[:, [2, 0]]
    drawn = ax.collections[0].get_offsets()
    np.testing.assert_allclose(sorted_rows(drawn), sorted_rows(scores), atol=1e-7)
    assert len(np.unique(ax.collections[0].get_facecolors()[-20:], axis=0)) == 3


def test_ellipse_is_at_the_chi_squared_distance(ax):
    findings = iris_findings()
    plot.map(findings, ellipses=True, ax=ax)
    setosa = findings.scores[:50, :2]
    offsets = ax.lines[0].get_xydata() - setosa.mean(axis=0)
    distances = np.sum(offsets @ np.linalg.inv(np.cov(setosa.T)) * offsets, axis=1)
    np.testing.assert_allclose(distances, 5.991465, rtol=1e-6)


def test_cumulative_curve_starts_at_the_first_component(ax):
    plot.cumulative(iris_findings(), ax=ax)
    curve = next(line for line in ax.lines if len(line.get_xdata()) == 4)
    np.testing.assert_allclose(curve.get_xydata()[[0, -1]], [[1, 0.924619], [4, 1]], rtol=1e-6)
    assert {"90% at 1", "95% at 2", "99% at 3"} <= {text.get_text() for text in ax.texts}


def test_accuracy_takes_a_sweep(ax):
    sweep = digits_findings().sweep
    plot.accuracy(sweep, ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_ydata(), sweep.scores.mean(axis=1))
    assert ax.texts[0].get_text().startswith(f"{sweep.chosen_k} chosen")
    band = ax.collections[0].get_paths()[0].vertices
    assert band[:, 1].max() == pytest.approx(np.max(sweep.mean + stats.sem(sweep.scores, axis=1)))
    assert "baseline: 10.00%" in {text.get_text() for text in ax.texts}


def test_confusion_has_the_truth_down_and_predictions_across(ax):
    findings = digits_findings()
    plot.confusion(findings, ax=ax)
    drawn = np.zeros((10, 10), int)
    for text in ax.texts:
        drawn[text.get_position()[::-1]] = int(text.get_text())
    expected = confusion_matrix(findings.table.labels, findings.sweep.predictions)
    np.testing.assert_array_equal(drawn, expected)
    assert ax.yaxis_inverted()


def test_predictions_are_drawn_against_the_measured_values(ax):
    findings = regression_findings()
    plot.predictions(findings.sweep, findings.table.labels, ax=ax)
    expected = np.c_[findings.table.labels, findings.sweep.predictions][np.arange(40) % 7 > 0]
    drawn = np.ma.compress_rows(np.ma.masked_invalid(ax.collections[0].get_offsets()))
    np.testing.assert_allclose(sorted_rows(drawn), sorted_rows(expected))
    assert ax.get_title("left").endswith("RMSE 1.25")


def test_a_pca_prepares_rows_as_its_study_does(ax):
    frame = load_iris(as_frame=True).data
    study = eigenlens.analyze(frame, steps=["log"], k=2)
    plot.map(study.pca, frame[frame.columns[::-1]], ax=ax)
    drawn = ax.collections[0].get_offsets()
    np.testing.assert_allclose(sorted_rows(drawn), sorted_rows(study.scores[:, :2]), atol=1e-7)


def test_circle_arrows_end_at_the_correlations(ax):
    X = load_iris().data
    findings = findings_of(X[:, :3], annotations={"outside": X[:, 3]})
    plot.correlation_circle(findings, ax=ax)
    expected = np.corrcoef(X.T, findings.scores[:, :2].T)[:4, 4:]
    ends = {text.get_text(): text.xy for text in ax.texts}
    np.testing.assert_allclose([ends[name] for name in ("x1", "x2", "x3", "outside")], expected)


def test_projection_restores_with_the_mean(ax):
    X = np.array([[11.0, 21], [13, 23], [12.5, 21.5], [11.5, 22.5]])
    plot.projection(eigenlens.PCA(1).fit(X), X, ax=ax)
    restored = ax.lines[3].get_xydata()
    np.testing.assert_allclose(restored, [[11, 21], [13, 23], [12, 22], [12, 22]])


def test_restorations_show_what_the_model_gives(ax):
    X = load_digits().data
    pca = eigenlens.PCA(10).fit(X)
    plot.restorations(pca, X[:3], ks=[10], ax=ax)
    expected = np.clip(pca.inverse_transform(pca.transform(X[:1])) / X[:3].max(), 0, 1)
    np.testing.assert_allclose(ax.images[3].get_array(), expected.reshape(8, 8), atol=1e-9)


@pytest.mark.parametrize("name", ["map", "biplot", "outliers"])
def test_pandas_names_and_gappy_labels(ax, name):
    frame = load_iris(as_frame=True).data[::5].rename(index="flower {}".format)
    labels = pd.Series(["a", "b", None] * 10, dtype="string", name="kind")
    getattr(plot, name)(eigenlens.PCA(2).fit(frame), frame, labels, names=True, ax=ax)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b", "(not given)"]
    assert any(text.get_text().startswith("flower") for text in ax.texts)


def test_labels_keep_apart(ax):
    names = np.array([f"Athlete {i}" for i in range(55)], object)
    plot.map(findings_of(np.random.default_rng(0).normal(size=(55, 4)), row_names=names), ax=ax)
    ax.figure.canvas.draw()
    boxes = [Text.get_window_extent(text) for text in ax.texts if text.get_visible()]
    assert len(boxes) > 45
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_text_appears_as_typed(tmp_path):
    paths = {path.stem: path for path in write_figures(awkward_findings(), tmp_path, "svg")}
    for name in ("map", "loadings", "correlation_circle"):
        assert set(AWKWARD) <= set(ElementTree.parse(paths[name]).getroot().itertext()), name


def test_other_scripts_get_a_font(ax):
    if len(literal("東京")["fontfamily"]) == 1:
        pytest.skip("needs a CJK font")
    plot.loadings(findings_of(load_iris().data, features=["東京", "大阪", "c", "d"]), ax=ax)
    ax.figure.canvas.draw()  # a missing glyph would warn


def test_image_figures(tmp_path):
    paths = write_figures(digits_findings(), tmp_path, "pdf")
    extra = {
        "accuracy",
        "accuracy_enlarged",
        "confusion",
        "map",
        "outliers",
        "components",
        "restorations",
    }
    assert {path.stem for path in paths} == ALWAYS | extra
    assert all(path.read_bytes().startswith(b"%PDF") for path in paths)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one column", ALWAYS | {"loadings", "outliers"}),
        ("two columns", PLAIN | {"projection"}),
        ("all constant", ALWAYS),
        ("spectra", ALWAYS | {"map", "loadings", "outliers"}),
    ],
)
def test_figures_suit_the_data(tmp_path, name, expected):
    assert {path.stem for path in write_figures(odd_findings()[name], tmp_path, "png")} == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: plot.map(study, components=(0, 1)), "from 1 to 4"),
        (lambda study: plot.map(study, components=(2, 2)), "two that differ"),
        (lambda study: plot.map(study, labels=[1, 2]), "150 rows"),
        (lambda study: plot.map(study, labels="kind"), "Choose from 'species'"),
        (lambda study: plot.map(study, ellipses=95), "fraction"),
        (lambda study: plot.map(eigenlens.PCA(2).fit(study.table.values)), "Pass the data"),
        (lambda study: plot.scree(eigenlens.PCA(2)), "has been fitted"),
        (lambda study: plot.scree(study, ax="left"), "Axes"),
        (lambda study: plot.accuracy(study), "no sweep"),
        (lambda _: plot.confusion(regression_findings()), "plot.predictions"),
        (lambda _: plot.predictions(digits_findings()), "plot.confusion"),
        (lambda _: plot.predictions(regression_findings().sweep), "Pass them as y"),
        (lambda study: plot.loadings(study, kind="pie"), "'bars'"),
        (lambda study: plot.components(study, image_shape=(3, 2)), "do not make an image"),
        (lambda study: plot.outliers(study, confidence=95), "fraction"),
        (lambda study: plot.projection(study), "two columns"),
        (lambda study: write_figures(study, ".", "gif"), "png, svg or pdf"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(InputError, match=message):
        call(iris_findings())
