import shutil

import pytest
from playwright.sync_api import sync_playwright

ADDRESS = "http://report.test/"  # never resolved: the test answers for it


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("the browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """For the tests that Firefox runs too, through a stand-in for this page."""
    page = browser.new_page()
    yield page
    page.close()


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test if it makes a request, logs a complaint or opens a dialog."""
    contexts, complaints = [], []

    def open_page(html, policy=None, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        headers = {"Content-Type": "text/html"} | ({"Content-Security-Policy": policy} if policy else {})
        page.route("**/*", lambda route: route.fulfill(body=html, headers=headers))
        page.on("request", lambda request: request.url == ADDRESS or complaints.append(request.url))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog.message) or dialog.dismiss())
        if not policy:
            page.on("console", lambda message: complaints.append(message.text))
        page.goto(ADDRESS)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
