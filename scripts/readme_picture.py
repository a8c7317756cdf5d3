"""Make docs/report.png, the README's picture of the report. Needs chromium on PATH."""

import io
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.datasets import load_digits

import eigenlens
from eigenlens.views.report import render_report

TARGET = Path(__file__).resolve().parents[1] / "docs" / "report.png"


def digits_report():
    images, labels = load_digits(return_X_y=True)
    study = eigenlens.analyze(images, labels=labels)
    schema = replace(study.table.schema, label="digit")
    table = replace(study.table, origin="1,797 handwritten digits", schema=schema)
    return render_report(replace(study, table=table))


def first_screen(html, chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 790}, device_scale_factor=1.25)
        page.set_content(html)
        page.wait_for_selector("html[data-ready]")
        box = page.locator("#map .chart").bounding_box()
        page.mouse.move(box["x"] + 0.82 * box["width"], box["y"] + 0.36 * box["height"])
        page.wait_for_selector("#tip canvas")
        page.wait_for_timeout(300)  # the hover picture is inflated in the background
        return Image.open(io.BytesIO(page.screenshot()))


def main():
    chromium = shutil.which("chromium") or sys.exit("Install chromium, and put it on PATH.")
    picture = first_screen(digits_report(), chromium).convert("RGB")
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(TARGET, optimize=True)
    print(f"Wrote {TARGET}")


if __name__ == "__main__":
    main()
