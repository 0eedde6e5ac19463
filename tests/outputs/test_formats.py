"""Writing files, and the JSON, Markdown, JUnit and email formats."""

import json
import os
import re
import stat
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import reportgen
from reportgen.cli import app
from reportgen.core.blocks import Estimate, Share
from reportgen.core.errors import InputError
from reportgen.core.report import Finding, Limit, Section
from reportgen.outputs import check_paths, junit, markdown
from tests.sharing import SCHEMA, SUFFIXES, TASKS, command, document_of, email_of, predictions, write_run

AWKWARD = (
    "a|b\n/close </details><img src=x> @team #12 [x](https://e.example) `*_~$y$_ &lt; \\| \x00\x1b 日本 www.e.example"
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    baseline = write_run(tmp_path_factory.mktemp("baseline"), val=predictions())
    run = {"train": predictions(noise=3, data=1), "val": predictions(noise=3)}
    return reportgen.build(run, baseline=baseline, fail_on="warning", report_url="https://ci.example/a (1)?x=1&y=2")


def saying(report, text, findings=1):
    """The report with this text wherever a user's names can appear."""
    found = [Finding(f"own-{n}", "warning", text, text, section="own", consequences=[text]) for n in range(findings)]
    sections = {
        "own": Section("own", "Own " + text, text, text),
        "broken": Section("broken", "Broken " + text, status="failed", reason=text),
        "locked": Section("locked", "Locked " + text, status="skipped", reason=text),
    }
    val = replace(report.splits["val"], metrics={**report.splits["val"].metrics, text: Estimate(1.0)})
    return replace(
        report,
        title=text,
        description=text,
        findings=found,
        sections={**report.sections, **sections},
        splits={"val": val},
        limits=[Limit(text, False, text)] * findings,
    )


def test_one_command_writes_all_five_formats_alike_each_time(tmp_path):
    run = write_run(tmp_path / "run", val=predictions(rows=300))
    for folder in ("first", "second"):
        outputs = [word for suffix in SUFFIXES for word in ("-o", tmp_path / folder / "new" / f"report{suffix}")]
        done = command("build", run, *outputs, env=os.environ | {"SOURCE_DATE_EPOCH": "86400"})
        assert done.returncode == 0, done.stderr
    assert "the email's attachment" in done.stdout
    first, second = ({p.name: p.read_bytes() for p in tmp_path.glob(f"{f}/new/*")} for f in ("first", "second"))
    assert len(first) == 5 and first == second
    assert email_of(tmp_path / "first/new/report.eml")["Date"] == "Fri, 02 Jan 1970 00:00:00 +0000"


def test_checking_paths_loads_no_heavy_library():
    code = "import sys, reportgen.outputs; sys.exit(bool({'numpy', 'pandas', 'jinja2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("name", "error"), [("a.pdf", "no known suffix"), (".", "is a folder"), ("f/a.md", "a file")])
def test_bad_paths(tmp_path, name, error):
    (tmp_path / "f").touch()
    with pytest.raises(InputError, match=error):
        check_paths([tmp_path / name])


@pytest.mark.parametrize(
    ("url", "second"), [("javascript:alert(1)", "b.md"), (None, "x" * 300 + "/b.md"), (None, "x" * 300 + ".md")]
)
def test_a_failure_leaves_earlier_files_whole(report, tmp_path, url, second):
    (tmp_path / "a.json").write_text("earlier")
    with pytest.raises(InputError):
        replace(report, settings={"report_url": url}).save(tmp_path / "a.json", tmp_path / second)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.json": "earlier"}


def test_an_input_is_never_overwritten(tmp_path):
    predictions(rows=100).to_json(tmp_path / "val.json", orient="records")
    before = (tmp_path / "val.json").read_bytes()
    with pytest.raises(InputError, match="would overwrite the run's input"):
        reportgen.build(tmp_path / "val.json").save(tmp_path / "val.json")
    assert (tmp_path / "val.json").read_bytes() == before


@posix
def test_permissions_are_normal_or_kept_and_links_are_followed(report, tmp_path):
    (tmp_path / "plain").touch()
    (tmp_path / "private.md").touch(0o600)
    (tmp_path / "link.md").symlink_to("private.md")
    report.save(tmp_path / "new.md", tmp_path / "link.md")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
    assert (modes["new.md"], modes["private.md"]) == (modes["plain"], 0o600)
    assert (tmp_path / "private.md").read_bytes() == (tmp_path / "new.md").read_bytes()


@pytest.mark.parametrize("task", TASKS)
def test_json_follows_the_schema(task):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    splits = {name: predictions(task, 300, data=data) for data, name in enumerate(("train", "val", "test"))}
    document = document_of(reportgen.build(splits))
    assert document["task"] == task and document["sections"]["errors"]["values"]["worst"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"findings": [{"id": "overfit"}]}, SCHEMA)


@pytest.mark.parametrize(("options", "best"), [({}, None), ({"direction": "minimize"}, {"depth": 2})])
def test_a_search_follows_the_schema_whether_or_not_it_is_ranked(options, best):
    trials = pd.DataFrame({"number": range(3), "value": [3, 1, 2], "params_depth": [4, 2, 1], "state": "COMPLETE"})
    document = document_of(reportgen.build({"search": trials}, **options))
    assert document["sections"]["search"]["values"]["best_params"] == best


def test_every_format_takes_a_run_without_predictions(tmp_path):
    history = pd.DataFrame({"epoch": range(9), "loss": np.linspace(1, 0.1, 9), "val_loss": np.linspace(1, 0.5, 9)})
    report = reportgen.build(write_run(tmp_path / "run", history=history))
    report.save(*(tmp_path / f"report{suffix}" for suffix in SUFFIXES))
    assert document_of(report)["sections"]["history"]["values"]["best_step"] == 8
    assert report.verdict.title in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_json_holds_only_plain_values(report):
    values = {"a": np.float32(0.5), "b": np.array([np.nan, np.inf]), "c": Estimate(np.float64(1)), "d": Share(0.1)}
    section = Section(
        "own", "Own", values=values | {"e": {np.int64(1): np.True_}}, private_values={"rows": [np.int8(3)]}
    )
    document = document_of(replace(report, sections={"own": section}, classes=["c10", "10", "c2", "9", "-1"]))
    assert json.dumps(document["sections"]["own"]["values"]) == (
        '{"a": 0.5, "b": [null, null], "c": {"value": 1.0, "low": null, "high": null}, "d": 0.1, '
        '"e": {"1": true}, "rows": [3]}'
    )
    assert document["classes"] == ["-1", "9", "10", "c2", "c10"]


def as_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def test_markdown_explains_the_change(report):
    text = markdown.render(report)
    assert text.startswith("<!-- reportgen -->\n")
    for expected in ("The gate failed.", "worse-than-baseline", "```mermaid\n", "<details>", "🔻 **worse**"):
        assert expected in text
    assert '<a href="https://ci.example/a%20%281%29?x=1&amp;y=2">' in as_html(text)
    assert as_html(text).count("<table>") == 2


def test_users_text_stays_text_in_markdown(report):
    text, plain = (markdown.render(saying(report, words)) for words in (AWKWARD, "plain"))
    assert re.findall(r"<[^>]*>", as_html(text)) == re.findall(r"<[^>]*>", as_html(plain))
    assert not re.search(r"@\w|#12|^\s*/|https://e\.|www\.|[\x00\x1b]", text, re.MULTILINE)
    assert "a|b /close &lt;/details&gt;&lt;img src=x&gt; @team #12 [x]" in as_html(text).replace("\u200b", "")


@pytest.mark.parametrize("character", ["&", "😀"])
def test_long_reports_are_cut_gracefully(report, tmp_path, character):
    saying(report, character * 2500, findings=40).save(tmp_path / "long.md", tmp_path / "long.eml")
    text = (tmp_path / "long.md").read_text(encoding="utf-8")
    assert len(text.encode()) < 65_536 and "more findings left out" in text and "Open the full report" in text
    assert text.count("<details>") == text.count("</details>") == 3 and text.count("```") == 2
    assert len(email_of(tmp_path / "long.eml").get_body(("html",)).as_bytes()) < 100_000


def test_a_crash_is_shown_without_its_message(report, tmp_path):
    crashed = Section("own", "Own", status="failed", reason="The analysis crashed with KeyError: 'a cell'")
    report = replace(report, findings=[], sections={"own": crashed})
    report.save(tmp_path / "report.eml")
    bodies = [email_of(tmp_path / "report.eml").get_body((kind,)).get_content() for kind in ("plain", "html")]
    for text in (markdown.render(report), junit.render(report), *bodies):
        assert "crashed with KeyError" in text and "a cell" not in text


def junit_results(report):
    root = ElementTree.fromstring(junit.render(report).encode())
    for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        assert int(root.get(total)) == int(root[0].get(total)) == len(root.findall(f".//{tag}"))
    return {case.get("name"): case[0].tag for case in root.iter("testcase")}


def test_junit_is_well_formed_and_tells_crashes_from_skips(report):
    assert set(junit_results(saying(report, AWKWARD)).values()) == {"failure", "error", "skipped", "system-out"}
    results = junit_results(saying(report, "x"))
    assert (results["Broken x"], results["Locked x"], results["x"]) == ("error", "skipped", "failure")


@pytest.mark.parametrize(
    ("options", "code", "case", "result"),
    [
        ([], 0, "worse-than-baseline", "failure"),
        (["--fail-on", "warning"], 1, "worse-than-baseline", "failure"),
        (["--fail-on", "critical"], 0, "worse-than-baseline", "system-out"),
        (["--fail-on", "warning", "--ignore", "worse-than-baseline"], 0, "worse-than-baseline", "skipped"),
        (["--max", "log_loss=0.1"], 1, "val log_loss <= 0.1", "failure"),
    ],
)
def test_the_gate_sets_the_exit_code_and_the_junit_result(tmp_path, options, code, case, result):
    now = predictions(noise=0)[["y_true", "y_score"]]
    run = write_run(tmp_path / "now", 'baseline = "../before"\n[min]\nval.roc_auc = 0.6', val=now)
    write_run(tmp_path / "before", val=now.assign(y_score=(now.y_score + now.y_true) / 2))
    assert CliRunner().invoke(app, ["build", str(run), *options, "-o", str(tmp_path / "r.xml")]).exit_code == code
    results = {each.get("name"): each[0].tag for each in ElementTree.parse(tmp_path / "r.xml").iter("testcase")}
    assert (results[case], results["val roc_auc >= 0.6"]) == (result, "system-out")


def test_email_has_what_mail_clients_can_show(report, tmp_path):
    report.save(tmp_path / "report.eml")
    message = email_of(tmp_path / "report.eml")
    assert not any(part.defects for part in message.walk())
    assert max(map(len, (tmp_path / "report.eml").read_bytes().split(b"\r\n"))) <= 998
    text, body = (message.get_body((kind,)).get_content() for kind in ("plain", "html"))
    assert all("worse-than-baseline" in part and "attachment holds values" in part for part in (text, body))
    assert not re.search(r"<script|<svg|<style|data:|var\(|display:\s*(flex|grid)", body)
    images = {part["Content-ID"]: part.get_content() for part in message.walk() if part["Content-ID"]}
    assert images and list(images) == [f"<{id}>" for id in re.findall(r'src="cid:([^"]+)"', body)]
    assert all(image.startswith(b"\x89PNG") for image in images.values())
    (page,) = message.iter_attachments()
    assert page.get_filename() == "report.html" and "<svg" in page.get_content() and "<script" not in page.get_content()


@pytest.mark.parametrize("text", [AWKWARD, "=?utf-8?q?a=0D=0ABcc:_spy@example.com?=", "a\u2028b\x85c\udcff"])
def test_users_text_stays_text_in_email(report, tmp_path, text):
    saying(report, text).save(tmp_path / "report.eml")
    message = email_of(tmp_path / "report.eml")
    assert set(message) == {"Subject", "From", "Date", "Message-ID", "MIME-Version", "Content-Type"}
    assert len(message["Subject"].splitlines()) == 1
    assert "<img src=x>" not in message.get_body(("html",)).get_content()
