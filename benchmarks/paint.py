"""Milliseconds from opening a page to its first text on screen: python -m benchmarks.paint PAGE..."""

import shutil
import statistics
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

ROUNDS = 9
FIRST_PAINT = "performance.getEntriesByName('first-contentful-paint')[0]?.startTime"


def first_paint(browser, path):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.goto(path.resolve().as_uri())
        while (painted := page.evaluate(FIRST_PAINT)) is None:
            page.wait_for_timeout(20)
        return painted


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in map(Path, sys.argv[1:]):
            print(f"{path.name}: {statistics.median(first_paint(browser, path) for _ in range(ROUNDS)):.0f} ms")
