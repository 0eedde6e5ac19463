"""How good the model is, beside a model that has learned nothing."""

from __future__ import annotations

import numpy as np

from reportgen.analyzers.analyzer import Analyzer, Result
from reportgen.core.blocks import Bar, BarChart, Block, Cell, Estimate, Heatmap, Rule, Share, Table
from reportgen.core.report import Finding
from reportgen.stats.intervals import wilson
from reportgen.stats.sweep import ratio
from reportgen.study import Study
from reportgen.tasks import metrics
from reportgen.tasks.scored import Scored
from reportgen.wording import capital, metric_name, number, percent, quote, show, split_name

LOPSIDED, LITTLE_GAIN, GOOD_RANKING = 0.65, 0.1, 0.8
MOST_CLASSES_DRAWN, MOST_CLASSES_LISTED, MOST_FOLDS = 12, 50, 30


def analyze(study: Study) -> Result:
    study.searched()
    final, folds = study.scored[study.final_split], _fold_estimates(study)
    standing = _standing(study)
    blocks: list[Block] = [_headline_chart(study, folds, standing), _metric_table(study)]
    values: dict[str, object] = {"headline": study.metric, "baseline": study.trivial}
    if folds:
        blocks.append(_fold_table(study, folds))
        values["folds"] = {name: {"rows": rows, "metrics": figures} for name, (rows, figures) in folds.items()}
    if final.classes:
        per_class = _per_class(study, final)
        blocks += [_confusion_chart(study, final), _class_table(study, per_class)]
        values["per_class"] = per_class
    finding = _misleading_accuracy(study) if final.classes else None
    return Result(
        verdict=f"{standing}: {metric_name(study.metric)} is {show(study.estimate(study.final_split, study.metric))}"
        f" on {len(final):,} {split_name(study.final_split)} rows.",
        next_step=finding.advice if finding else _next_step(study),
        blocks=blocks,
        findings=[finding] if finding else [],
        values=values,
    )


def _trivial_name(study: Study) -> str:
    return "the mean" if study.run.task == "regression" else "the majority class"


def _standing(study: Study) -> str:
    estimate = study.estimate(study.final_split, study.metric)
    trivial = study.trivial[study.final_split].get(study.metric)
    if trivial is None or estimate.low is None or estimate.high is None:
        return "The model was scored"
    least, most = sorted(metrics.better_sign(study.metric) * (end - trivial) for end in (estimate.low, estimate.high))
    relation = "beats" if least > 0 else "does worse than" if most < 0 else "is not clearly better than"
    return f"The model {relation} always predicting {_trivial_name(study)}"


def _next_step(study: Study) -> str:
    if not study.held_out:
        return "Score rows that the model was not trained on; training scores flatter it."
    if study.is_sealed("test") and "test" in study.run.splits:
        return "Test scores are sealed. Drop --seal-test once, for the final model."
    if study.settings.baseline:
        return "Quote the interval with the figure."
    return "Quote the interval with the figure, and pass the previous run as --baseline to test a change."


Folds = dict[str, tuple[int, dict[str, Estimate]]]


def _fold_estimates(study: Study) -> Folds:
    name = next((name for name in study.scored if name != "train" and study.run.splits[name].fold is not None), "")
    if not name or len(study.run.folds) > MOST_FOLDS:
        return {}
    scored, fold = study.scored[name], study.run.splits[name].fold
    assert fold is not None
    parts = {label: scored.take(fold[scored.rows] == code) for code, label in enumerate(study.run.folds)}
    return {
        label: (len(part), {metric: study.measure(part, metric) for metric in study.metric_names(name)})
        for label, part in parts.items()
        if len(part)
    }


def _headline_chart(study: Study, folds: Folds, standing: str) -> BarChart:
    shown = [
        (capital(split_name(name)), study.estimate(name, study.metric), name)
        for name in study.scored
        if study.metric in study.metric_names(name)
    ]
    shown += [(f"Fold {name}", figures[study.metric], "val") for name, (_, figures) in folds.items()]
    trivial = study.trivial[study.final_split].get(study.metric)
    return BarChart(
        standing,
        capital(metric_name(study.metric)),
        [Bar(label, e.value, e.low, e.high, series) for label, e, series in shown if e.value is not None],
        style="dots",
        rules=[] if trivial is None else [Rule("x", trivial, _trivial_name(study).removeprefix("the "))],
    )


def _metric_table(study: Study) -> Table:
    names = dict.fromkeys([study.metric, *(name for split in study.scored for name in study.metric_names(split))])
    estimates = {name: {split: study.estimate(split, name) for split in study.scored} for name in names}
    undefined = [
        f"{capital(split_name(split))} {metric_name(name)} is undefined: {estimate.reason}."
        for name, by_split in estimates.items()
        for split, estimate in by_split.items()
        if estimate.value is None
    ]
    trivial = study.trivial[study.final_split]
    return Table(
        "Every metric, with its 95% interval",
        ["Metric", *(capital(split_name(split)) for split in study.scored), f"Always {_trivial_name(study)}"],
        [[capital(metric_name(name)), *by_split.values(), trivial.get(name)] for name, by_split in estimates.items()],
        note=" ".join([f"The last column is for the {split_name(study.final_split)} rows.", *undefined]),
    )


def _fold_table(study: Study, folds: Folds) -> Table:
    others = ("rmse", "mae", "r2") if study.run.task == "regression" else ("accuracy", "balanced_accuracy")
    names = list(dict.fromkeys([study.metric, *others]))
    rows: list[list[Cell]] = [[fold, n, *(figures[name] for name in names)] for fold, (n, figures) in folds.items()]
    return Table("By fold", ["Fold", "Rows", *(capital(metric_name(name)) for name in names)], rows)


def _per_class(study: Study, scored: Scored) -> dict[str, dict[str, float]]:
    hits, true, predicted = np.diag(scored.confusion), scored.confusion.sum(axis=1), scored.confusion.sum(axis=0)
    columns = {
        "rows": scored.class_rows,
        "share": scored.prevalence,
        "precision": ratio(hits, predicted, np.nan),
        "recall": ratio(hits, true, np.nan),
        "f1": ratio(2 * hits, true + predicted, np.nan),
    }
    return {
        name: {key: column[code].item() for key, column in columns.items()}
        for code, name in enumerate(study.run.classes)
    }


def _class_table(study: Study, per_class: dict[str, dict[str, float]]) -> Table:
    weakest = sorted(per_class.items(), key=lambda item: np.nan_to_num(item[1]["f1"], nan=2))[:MOST_CLASSES_LISTED]
    cut = f"The weakest {len(weakest)} of {len(per_class):,}; the JSON report has them all."
    return Table(
        f"By class on {split_name(study.final_split)}, weakest first",
        ["Class", "Rows", "Share", "Precision", "Recall", "F1"],
        [
            [name, c["rows"], Share(c["share"]), Share(c["precision"]), Share(c["recall"]), Share(c["f1"])]
            for name, c in weakest
        ],
        note=cut if len(weakest) < len(per_class) else "",
        folded=len(weakest) > MOST_CLASSES_DRAWN,
    )


def _confusion_chart(study: Study, scored: Scored) -> Heatmap:
    classes, counts = list(study.run.classes), scored.confusion
    mistakes = counts - np.diag(np.diag(counts))
    true, predicted = np.unravel_index(mistakes.argmax(), mistakes.shape)
    title = f"The commonest error is {quote(classes[true])} taken for {quote(classes[predicted])}"
    if len(classes) > MOST_CLASSES_DRAWN:
        involved = (mistakes + mistakes.T).max(axis=1)
        kept = np.sort(np.argsort(-involved, kind="stable")[: MOST_CLASSES_DRAWN - 1])
        merge = np.eye(len(classes))[kept]
        merge = np.vstack([merge, 1 - merge.sum(axis=0)])
        counts, classes = merge @ counts @ merge.T, [*(classes[code] for code in kept), "(all others)"]
    rows = split_name(study.final_split)
    return Heatmap(
        title if mistakes.any() else f"Every {rows} row is right",
        "Predicted",
        f"True class ({rows})",
        classes,
        classes,
        counts.tolist(),
    )


def _misleading_accuracy(study: Study) -> Finding | None:
    scored = study.searched()
    majority = int(scored.prevalence.argmax())
    share, accuracy = float(scored.prevalence[majority]), scored.mean(scored.correct)
    minority = scored.take(scored.label != majority)
    if share < LOPSIDED or not len(minority) or not -0.5 <= (accuracy - share) / (1 - share) < LITTLE_GAIN:
        return None
    held = [study.scored[name] for name in study.held_out]
    errors = sum(float(rows.weight @ rows.loss) for rows in held)
    if errors < (1 - LITTLE_GAIN) * sum(rows.total * (1 - rows.prevalence[majority]) for rows in held):
        return None  # validation was merely unlucky
    found = wilson(minority.mean(minority.correct), minority.clusters.count)
    never_tries = all((rows.prediction == majority).all() for rows in study.scored.values())
    assert found.high is not None
    if found.high >= 0.5 and not never_tries:
        return None
    ranks_well = any(map(_ranks_well, (study.estimate(name, "roc_auc") for name in study.held_out or ["train"])))
    missed = f"{quote(study.run.classes[1 - majority])} rows" if scored.classes == 2 else "the other classes' rows"
    auc = study.estimate(study.search_split, "roc_auc").value
    return Finding(
        "misleading-accuracy",
        "note" if ranks_well else "warning",
        f"Accuracy of {percent(accuracy)} is about what always answering {quote(study.run.classes[majority])} gives"
        f" ({percent(share)}); the model finds {percent(found.value)} of {missed}.",
        f"The ranking is usable (ROC AUC {number(auc, 2)}), so move the threshold; --cost-fp and --cost-fn find it."
        if ranks_well
        else "Judge it by recall and precision on the rare rows; reweight them in training or lower the threshold.",
        evidence={"accuracy": accuracy, "majority_share": share, "minority_recall": found, "roc_auc": auc},
    )


def _ranks_well(auc: Estimate) -> bool:
    """Also true where so few rows are rare that a good ranking cannot be ruled out."""
    if auc.value is None or auc.high is None:
        return False
    return auc.value >= GOOD_RANKING or (auc.value > 0.5 and auc.high >= GOOD_RANKING + 0.05)


ANALYZER = Analyzer(
    "metrics",
    "Metrics",
    "Each interval holds 95% of the time for new rows like these, and counts the rows of one group as one draw. "
    "The confusion matrix has a row per true class; a good model fills its diagonal.",
    analyze,
    raises=["misleading-accuracy"],
)
