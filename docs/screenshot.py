"""Regenerate docs/screenshot.png, the demo's first screen: python docs/screenshot.py (needs Chromium on PATH)."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    subprocess.run([sys.executable, "-m", "reportgen", "demo", folder], check=True, stdout=subprocess.DEVNULL)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(Path(folder, "report.html").as_uri())
    picture = Image.open(io.BytesIO(page.screenshot()))
# A palette makes the file a third of the size.
picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(Path(__file__).with_suffix(".png"), optimize=True)
