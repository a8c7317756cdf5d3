"""The report in a real browser. The `open_page` fixture also fails on any error or request."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect
from views.findings_factory import (
    AWKWARD,
    awkward_findings,
    digits_findings,
    findings_of,
    iris_findings,
    odd_findings,
)

from eigenlens.views.report import inline_report, render_report, thumbnails

ODD = odd_findings()
PIXELS = """canvas => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  return copy.getImageData(0, 0, canvas.width, canvas.height).data;
}"""
REDS = f"canvas => Array.from(({PIXELS})(canvas).filter((_, i) => i % 4 === 0))"
PAINTED = f"canvas => ({PIXELS})(canvas).filter((value, i) => i % 4 === 3 && value).length"
NO_WEBGL = """const original = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) {
  return kind === "webgl" ? null : original.call(this, kind);
};"""


@pytest.fixture(scope="module")
def digits():
    return digits_findings()


def hover_row(page, findings, row, pair=(0, 1)):
    """Points where the row ought to be, given that the axes add 6% at each end."""
    scores = findings.scores[:, pair]
    across, up = ((scores[row] - scores.min(axis=0)) / np.ptp(scores, axis=0) + 0.06) / 1.12
    box = page.locator("#map canvas").bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])


def painted(page):
    return page.locator("#map canvas").evaluate(PAINTED)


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
    for k in (45, 3):
        page.locator("#k").fill(str(k))
        axes = model.components[:k]
        restored = (X - model.mean) @ axes.T @ axes + model.mean
        shown = page.locator("#examples canvas").first.evaluate(REDS)
        np.testing.assert_allclose(shown, np.clip(restored[0] * 255 / 16, 0, 255), atol=3)
        error = np.mean((X - restored) ** 2)
        assert float(page.inner_text("#k-error")) == pytest.approx(error**0.5, rel=1e-3)
        assert page.inner_text("#k-variance") == f"{1 - error / X.var(axis=0).mean():.1%}"
        assert page.inner_text("#k-size") == f"{(1797 * k + 64 * k + 64) / X.size:.1%}"


@pytest.mark.parametrize("before", [None, NO_WEBGL], ids=["WebGL", "plain canvas"])
def test_legend_filters(open_page, before):
    findings = iris_findings()
    page = open_page(render_report(findings), before=before)
    has_webgl = page.locator("#map canvas").evaluate("canvas => !!canvas.getContext('webgl')")
    assert has_webgl == (before is None)
    whole, chart = painted(page), page.locator("#map .chart")
    page.get_by_role("button", name="setosa").click()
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
    reset = page.locator("#map").get_by_role("button", name="Reset")
    ticks = page.locator("#map svg").first.text_content()
    page.mouse.wheel(0, -400)
    expect(reset).to_be_visible()
    assert page.locator("#map svg").first.text_content() != ticks
    hover_row(page, findings, row, (0, 2))  # zoom holds the point under the pointer still
    expect(page.locator("#tip b")).to_have_text(f"Row {row + 1}")
    reset.click()
    expect(page.locator("#map svg").first).to_have_text(ticks)
    page.select_option("#map-colour", label="petal")
    expect(page.locator("#legend")).to_have_text("petal16.9")  # the title, then 1 to 6.9


def test_text_appears_as_typed(open_page):
    findings = awkward_findings()
    page = open_page(render_report(findings))
    assert page.inner_text("h1 bdi") == AWKWARD[4]
    assert set(page.locator("#legend button bdi").all_inner_texts()) == set(AWKWARD)
    assert set(page.locator("#loadings bdi").all_inner_texts()) == set(AWKWARD)
    assert set(page.locator(".matrix bdi").all_inner_texts()) == set(AWKWARD)
    assert set(page.locator("[data-chart=circle] .note").all_text_contents()) <= set(AWKWARD)
    assert page.locator("#map-colour option").first.text_content() == AWKWARD[1]
    for row in range(len(AWKWARD)):
        hover_row(page, findings, row)
        expect(page.locator("#tip b")).to_have_text(AWKWARD[row])
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_keep_apart_and_the_page_fits(open_page, width):
    X = np.random.default_rng(0).normal(size=(55, 14))
    names = np.array([f"Athlete {i}" for i in range(55)], object)
    page = open_page(render_report(findings_of(X, row_names=names)), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.locator(".note").evaluate_all("all => all.map(e => e.getBoundingClientRect())")
    assert len(boxes) > 40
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
    axes = fitted.model.components.T.astype(np.float32)
    scores = images @ axes - fitted.model.mean @ axes
    table = replace(fitted.table, values=images, labels=labels, label="label")
    html = render_report(replace(fitted, table=table, scores=scores))
    assert len(html.encode()) < 12_000_000
    page = open_page(html)
    expect(page.locator("#map .chart")).to_have_attribute("data-points", "60000")
    expect(page.locator("#map")).to_contain_text("28 × 28 pixels")
