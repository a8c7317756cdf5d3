"""The report of 60,000 digits in Chromium. The error is the number of rows missing."""

import atexit
import shutil
import tempfile
from functools import cache, partial
from pathlib import Path

import eigenlens
from benchmarks import data
from benchmarks.harness import Case, Skip

# Each ends when the browser has drawn the result.
DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
MARKED = f"{DRAWN}.then(() => Number(document.querySelector('#map .chart').dataset.selected))"


@cache
def report():
    from eigenlens.views.report import render_report

    study = eigenlens.analyze(*data.mnist(), k=50, ks=[50])
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    path = Path(folder.name) / "report.html"
    path.write_text(render_report(study), encoding="utf-8")
    return study, path


@cache
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise Skip("needs chromium on PATH")
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    browser = playwright.chromium.launch(executable_path=chromium)
    return browser.new_page(viewport={"width": 1280, "height": 900})


def load():
    page().goto(report()[1].as_uri())
    return page().evaluate(
        f"{DRAWN}.then(() => document.querySelector('#map .chart').dataset.points)"
    )


def load_case():
    study, path = report()
    page()
    note = f"{path.stat().st_size / 1e6:.1f} MB; the aim is 2 s"
    return Case(load, error=lambda drawn: abs(int(drawn) - study.table.n_rows), note=note)


def select_case(script, expected):
    load()
    count = expected(report()[0])
    select = partial(page().evaluate, f"{script}; {MARKED}")
    return Case(select, error=lambda marked: abs(marked - count), note="the aim is 100 ms")


def drag_case():
    load()
    box, mouse = page().locator("#map .chart").bounding_box(), page().mouse

    def drag():
        mouse.move(box["x"] + 2, box["y"] + 2)
        mouse.down()
        mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] - 2)
        mouse.up()
        return page().evaluate(MARKED)

    n_rows = report()[0].table.n_rows
    note = "with the four mouse events that make the drag"
    return Case(drag, error=lambda marked: abs(marked - n_rows), note=note)


def commonest_mistake(study):
    counts = study.sweep.confusion.counts.copy()
    counts.flat[:: len(counts) + 1] = 0
    return counts.max()


def cases():
    search = "search.value = '1414'; search.dispatchEvent(new Event('input'))"
    mistake = "document.querySelector('[data-truth]').click()"
    yield "open the report of 60,000 digits", load_case
    yield "select a row by its number", partial(select_case, search, lambda _: 1)
    yield "select the commonest mistake", partial(select_case, mistake, commonest_mistake)
    yield "select all 60,000 by dragging", drag_case
