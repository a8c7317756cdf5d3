"""The report in a real browser. The `open_page` fixture also fails on any error or request."""

import base64
import csv
import io
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from views.findings_factory import (
    AWKWARD,
    awkward_findings,
    digits_findings,
    findings_of,
    iris_findings,
    made_up_sweep,
    odd_findings,
    regression_findings,
)

from eigenlens.pipeline import findings as pipeline
from eigenlens.views.report import inline_report, render_report, thumbnails

expect = pytest.importorskip("playwright.sync_api").expect
ODD = odd_findings()
PIXELS = """canvas => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  return copy.getImageData(0, 0, canvas.width, canvas.height).data;
}"""
REDS = f"canvas => Array.from(({PIXELS})(canvas).filter((_, i) => i % 4 === 0))"
PAINTED = f"canvas => ({PIXELS})(canvas).filter((value, i) => i % 4 === 3 && value).length"
PLOT_AREA = """sheet => {
  const lines = [...sheet.querySelectorAll("path")].map((path) => path.getBBox());
  const [{ x, y }, across, down] = [sheet.getBoundingClientRect(), lines.at(-1), lines[0]];
  return { x: x + across.x, y: y + down.y, width: across.width, height: down.height };
}"""
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def digits():
    return digits_findings()


def place(page, findings, point, pair=(0, 1)):
    """Where these scores ought to be on the screen, given that the axes add 6% at each end."""
    scores = findings.scores[:, pair]
    across, up = ((point - scores.min(axis=0)) / np.ptp(scores, axis=0) + 0.06) / 1.12
    page.locator("#map .cloud .chart").scroll_into_view_if_needed()
    box = page.locator("#map .cloud .chart svg").first.evaluate(PLOT_AREA)
    return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]


def hover_row(page, findings, row, pair=(0, 1)):
    page.mouse.move(*place(page, findings, findings.scores[row, list(pair)], pair))


def drag(page, points):
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def painted(page):
    return page.locator("#map canvas").first.evaluate(PAINTED)


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path().read_bytes()


def selected(page):
    return list(csv.DictReader(io.StringIO(saved(page, "#save-selection").decode())))


def selected_rows(page):
    return [int(line["row"]) - 1 for line in selected(page)]


def picture(page, selector):
    source = page.locator(selector).first.get_attribute("src")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))), float)


@pytest.mark.parametrize(("room", "levels"), [(10**8, 256), (60_000, 16), (30_000, 4)])
def test_hover_shows_the_row_and_its_own_picture(open_page, digits, monkeypatch, room, levels):
    monkeypatch.setattr(thumbnails, "MOST_DEFLATED_BYTES", room)
    monkeypatch.setattr(thumbnails, "CHUNK_CELLS", 10_000)
    page = open_page(render_report(digits))
    row = int(digits.scores[:, 0].argmax())
    hover_row(page, digits, row)
    expect(page.locator("#tip")).to_contain_text(f"Row {row + 1:,}")
    expect(page.locator("#tip")).to_contain_text(f"digit {digits.table.labels[row]}")
    expect(page.locator("#tip")).to_contain_text(f"PC1 {digits.scores[row, 0]:.4g}")
    page.wait_for_function(f"({PAINTED})(document.querySelector('#tip canvas'))")
    shown = page.locator("#tip canvas").evaluate(REDS)
    np.testing.assert_allclose(shown, digits.table.values[row] / 16 * 255, atol=256 / levels)
    assert ("reduced copies" in page.inner_text("#map")) == (levels < 256)


def test_slider_restores_as_numpy_does(open_page, digits):
    page = open_page(render_report(digits))
    X, model = digits.table.values, digits.full_model
    expect(page.locator("#k-value")).to_have_text("20")
    for stop, k in (("2", 3), (page.get_attribute("#k", "max"), 61), ("20", 31)):
        page.locator("#k").fill(stop)
        k = int(page.inner_text("#k-value")) if stop == "20" else k
        axes = model.components[:k]
        restored = (X - model.mean) @ axes.T @ axes + model.mean
        shown = picture(page, "#examples .restored").ravel()
        np.testing.assert_allclose(shown, np.clip(restored[0] * 255 / 16, 0, 255), atol=1)
        error = np.mean((X - restored) ** 2)
        assert float(page.inner_text("#k-error")) == pytest.approx(error**0.5, rel=1e-3, abs=1e-9)
        kept = float(page.inner_text("#k-variance").strip("%")) / 100
        assert kept == pytest.approx(1 - error / X.var(axis=0).mean(), abs=5e-4)
        assert page.inner_text("#k-size") == f"{(1797 * k + 64 * k + 64) / X.size:.1%}"


def test_legend_filters(open_page):
    findings = iris_findings()
    page = open_page(render_report(findings))
    whole, chart = painted(page), page.locator("#map .chart")
    page.get_by_role("button", name="setosa", exact=True).click()
    expect(chart).to_have_attribute("data-points", "100")
    assert 0 < painted(page) < whole
    hover_row(page, findings, 0)
    expect(page.locator("#tip")).to_be_hidden()
    page.get_by_role("button", name="virginica").dblclick()
    expect(chart).to_have_attribute("data-points", "50")
    page.get_by_role("button", name="Show all").click()
    assert painted(page) == whole


def test_axes_colouring_and_zoom(open_page):
    findings = iris_findings()
    petals = {"petal": findings.table.values[:, 2]}
    findings = replace(findings, table=replace(findings.table, annotations=petals))
    page = open_page(render_report(findings))
    page.select_option("#map-y", label="PC3")
    expect(page.locator("#map svg").first).to_contain_text("PC3 (1.7% of variance)")
    row = int(findings.scores[:, 2].argmax())
    hover_row(page, findings, row, (0, 2))
    expect(page.locator("#tip b")).to_have_text(f"Row {row + 1}")
    spot = place(page, findings, findings.scores[row, [0, 2]], (0, 2))
    reset = page.locator("#map").get_by_role("button", name="Reset")
    ticks = page.locator("#map svg").first.text_content()
    page.locator("#map .chart").focus()
    page.mouse.wheel(0, -400)
    expect(reset).to_be_visible()
    assert page.locator("#map svg").first.text_content() != ticks
    page.mouse.move(spot[0] + 1, spot[1])  # zoom holds the point under the pointer still
    expect(page.locator("#tip b")).to_have_text(f"Row {row + 1}")
    reset.click()
    expect(page.locator("#map svg").first).to_have_text(ticks)
    page.select_option("#map-colour", label="petal")
    expect(page.locator("#legend")).to_have_text("petal16.9")  # the title, then 1 to 6.9
    page.select_option("#map-colour", label="sepal width (cm)")
    expect(page.locator("#legend")).to_have_text("sepal width (cm)24.4")


def test_text_appears_as_typed(open_page):
    findings = awkward_findings()
    page = open_page(render_report(findings))
    assert page.inner_text("h1 bdi") == AWKWARD[4]
    assert set(page.locator("#legend button bdi").all_inner_texts()) == set(AWKWARD)
    assert set(page.locator("#loadings bdi").all_inner_texts()) == set(AWKWARD)
    assert page.locator("#map-colour option").first.text_content() == AWKWARD[1]
    for row in range(len(AWKWARD)):
        hover_row(page, findings, row)
        expect(page.locator("#tip b")).to_have_text(AWKWARD[row])
    assert page.locator("img").count() == 0
    assert set(AWKWARD) <= set(
        ElementTree.fromstring(saved(page, "[data-save='map.svg']")).itertext()
    )
    for name in AWKWARD[-2], AWKWARD[2]:
        page.fill("#search", name)
        lines = selected(page)
        assert len(lines) == 10
        assert {line["name"] for line in lines} == {f"'{name}" if name[0] == "=" else name}
        assert not any(header.startswith("=") for header in lines[0])


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_keep_apart_and_the_page_fits(open_page, width):
    X = np.random.default_rng(0).normal(size=(55, 14))
    names = np.array([f"Athlete {i}" for i in range(55)], object)
    page = open_page(render_report(findings_of(X, row_names=names)), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.locator(".note").evaluate_all("all => all.map(e => e.getBoundingClientRect())")
    assert len(boxes) > (60 if width > 1000 else 30)
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 3  # the boxes include a halo


def test_odd_analyses_open_cleanly(open_page):
    for name, findings in ODD.items():
        page = open_page(render_report(findings))
        words = page.inner_text("body").lower().replace("%", " ").split()
        assert not {"nan", "undefined", "inf", "none"} & set(words), name
        assert name == "all constant" or painted(page) > 0, name


def test_inline_report_works_in_its_frame(open_page):
    frame = open_page(inline_report(awkward_findings())).frames[-1]
    assert frame.inner_text("h1 bdi") == AWKWARD[4]
    assert painted(frame) > 0


def test_all_of_mnist_fits(open_page, mnist):
    images, labels = mnist[:2]
    # The first rows' model keeps this test quick, and the size does not depend on it.
    fitted = findings_of(images[:2000], 70)
    table = replace(fitted.table, values=images, labels=labels)
    test = pipeline.TestRows(fitted.scores.repeat(5, axis=0), None, labels[:10_000])
    html = render_report(replace(fitted, table=table, test=test, sweep=made_up_sweep(labels, 80)))
    assert len(html.encode()) < 12_000_000
    page = open_page(html)
    expect(page.locator("#map .chart")).to_have_attribute("data-points", "60000")
    expect(page.locator("#map")).to_contain_text("28 × 28 pixels")


def test_a_lasso_selects_what_it_encloses_and_says_what_differs(open_page):
    findings = iris_findings()
    page = open_page(render_report(findings))
    corners = [(-3.4, -1.4), (-1.6, -1.4), (-1.6, 1.45), (-3.4, 1.45)]
    drag(page, [place(page, findings, np.array(corner)) for corner in corners])
    expect(page.locator("#outliers .chart")).to_have_attribute("data-selected", "50")
    lines, X = selected(page), findings.table.values
    assert [int(line["row"]) for line in lines] == list(range(1, 51))
    np.testing.assert_array_equal([float(line["petal length (cm)"]) for line in lines], X[:50, 2])
    np.testing.assert_allclose([float(line["PC2"]) for line in lines], findings.scores[:50, 1])
    assert page.locator("#contrast tr").nth(1).inner_text().split("\t") == [
        "petal length (cm)",
        f"{X[:50, 2].mean():.4g}",
        f"{X[50:, 2].mean():.4g}",
        f"−{(X[50:, 2].mean() - X[:50, 2].mean()) / X[:, 2].std(ddof=1):.1f}",
    ]
    # A straight stroke stands for its rectangle.
    drag(page, [place(page, findings, np.array(corner)) for corner in [(3, 0), (4.1, 1.45)]])
    inside = (findings.scores[:, 0] > 3) & (findings.scores[:, 1] > 0)
    assert selected_rows(page) == np.flatnonzero(inside).tolist()
    page.keyboard.press("Escape")
    expect(page.locator("#selection")).to_be_hidden()


def test_search_and_a_group_that_nothing_sets_apart(open_page):
    names = np.array([f"{'Zoë' if i % 3 else 'Al'} {i}" for i in range(89)] + ["7"], object)
    X = np.random.default_rng(0).normal(size=(90, 30))
    page = open_page(render_report(findings_of(X, row_names=names)))
    for query, rows in [("al 3", [3]), ("7", [89]), ("Row 12", [11]), ("zoe 8", [8])]:
        page.fill("#search", query)
        assert selected_rows(page) == rows
    page.fill("#search", "al")
    assert selected_rows(page) == list(range(0, 89, 3))
    expect(page.locator("#contrast")).to_contain_text("No variable differs")
    page.fill("#search", "nobody")
    expect(page.locator("#found")).to_have_text("No row on the map matches.")


def test_rows_keep_their_numbers_in_the_file_and_filled_cells_stay_blank(open_page):
    X = np.random.default_rng(0).normal(size=(30, 3))
    names = np.array([f"Row {i + 3}" for i in range(30)], object)
    findings = replace(findings_of(X, row_names=names), gaps=np.eye(30, 3, dtype=bool))
    page = open_page(render_report(findings))
    page.fill("#search", "4")
    (line,) = selected(page)
    assert (line["row"], float(line["x1"]), line["x2"]) == ("4", X[1, 0], "")


def test_a_confusion_cell_shows_its_digits(open_page, digits):
    page = open_page(render_report(digits))
    labels, predicted = digits.table.labels, digits.sweep.predictions
    page.locator("[data-chart=confusion]").scroll_into_view_if_needed()
    box = (
        page.locator("[data-chart=confusion] rect").nth(10 + 4).bounding_box()
    )  # after the diagonal
    page.mouse.click(box["x"] + 3, box["y"] + 3)
    expect(page.locator("#confusion #selection-title")).to_contain_text("4 taken for 5")
    rows = np.flatnonzero((labels == 4) & (predicted == 5))
    assert selected_rows(page) == rows.tolist()
    page.wait_for_function(f"({PAINTED})(document.querySelector('.averages canvas'))")
    for selector, values in (("#gallery", rows[:1]), (".averages", rows)):
        shown = page.locator(f"{selector} canvas").first.evaluate(REDS)
        np.testing.assert_allclose(shown, digits.table.values[values].mean(0) * 255 / 16, atol=1)
    page.select_option("#map-colour", label="Held-out mistakes")
    page.get_by_role("button", name="right", exact=True).click()
    wrong = str(np.sum(labels != predicted))
    expect(page.locator("#map .chart")).to_have_attribute("data-points", wrong)


def test_unusual_rows_are_listed_in_full(open_page):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1)) + 0.1 * rng.normal(size=(400, 6))
    X[np.arange(30), np.arange(30) % 6] += np.linspace(3, 9, 30)
    findings = findings_of(X)
    page = open_page(render_report(findings))
    page.locator("#outlying [data-row]").first.click()
    assert selected_rows(page) == findings.diagnostics.worst(1).tolist()
    page.click("#all-unusual")
    page.click("#list-more")
    assert page.locator("#selected-rows tbody tr").count() == findings.diagnostics.outlier.sum()
    causes = {int(line["row"]) - 1: line["Unusual because"] for line in selected(page)}
    assert all(causes[i].startswith(f"x{i % 6 + 1} is {X[i, i % 6]:.4g}, ") for i in range(30))


def test_test_rows_and_predictions_are_drawn(open_page):
    findings = regression_findings()
    test = pipeline.TestRows(findings.scores[:6] / 2, None, np.arange(6.0))
    page = open_page(render_report(replace(findings, test=test)))
    expect(page.locator("#map .chart")).to_have_attribute("data-points", "46")
    expect(page.locator("#predictions .chart")).to_have_attribute("data-points", "34")
    page.fill("#search", "test row 5")
    assert [(line["set"], line["Predicted"]) for line in selected(page)] == [("test", "4")]
    page.uncheck("#map-test")
    expect(page.locator("#map .chart")).to_have_attribute("data-points", "40")


def test_every_chart_saves(open_page, digits):
    page = open_page(render_report(digits))
    page.get_by_role("button", name="7", exact=True).click()
    sheet = ElementTree.fromstring(saved(page, "[data-save='map.svg']"))
    assert len(sheet.find(f".//{SVG}g[@class='points']")) == np.sum(digits.table.labels != 7)
    assert {"PC1 (14.9% of variance)", "digit", "9"} <= set(sheet.itertext())
    assert "7" not in set(sheet.itertext())
    image = Image.open(io.BytesIO(saved(page, "[data-save='scree.png']"))).convert("RGB")
    assert image.width > 1500
    assert np.all(np.asarray(image) == (0x21, 0x66, 0xAC), axis=2).mean() > 0.05  # the bars' blue
    for name, text in [("confusion", "Predicted"), ("components", "PC2 13.6%")]:
        assert text in set(
            ElementTree.fromstring(saved(page, f"[data-save='{name}.svg']")).itertext()
        )
    assert page.locator("[data-save$=svg]").count() == page.locator(".chart, .tiles").count()


def test_the_wheel_scrolls_until_the_map_is_chosen_and_keys_reach_a_point(open_page):
    findings = iris_findings()
    page = open_page(render_report(findings))
    chart = page.locator("#map .chart")
    page.evaluate("scrollTo(0, 100)")
    hover_row(page, findings, 60)
    page.mouse.wheel(0, -100)
    page.wait_for_function("scrollY === 0")
    expect(chart).to_have_attribute("data-points", "150")
    chart.focus()
    for _ in range(30):
        page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert selected_rows(page) == [findings.scores[:, 0].argmax()]
    chart.press("+")
    for _ in range(4):
        page.keyboard.press("ArrowLeft")
    shares = ((findings.scores - findings.scores.min(0)) / np.ptp(findings.scores, 0) + 0.06) / 1.12
    inside = np.sum((shares[:, 0] < 0.5) & (np.abs(shares[:, 1] - 0.5) < 0.25))
    page.wait_for_function(
        f"Math.abs(document.querySelector('#map .chart').dataset.points - {inside}) <= 1"
    )
    expect(chart).to_have_attribute("data-selected", "0")


def test_a_dark_page_prints_whole_and_on_white(open_page, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from Poppler")
    page = open_page(render_report(ODD["spectra"]), dark=True)
    assert np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")).mean() < 50
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.check_output(
        ["pdftotext", "-layout", "report.pdf", "-"], cwd=tmp_path, text=True
    )
    assert (
        0 < text.index(" 745") < text.index("Column\n") < text.rindex("PC1 (")
    )  # tick, title, legend
    subprocess.check_call(
        ["pdftoppm", "-r", "20", "-singlefile", "report.pdf", "page"], cwd=tmp_path
    )
    assert np.asarray(Image.open(tmp_path / "page.ppm")).mean() > 230


def test_a_phone_names_every_variable_and_every_class(open_page):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(210, 1)) + 0.3 * rng.normal(size=(210, 10))
    features = [f"How satisfied were you with part {i} of the service last year" for i in range(10)]
    labels = np.array([f"site {i // 3}" for i in range(210)], object)
    findings = findings_of(X, features=features, labels=labels, label="site")
    page = open_page(render_report(findings), 360)
    figure = page.locator("figure:has([data-chart=correlation_circle])")
    assert sorted(map(int, figure.locator(".note").all_text_contents())) == list(range(1, 11))
    assert all(name in figure.inner_text() for name in features)
    hover_row(page, findings, 209)
    expect(page.locator("#tip")).to_contain_text("site site 69")
    page.fill("#search", "site 69")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_photographs_keep_their_colours_and_their_size(open_page):
    coarse = np.random.default_rng(0).integers(142, 256, (12, 7, 7, 3), np.uint8)
    photographs = coarse.repeat(32, axis=1).repeat(32, axis=2)
    findings = findings_of(photographs.reshape(12, -1), 3, image_shape=(224, 224, 3))
    page = open_page(render_report(findings))
    assert np.abs(picture(page, "#examples img") - photographs[0]).mean() < 1
    page.locator("#k").press("End")
    expect(page.locator("#k-error")).to_have_text("0")
    expect(page.locator("#restoration")).to_contain_text("it ends at 11, where nothing is left out")
    np.testing.assert_array_equal(picture(page, ".restored"), picture(page, "#examples img"))


def test_a_small_group_of_a_wide_table_has_its_variable(open_page):
    X = np.random.default_rng(0).normal(size=(12, 1000))
    X[:6, 700] += 12
    labels = np.array(["treated"] * 6 + ["control"] * 6, object)
    page = open_page(render_report(findings_of(X, labels=labels)))
    page.fill("#search", "treated")
    assert page.locator("#contrast bdi").all_inner_texts() == ["x701"]
