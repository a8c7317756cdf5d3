import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    """Closed with its module, as Playwright's running event loop would upset other tests."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if found is None:
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=found)
        yield launched
        launched.close()


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens HTML from a file. Any error, dialog or request for something else fails the test."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)

    def open_html(html, width=1280, dark=False):
        path = tmp_path / f"report{len(context.pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        own = (path.as_uri(), "data:", "blob:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.goto(path.as_uri())
        page.frames[-1].wait_for_selector("html[data-ready]")
        return page

    yield open_html
    context.close()
    assert faults == []
