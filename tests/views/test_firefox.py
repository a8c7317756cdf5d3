"""The report's main paths in Firefox, which Playwright can drive only in a build of its own."""

import base64
import csv
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from views.findings_factory import digits_findings

from eigenlens.views.report import render_report

pytest.importorskip("marionette_driver")
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette


@pytest.fixture
def firefox(tmp_path):
    found = shutil.which("firefox-esr")
    if found is None:
        pytest.skip("needs firefox-esr on PATH")
    prefs = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
        # Firefox calls Mozilla's services as it starts, and a test must reach no host.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
    }
    # Port 0 takes a free one, so that no other Firefox is disturbed.
    browser = Marionette(
        bin=found, port=0, headless=True, prefs=prefs, workspace=str(tmp_path), gecko_log="-"
    )
    browser.start_session()
    yield browser
    browser.cleanup()


def test_selecting_saving_and_printing(firefox, tmp_path):
    findings = digits_findings()
    (tmp_path / "report.html").write_text(render_report(findings), encoding="utf-8")
    firefox.set_window_rect(width=1280, height=900)
    firefox.navigate((tmp_path / "report.html").as_uri())

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def save(selector, name):
        find(selector).click()
        path = tmp_path / name
        Wait(firefox, 30).until(lambda _: path.exists() and path.stat().st_size)
        return path

    assert find("html").get_attribute("data-ready")
    chart = find("#map .chart")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    width, height = (int(chart.rect[side] / 2) - 1 for side in ("width", "height"))
    mouse.pointer_move(-width, -height, origin=chart).pointer_down()
    mouse.pointer_move(width, height, origin=chart).pointer_up().perform()
    assert find("#selection-title").text == "1,797 rows selected"

    find("[data-truth='4']").click()
    with save("#save-selection", "selection.csv").open() as file:
        rows = [int(line["row"]) - 1 for line in csv.DictReader(file)]
    assert (
        rows
        == np.flatnonzero((findings.table.labels == 4) & (findings.sweep.predictions == 5)).tolist()
    )

    scree = np.asarray(Image.open(save("[data-save='scree.png']", "scree.png")).convert("RGB"))
    assert np.all(scree == (0x21, 0x66, 0xAC), axis=2).mean() > 0.05  # the bars' blue

    if shutil.which("pdftotext"):
        page = firefox._send_message("WebDriver:Print", {"page": {"width": 21, "height": 29.7}})
        (tmp_path / "report.pdf").write_bytes(base64.b64decode(page["value"]))
        text = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, text=True)
        assert {"PC20", "Predicted"} <= set(text.split())  # the rightmost tile, and an axis
