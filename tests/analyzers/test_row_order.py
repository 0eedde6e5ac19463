"""The same rows give the same findings in any order, even where only a sample of them is examined."""

import sys
from importlib import import_module

import pytest

from benchmarks.runs import Spec
from tests.analyzers.trust.support import multilabel
from tests.runs import build, frames

SAMPLE = 500
SPECS = [
    {"task": "binary", "family": "forest", "user_effect": 0.7},
    {"task": "binary", "hard_labels": True, "fault": "weak-slice"},
    {"task": "binary", "fault": "drift", "strength": 0.4},
    {"task": "binary", "fault": "decay"},
    {"task": "binary", "fault": "duplicates"},
    {"task": "multiclass", "fault": "overfit", "strength": 6},
    {"task": "multiclass", "fault": "confounder"},
    {"task": "regression", "fault": "underfit"},
    {"task": "regression", "fault": "target-leak"},
    {"task": "regression", "fault": "imputer-leak"},
]


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    import_module("reportgen.analyzers.registry")  # which the package loads only when it builds
    for name, module in list(sys.modules.items()):
        if name.startswith("reportgen.") and getattr(module, "MOST_ROWS", 0) > SAMPLE:
            monkeypatch.setattr(module, "MOST_ROWS", SAMPLE)


def conclusions(run, seed, **options):
    report = build({name: rows.sample(frac=1, random_state=seed) for name, rows in run.items()}, **options)
    findings = [(finding.id, finding.severity, finding.title, finding.consequences) for finding in report.findings]
    return findings, {id: (section.outcome, section.verdict) for id, section in report.sections.items()}


def assert_order_free(run, **options):
    findings, sections = conclusions(run, 0, **options)
    assert f"sample of {SAMPLE} rows" in sections["drift"][1]
    for seed in (1, 2):
        other_findings, other_sections = conclusions(run, seed, **options)
        assert other_findings == findings
        assert other_sections == sections


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: "-".join(map(str, spec.values())))
def test_shuffled_rows_give_the_same_findings(spec):
    assert_order_free(frames(rows=4000, **spec), **Spec(**spec).options)


def test_coarse_rows_with_many_ties_give_the_same_findings():
    run = frames(rows=4000, fault="weak-slice")
    coarse = {
        name: rows[["y_true", "plan", "region"]].assign(x0=rows.x0.round(), y_score=rows.y_score.round(1))
        for name, rows in run.items()
    }
    assert_order_free(coarse)


def test_multilabel_rows_give_the_same_findings():
    assert_order_free({"train": multilabel(1500), "val": multilabel(900, seed=1, offsets=(0, -1.5, -2))})
