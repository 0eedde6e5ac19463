"""Small helpers for tests that build reports."""

from functools import cache

import reportgen
from benchmarks.runs import Spec, make_run


def frames(**spec):
    return {name: frame.reset_index(drop=True) for name, frame in make_run(Spec(**spec)).items()}


def build(run, **options):
    report = reportgen.build(run, **options)
    assert not report.crashed, report.crashed
    return report


@cache
def planted(fault="clean", task="binary", **spec):
    return build(frames(fault=fault, task=task, **spec), context="region")


def alarms(report):
    return {finding.id for finding in report.findings if finding.severity != "note"}


def finding(report, id):
    return next((finding for finding in report.findings if finding.id == id), None)
