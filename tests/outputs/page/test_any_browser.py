"""What must hold in every browser. These run in Chromium here, and in Firefox from tests/heavy."""

import functools
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

import reportgen
from reportgen.core.blocks import Estimate, Example, Examples, Heatmap, Table
from reportgen.demo import write_demo
from reportgen.outputs import html
from tests.outputs.page import reports

NAMES = [f"balance_not_updated_after_{word}_or_cash_deposit" for word in ("cheque", "transfer", "card")]
SHOWN_PLACES = "[...document.querySelectorAll('.place')].filter((e) => e.checkVisibility()).map((e) => e.textContent)"
SCROLLING_TABLES = "[...document.querySelectorAll('.scroll')].filter((e) => e.scrollWidth > e.clientWidth + 1).length"


@pytest.fixture
def show(tab, tmp_path):
    def open_page(page, width=1280, anchor=""):
        (path := tmp_path / "report.html").write_text(page, encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri() + anchor)

    return open_page


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return html.render(reportgen.build(write_demo(tmp_path_factory.mktemp("demo"))))


@functools.cache
def digits():
    pairs = [("9", "4"), ("7", "2"), ("4", "9"), ("7", "2")]
    rows = [Example(at, "wrong", *pair, 0.99, place=f"line 9{at}") for at, pair in enumerate(pairs)]
    confused = Table("Confused", ["True class", "Predicted as", "Rows"], [["7", "2", 15]], pairs=[("7", "2")])
    return html.render(reports.with_blocks(confused, Examples("Worst", rows[:3], more=rows[3:])))


def at(tab, selector, action):
    return tab.evaluate(f"document.querySelector({selector!r}).{action}")


def enter(tab, selector, value):
    at(tab, selector, f"value = {value!r}")
    at(tab, selector, "dispatchEvent(new Event('input', {bubbles: true}))")


def printed(tab, tmp_path, *options):
    if not shutil.which("pdftotext"):
        pytest.skip("reading a PDF needs pdftotext on PATH")
    (path := tmp_path / "report.pdf").write_bytes(tab.pdf())
    return subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=True).stdout.decode()


def test_the_demo_is_short_and_opens_on_what_to_do(tab, show, demo):
    show(demo)
    for part in (".verdict", ".expected", ".findings li", ".plan li"):
        assert at(tab, part, "getBoundingClientRect().bottom") <= 800
    assert tab.evaluate("document.documentElement.scrollHeight") <= 7000
    assert len(tab.evaluate("document.body.innerText").split()) <= 1800
    assert at(tab, "nav", "children.length") <= 7
    assert at(tab, "#section-groups table", "checkVisibility()")
    assert not at(tab, "#section-time > div", "checkVisibility()")
    tab.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    assert tab.evaluate("document.querySelectorAll('.plot').length") > 10 and 'class="undrawn"' not in demo
    assert tab.evaluate(f"({reports.MISPLACED})()") == []
    at(tab, "figure", "scrollIntoView()")
    tab.wait_for_function("() => document.querySelector('figure.live .plot svg')")


def test_a_phone_shows_names_and_numbers_together(tab, show, demo):
    show(demo, width=390)
    assert 0 < at(tab, "#section-groups [data-name='New groups']", "getBoundingClientRect().right") <= 390
    long_names = reports.with_blocks(reports.table([*NAMES, *reports.LONG_NAMES]), reports.examples(NAMES))
    for page in (demo, html.render(long_names)):
        show(page, width=390)
        tab.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert tab.evaluate(SCROLLING_TABLES) == 0 and tab.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("static", [False, True])
def test_a_line_opens_when_linked_to(tab, show, static):
    show(html.render(reports.report(), static), anchor="#section-thresholds")
    assert at(tab, "#section-thresholds .matrix", "checkVisibility()")
    assert not at(tab, "#section-metrics table", "checkVisibility()")


@pytest.mark.parametrize("width", [390, 1280])
def test_the_contents_mark_each_chapter_however_short(tab, show, demo, width):
    show(demo, width)
    for anchor in tab.evaluate("[...document.querySelectorAll('nav a')].map((link) => link.hash).reverse()"):
        at(tab, f"nav a[href='{anchor}']", "click()")
        tab.wait_for_function(f"() => document.querySelector('nav [aria-current]').hash === '{anchor}'")


def test_rows_are_found_by_class_and_from_their_pair(tab, show):
    show(digits())
    assert tab.evaluate(SHOWN_PLACES) == ["line 90", "line 91", "line 92"]
    enter(tab, "[type=search]", "9")
    assert tab.evaluate(SHOWN_PLACES) == ["line 90", "line 92"]
    enter(tab, "[name=predicted]", "9")
    assert tab.evaluate(SHOWN_PLACES) == ["line 92"]
    at(tab, "tr[data-actual] button", "click()")
    assert tab.evaluate(SHOWN_PLACES) == ["line 91", "line 93"]


def test_a_filter_holds_after_back_and_not_on_paper(tab, show, tmp_path):
    show(digits())
    enter(tab, "[name=actual]", "4")
    tab.goto("about:blank")
    tab.go_back()
    assert at(tab, "[name=actual]", "value") == "4"
    tab.wait_for_function(f"() => {SHOWN_PLACES}.join() === 'line 92'")
    assert re.findall(r"line \d+", printed(tab, tmp_path)) == ["line 90", "line 91", "line 92"]


@pytest.mark.parametrize("static", [False, True])
def test_print_unfolds_every_line_and_cuts_no_figure(tab, show, tmp_path, static):
    names = [f"{number}_{NAMES[0]}" for number in range(20)]
    matrix = Heatmap("Matrix", "Predicted", "Actual", names, names, [[777] * 20] * 20)
    wide = Table("Wide", ["Name", *"abcdefghijklmn"], [[NAMES[0], *[Estimate(12345.6, 12345.1, 12346.1)] * 14]])
    report = reports.with_blocks(reports.examples(NAMES), matrix, wide)
    show(html.render(replace(report, sections={"only": replace(report.sections["only"], featured=False)}), static))
    boxes = re.findall(r'yMin="(.*?)" xMax=".*?" yMax="(.*?)">(.*?)<', printed(tab, tmp_path, "-bbox"))
    words = [word for *_, word in boxes]
    assert (words.count("+1.50"), words.count("12,345.6"), words.count("777")) == (12, 14, 400)
    assert min(float(bottom) - float(top) for top, bottom, word in boxes if word == "777") > 6.5  # points
