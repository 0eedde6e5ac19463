"""Features that were computed from held-out labels: encodings, a first stage's outputs, and moving windows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reportgen.analyzers.analyzer import Analyzer, NotApplicable, Result
from reportgen.analyzers.trust.stacking import in_sample_outputs
from reportgen.analyzers.trust.target_encoding import encodings
from reportgen.analyzers.trust.traces import Kind, Trace
from reportgen.core.blocks import Table
from reportgen.core.record import Record, inline
from reportgen.core.report import Finding
from reportgen.study import Study
from reportgen.study.closure import Closure
from reportgen.study.giveaways import giveaways, unused_outcomes
from reportgen.study.label_numbers import followers
from reportgen.study.leak_cost import Cost, CostEvidence, refit_cost
from reportgen.study.moving_windows import moving_windows, row_times
from reportgen.study.remembered import per_study
from reportgen.wording import capital, listing, plural, quote

_ENCODE_INSIDE = (
    "Fit the encoder on the training rows alone, inside a Pipeline (scikit-learn's TargetEncoder), and retrain."
)
REMEDIES: Mapping[Kind, str] = {
    "target-encoding": _ENCODE_INSIDE,
    "leave-one-out": _ENCODE_INSIDE,
    "fitted-mean": "Fit whatever makes it on the training rows alone, out of fold for those, and retrain.",
    "in-sample-output": "Fit the first stage on the training rows alone, give those its out-of-fold outputs "
    "(cross_val_predict), and retrain.",
    "window": "End the window before the row, as in y.shift().rolling(n), and retrain.",
}


@dataclass(frozen=True)
class Computed(Record):
    kinds: Mapping[str, Kind]  # by column
    cost: CostEvidence | None = inline()


@per_study
def traces_of(study: Study) -> list[Trace]:
    found = {trace.column: trace for trace in (*encodings(study), *_windows(study))}
    return [*found.values(), *in_sample_outputs(study, {*found, *moving_windows(study)})]


def _windows(study: Study) -> Iterator[Trace]:
    for column, found in moving_windows(study).items():
        if found.mended:
            flaw = "so it looks ahead" if found.window.lead else "the row's own included"
            yield Trace(column, "window", f"is {found.window.name}, {flaw}", found.mended)


def analyze(study: Study) -> Result:
    if not followers(study) or not set(study.run.splits) - {"train"}:
        raise NotApplicable("It needs numeric features and held-out labels.")
    found = sorted(traces_of(study), key=lambda trace: study.accepts("encoding-leak", trace.column))
    traces = [trace for trace in found if trace.column not in unused_outcomes(study)]
    closure = Closure([trace.column for trace in traces], mended={t.column: t.mended for t in traces if t.mended})
    cost = refit_cost(study, closure) if traces else None
    if found and (not traces or (cost and cost.unused)):
        names = listing([quote(trace.column) for trace in found])
        verdict = f"Held-out labels went into {names}, but the scores show no sign that the model used that."
        return Result(verdict, f"Pass --drop for {names}.", values=_computed(found, None), outcome="unclear")
    if not traces and study.run.sampled_from and "train" in study.run.splits:
        verdict = "The run was sampled, and an encoder or a moving window leaves its trace only in all the rows."
        return Result(verdict, values=Computed({}), outcome="unclear")
    if not traces:
        has_order = bool(row_times(study))
        verdict = "No feature shows the trace of an encoder or a first-stage model that saw held-out labels"
        verdict += ", nor of a moving window" + ("." if has_order else " in the order of the files.")
        return Result(verdict, values=Computed({}), outcome="passed" if "train" in study.run.splits else "informs")
    finding = _finding(study, traces, closure, cost)
    rows = [[trace.column, capital(trace.claim)] for trace in traces[:15]]
    blocks = [Table("Features computed from held-out labels", ["Feature", "Trace"], rows)] if len(rows) > 1 else []
    return Result(finding.title, finding.advice, blocks, [finding], finding.evidence)


def _computed(traces: list[Trace], cost: Cost | None) -> Computed:
    return Computed({trace.column: trace.kind for trace in traces}, cost.evidence if cost else None)


def _finding(study: Study, traces: list[Trace], closure: Closure, cost: Cost | None) -> Finding:
    first, measured = traces[0], giveaways(study)
    others = f" (held-out labels went into {plural(len(traces) - 1, 'other feature')} too)" if len(traces) > 1 else ""
    given_away = {name for each in (measured.found if measured else ()) if each.used for name in each.columns}
    return Finding(
        "encoding-leak",
        "critical" if (cost and cost.inflated) or given_away & set(closure.columns) else "warning",
        f"{quote(first.column)} {first.claim}{others}{cost.clause if cost else ''}.",
        " ".join(dict.fromkeys(REMEDIES[trace.kind] for trace in traces)),
        closure.columns,
        _computed(traces, cost),
        effect="inflates",
        closure=closure,
    )


ANALYZER = Analyzer(
    "encoding",
    "Features made from labels",
    "Target encoding, stacking and moving averages put labels into a feature. That is sound only if no row's feature "
    "holds its own label or another held-out one; where one does, it leaves an exact trace.",
    analyze,
    raises=["encoding-leak"],
    leak="features computed from held-out labels",
)
