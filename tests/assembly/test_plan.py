from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest

from reportgen import terminal
from reportgen.analyzers.plan import chapter
from reportgen.assembly.plan import plan_of
from reportgen.core.blocks import Estimate
from reportgen.core.plan import Gain, Step
from reportgen.core.report import Finding, Section
from reportgen.demo import write_demo
from tests.analyzers.failures.support import calibrated
from tests.runs import build
from tests.sharing import document_of, email_of

LEAK = Finding("leak", "warning", "", "", effect="inflates")


def step(action, share=None, on_test=None, after=()):
    test = None if on_test is None else Estimate(on_test)
    gain = share and Gain("m", "m", Estimate(0.3, 0.2, 0.4), share, "validation", test, on_test)
    return Step(action, "", "", gain, after=after)


def planned(*steps, tried=(), findings=()):
    return plan_of([Section("any", "", steps=steps, tried=tried)], findings)


def order(*steps):
    return "".join(each.action for each in planned(*steps).steps)


def test_steps_are_ranked_by_share_and_those_without_a_figure_follow():
    assert order(step("c"), step("b", 0.1), step("a", 0.2)) == "abc"
    assert order(*(step(name, 0.1) for name in "abcdef")) == "abcde"


def test_a_step_waits_for_one_that_would_undo_it():
    assert order(step("c", 0.5, after=["b"]), step("b", 0.1), step("a", 0.2), step("d", 0.05)) == "abcd"
    assert "Take step 1 first" in planned(step("c", 0.5, after=["b"]), step("b", 0.1)).steps[1].worth


@pytest.mark.parametrize(("on_test", "ranked", "said"), [(0.101, "ab", "It held"), (0.099, "ba", "did not hold")])
def test_a_step_that_fails_on_test_says_so_and_goes_last(on_test, ranked, said):
    assert order(step("a", 0.5, on_test), step("b", 0.1, after=["a"])) == ranked
    assert said in planned(step("a", 0.5, on_test)).steps[0].worth


def test_the_note_says_what_voids_the_gains_or_what_was_tried():
    assert planned().note == planned(step("a", 0.1), findings=[replace(LEAK, accepted=True)]).note == ""
    assert "voids" in planned(step("a", 0.1), findings=[LEAK]).note
    assert planned(tried=["this", "that"]).note.startswith("Nothing tried does clearly better: this and that.")


def test_a_trial_that_crashes_is_reported(monkeypatch):
    monkeypatch.setattr(chapter, "ANALYZERS", [replace(chapter.ANALYZERS[0], analyze=lambda *given: 1 / 0)])
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        build({"val": calibrated(100)})


def test_the_demos_threshold_follows_its_leak_in_every_format(tmp_path):
    report = build(write_demo(tmp_path))
    top = document_of(report)["plan"][0]
    assert (top["action"], top["metric"], top["held_on_test"]) == ("move-threshold", "cost", True)
    with patch("reportgen.charts.png", return_value=b""):
        report.save(*(tmp_path / f"report.{suffix}" for suffix in ("html", "md", "eml")))
    mail = email_of(tmp_path / "report.eml")
    texts = [(tmp_path / f"report.{suffix}").read_text(encoding="utf-8") for suffix in ("html", "md")]
    texts += [mail.get_body((kind,)).get_content() for kind in ("plain", "html")]
    for text in [*texts, terminal.summary(report, [Path("report.html")])]:
        places = [
            text.index(mark) for mark in ("group-overlap", top["title"], "It held on test", "predicts its errors")
        ]
        assert places == sorted(places)
