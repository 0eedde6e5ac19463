"""Small runs to compare, and a reader of the result."""

import json

import jsonschema

import reportgen
from reportgen.outputs.ranking_json import render
from tests.sharing import ROOT, predictions

SCHEMA = json.loads((ROOT / "docs" / "comparison.schema.json").read_text(encoding="utf-8"))


def run(noise=0.5, model=0, task="binary", rows=600, data=0, features=()):
    """Without features by default, which keeps the analysis quick."""
    frame = predictions(task, rows, noise, data, model)
    return frame.drop(columns=[name for name in ("a", "b", "c", "region") if name not in features])


def leaky(**options):
    frame = run(features=("a", "b"), **options)
    return frame.assign(refund=frame.y_true * 3.0 + frame.b / 100, y_score=frame.y_true * 0.9 + 0.05)


def document_of(report):
    document = json.loads(render(report), parse_constant=lambda constant: 1 / 0)
    jsonschema.Draft202012Validator(SCHEMA).validate(document)
    assert not report.crashed, report.crashed
    return document


def compared(runs, **options):
    return document_of(reportgen.compare(runs, **options))


def by_name(document):
    return {each["name"]: each for each in document["candidates"]}
