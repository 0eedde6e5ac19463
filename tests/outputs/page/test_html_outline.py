from dataclasses import replace

import pandas as pd
import pytest

import reportgen
from reportgen.core.report import Section
from reportgen.outputs.html_outline import outline
from tests.outputs.page import reports
from tests.sharing import predictions


def opened(report):
    return {part.id: [entry.section.id for entry in part.entries if entry.is_open] for part in outline(report)}


def test_a_baselines_comparison_leads_and_the_metrics_are_open(tmp_path):
    predictions(rows=200).to_csv(tmp_path / "val.csv", index=False)
    parts = opened(reportgen.build(tmp_path, baseline=tmp_path))
    assert next(iter(parts.items())) == ("comparison", ["comparison"]) and parts["quality"][0] == "metrics"


def test_a_page_of_one_log_is_open():
    report = reportgen.build({"history": pd.DataFrame({"epoch": [0, 1, 2], "val_loss": [3.0, 2.0, 2.0]})})
    assert opened(report) == {"training": ["history"]}


@pytest.mark.parametrize(("text", "expected"), [([("some words", 0.0)], ["errors"]), ([], [])])
def test_errors_are_open_where_they_can_be_read(text, expected):
    block = reports.examples(["a", "b"])
    block = replace(block, rows=[replace(row, text=text) for row in block.rows])
    sections = {"errors": Section("errors", "Errors", blocks=[block], chapter="failures")}
    assert opened(reports.report(sections=sections, findings=[])) == {"failures": expected}


def test_a_line_does_not_end_inside_a_name():
    sections = {"a": Section("a", "A", "“St. Louis” scores 0.5 of 1. The rest do better.")}
    (entry,) = outline(reports.report(sections=sections))[0].entries
    assert entry.line == ("“St. Louis” scores 0.5 of 1.", " The rest do better.")
