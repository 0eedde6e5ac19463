import dataclasses
import html as entities
import re

import pandas as pd
import pytest

import reportgen
from reportgen.core.blocks import Bar, BarChart, Series, Table, XYChart
from reportgen.core.report import Section
from reportgen.outputs import html
from tests.outputs.page import reports

REPORT = reports.report()


def words(page):
    return entities.unescape(re.sub(r"<[^>]*>", "", re.sub(r"(?s)<(script|style).*?</\1>", "", page)))


def test_the_page_runs_from_the_verdict_to_the_inputs():
    assert re.findall(r'<(?:section|details) id="(?:section-)?(.*?)"', html.render(REPORT)) == [
        "summary",
        *("chapter-quality", "metrics", "thresholds"),
        *("chapter-trust", "charts"),
        *("chapter-failures", "errors"),
        *("chapter-other", "broken"),
        *("about", "skipped", "assumptions", "settings"),
    ]


def test_a_finding_and_its_advice_are_said_once():
    finding = REPORT.findings[0]
    section = Section("charts", "Charts", f"{finding.title} More.", finding.advice, findings=[finding])
    page = words(html.render(reports.report(sections={"charts": section}), static=True))
    assert [page.count(text) for text in (finding.title, finding.advice, "More.")] == [1, 1, 1]


def test_better_and_worse_differ_in_shape():
    table = Table("Changes", ["Metric", "Outcome"], [["a", "better"], ["b", "worse"]])
    page = html.render(reports.with_blocks(table), static=True)
    assert len(set(re.findall(r'<td><b class="badge (?:better|worse)">.*? d="(.*?)"', page))) == 2


def test_the_summary_gives_verdict_score_and_findings():
    summary = words(html.render(REPORT, static=True).partition("<main>")[2].partition("</section>")[0])
    expected = ["Do not trust", "0.912", "0.890 to 0.930", "0.500", "spam leaks.", "Drop spam.", "It drifts."]
    assert [summary.index(text) for text in expected] == sorted(summary.index(text) for text in expected)
    assert "Accepted" in summary and "test split is sealed" in summary


def test_every_link_has_its_target():
    page = html.render(REPORT, static=True)
    assert (
        {"section-charts", "skipped"}
        <= set(re.findall(r'href="#?(.*?)"', page))
        <= set(re.findall(r' id="(.*?)"', page))
    )


def test_skipped_and_crashed_never_look_checked():
    page = html.render(REPORT, static=True)
    marks = dict(re.findall(r'<details id="(.*?)" class="line"><summary><span class="mark (\w+)"', page))
    assert [id for id, mark in marks.items() if mark == "passed"] == ["section-metrics"]
    assert (marks["section-thresholds"], marks["skipped"]) == ("unclear", "skipped")
    assert page.count("M14 2.5 6 10.5") == 1  # the tick
    assert "Add a history table." in page and "KeyError: spam" in page and "Residuals" not in page


def test_the_page_says_when_it_holds_single_rows():
    assert "--redact removes them" in words(html.render(REPORT))
    assert "--redact" not in words(html.render(reports.with_blocks(reports.curves())))


def test_static_follows_the_settings_unless_told():
    static = dataclasses.replace(REPORT, settings={"static": True})
    assert "<script" not in html.render(static) and "script-src 'none'" in html.render(static)
    assert "<script" in html.render(static, static=False)


def test_equal_reports_give_equal_bytes():
    assert html.render(REPORT) == html.render(reports.report())


def test_a_chart_that_fails_leaves_the_page_and_its_own_words():
    ragged = XYChart("Ragged", "x", "y", [Series("val", [1, 2, 3], [5, 7])])
    page = html.render(reports.with_blocks(ragged, BarChart("Fine", "x", [Bar("drawn", 1)])))
    assert "could not be drawn" in page and "validation runs from 5 to 7" in page and ">drawn</text>" in page


@pytest.fixture(scope="module")
def oversized():
    names = [f"{number} {reports.LONG_NAMES[number % 5]}" for number in range(50)]
    charts = reports.every_chart(names)
    sections = {
        f"s{n}": Section(f"s{n}", "Section", blocks=[reports.table(names), dataclasses.replace(charts[n % 8])])
        for n in range(30)
    }
    sections["rows"] = Section("rows", "Rows", blocks=[reports.examples(names, 100), reports.explorer()])
    return reports.report(names, sections=sections)


@pytest.mark.parametrize(("static", "most"), [(True, 500_000), (False, 1_600_000)])
def test_the_size_holds_at_the_worst_and_says_what_it_cost(oversized, static, most):
    page = html.render(oversized, static)
    assert 0.85 * most < len(page.encode()) <= most
    assert "to keep this page small" in page and page.count('class="plot"') >= 20


def test_a_long_table_is_cut_and_says_so():
    page = html.render(reports.with_blocks(Table("Classes", ["Class"], [[f"c{n}"] for n in range(1000)])))
    assert "The first 250 of 1,000" in page and "c249<" in page and "c250<" not in page


def test_analyses_that_lack_the_same_input_share_a_line():
    report = reportgen.build({"history": pd.DataFrame({"epoch": [0, 1, 2], "val_loss": [3.0, 2.0, 1.0]})})
    page = html.render(report, static=True)
    assert page.count(report.sections["metrics"].reason) == 1
    assert 'id="section-metrics"' in page and 'id="section-errors"' in page
