import email
import email.policy
import json

import pandas as pd
import pytest

import reportgen
from reportgen.terminal import summary
from tests.inputs.sampling.helpers import examples, saved


def test_every_format_says_that_the_run_was_sampled_and_totals_are_of_all_rows(tmp_path):
    report = reportgen.build(saved(tmp_path / "run", val=examples(50_000)), operate_at="alerts=5000")
    paths = [tmp_path / f"report.{suffix}" for suffix in ("json", "html", "md", "xml", "eml")]
    report.save(*paths)
    *texts, mail = (path.read_text(encoding="utf-8") for path in paths)
    texts.append(email.message_from_string(mail, policy=email.policy.default).get_body(("html",)).get_content())
    texts.append(summary(report, []))
    report.save(tmp_path / "rows.csv")
    assert set(pd.read_csv(tmp_path / "rows.csv").sampled_from) == {50_000}
    assert all("sampled from 50,000" in text for text in texts)
    data = json.loads(texts[0])
    assert data["splits"]["val"]["rows"] < data["splits"]["val"]["total_rows"] == 50_000
    assert data["sections"]["thresholds"]["values"]["operate_at"]["val"]["alerts"] == pytest.approx(5000, rel=0.02)
