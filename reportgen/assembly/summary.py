"""The top of a report: what the model is, its headline figure, the verdict and the defaults used."""

from __future__ import annotations

from collections.abc import Sequence

from reportgen.core.report import Finding, Headline, Section, SplitSummary, Verdict
from reportgen.study import Study
from reportgen.wording import (
    capital,
    decimals_of,
    interval_of,
    listing,
    metric_name,
    number,
    plural,
    quote,
    split_name,
    value_of,
)

_ABOUT_ROWS = {"features", "label_shift", "groups", "time"}
_DEFAULT_METRICS = {"roc_auc", "average_precision", "balanced_accuracy", "macro_f1", "rmse"}
_INFLATING = {"group-overlap", "duplicate-rows", "time-overlap", "preprocessing-leak"}


def describe_model(study: Study) -> str:
    run = study.run
    if run.task is None or not any(split.label is not None for split in run.splits.values()):
        tables = {
            "a training log": run.history,
            "a learning curve": run.learning_curve,
            "a hyperparameter search": run.search,
            "annotations": run.annotations,
            "unlabelled rows": run.splits,
        }
        return capital(listing([name for name, table in tables.items() if table]))
    target = f" of {quote(run.columns['label'])}" if run.columns.get("label", "y_true") != "y_true" else ""
    if run.task == "binary":
        kind = f"Binary classifier{target}, {quote(run.classes[1])} against {quote(run.classes[0])}"
    elif run.task == "multiclass":
        kind = f"Classifier{target} with {len(run.classes):,} classes"
    else:
        kind = f"Regression model{target}"
    sizes = listing([f"{split.rows:,} {split_name(name)}" for name, split in run.splits.items()])
    return f"{kind}; {sizes} rows" + (f" in {len(run.folds)} folds" if run.folds else "")


def summarise_splits(study: Study) -> dict[str, SplitSummary]:
    return {
        name: SplitSummary(
            split.rows,
            metrics={metric: study.estimate(name, metric) for metric in study.metric_names(name)},
            trivial=study.trivial[name],
            unscored=split.rows - len(study.scored[name]),
        )
        if name in study.scored
        else SplitSummary(split.rows, sealed=study.is_sealed(name))
        for name, split in study.run.splits.items()
    }


def headline_of(study: Study) -> Headline | None:
    if not (split := study.final_split):
        return None
    trivial = "always predicting the " + ("mean" if study.run.task == "regression" else "majority class")
    estimate = study.estimate(split, study.metric)
    return Headline(study.metric, split, estimate, study.trivial[split].get(study.metric), trivial)


def verdict_of(headline: Headline | None, findings: Sequence[Finding], sections: Sequence[Section]) -> Verdict:
    standing = [finding for finding in findings if not finding.accepted]
    critical = [finding for finding in standing if finding.severity == "critical"]
    warnings = [finding for finding in standing if finding.severity == "warning"]
    crashed = [section for section in sections if section.status == "failed"]
    score = _score_sentence(headline)
    if critical:
        text = f"{score} Fix {'the critical finding' if len(critical) == 1 else 'the critical findings'} first: "
        return Verdict("critical", "Do not trust these scores", (text + "new data is likely to score worse.").strip())
    if crashed:
        text = f"{score} {plural(len(crashed), 'check')} crashed, so a fault may have gone unseen."
        return Verdict("incomplete", "The checks are incomplete", text.strip())
    if warnings:
        problems = plural(len(warnings), "problem")
        if headline is None:
            return Verdict("warning", f"{problems} to act on", warnings[0].title)
        if any(finding.id in _INFLATING for finding in warnings):
            return Verdict("warning", "These scores may be optimistic", f"{score} {problems} to act on.")
        looked = any(section.id == "duplicates" and section.status == "ran" for section in sections)
        return Verdict("warning", f"{'No leak found, but ' * looked}{problems} to act on", score)
    if headline and headline.split == "train":
        return Verdict("incomplete", "Only training rows were scored", f"{score} New data is likely to score worse.")
    if headline and _no_better_than_trivial(headline):
        return Verdict("warning", "Not clearly better than guessing", score)
    return _clear_verdict(score, findings, sections)


def _no_better_than_trivial(headline: Headline) -> bool:
    """For the default metrics only: a constant answer can have perfect recall or calibration."""
    low, high, trivial = headline.estimate.low, headline.estimate.high, headline.trivial
    if headline.metric not in _DEFAULT_METRICS or low is None or high is None or trivial is None:
        return False
    return high >= trivial if headline.metric == "rmse" else low <= trivial


def _clear_verdict(score: str, findings: Sequence[Finding], sections: Sequence[Section]) -> Verdict:
    ran = [section for section in sections if section.status == "ran"]
    if not score:
        # A log, a search or annotations alone: their own conclusion is the news.
        if not ran or any(section.id in _ABOUT_ROWS for section in ran):
            return Verdict("incomplete", "No rows were scored", "There are no unsealed labels with predictions.")
        if unranked := next((each for each in ran if each.id == "search" and each.values["best_score"] is None), None):
            return Verdict("incomplete", "The trials were not ranked", f"{unranked.verdict} {unranked.next_step}")
        return Verdict("clear", "No problem found", " ".join(section.verdict for section in ran[:2]))
    locked = sum(section.status == "skipped" and section.applicable for section in sections)
    checked = f"{plural(len(ran), 'analysis', 'analyses')} ran" + (
        f"; {locked} more need other input." if locked else "."
    )
    title = "No problem found"
    if any(finding.accepted and finding.severity != "note" for finding in findings):
        title = "No problem beyond those accepted"
    elif any(finding.id == "small-sample" for finding in findings):
        title = "No problem found, but on few rows"
    return Verdict("clear", title, f"{score} {checked}")


def _score_sentence(headline: Headline | None) -> str:
    if headline is None:
        return ""
    subject = f"{capital(split_name(headline.split))} {metric_name(headline.metric)} is"
    if headline.estimate.value is None:
        return f"{subject} undefined: {headline.estimate.reason}."
    interval = interval_of(headline.estimate)
    against = (
        ""
        if headline.trivial is None
        else f", against {number(headline.trivial, decimals_of(headline.estimate))} for {headline.trivial_name}"
    )
    return f"{subject} {value_of(headline.estimate)}{f' (95% interval {interval})' if interval else ''}{against}."


def assumptions_of(study: Study) -> list[str]:
    run, said = study.run, list(study.run.assumptions)
    if study.scored and not study.settings.metric:
        rare = ", because under 10% of rows are positive" if study.metric == "average_precision" else ""
        said.append(f"The headline metric is {metric_name(study.metric)}{rare}; --metric changes it.")
    if (point := study.operating_point) and point.source != "option":
        said.append(
            {
                "prediction": "Predicted classes come from the prediction column",
                "half": "A row is predicted positive when its probability is at least 0.5",
                "youden": f"The scores are not probabilities, so the threshold is the {split_name(study.search_split)}"
                " split's Youden threshold, which makes the figures that depend on it optimistic there",
            }[point.source]
            + ("; --threshold changes that." if study.searched().scores is not None else ".")
        )
    if point and study.settings.cost_fp == study.settings.cost_fn == 1:
        said.append("A false positive and a false negative each cost 1; --cost-fp and --cost-fn change that.")
    if study.search_split in ("test", "train"):
        said.append(
            f"There is no validation split, so thresholds, slices and worst errors were chosen on the "
            f"{split_name(study.search_split)} split."
        )
    for name, scored in study.scored.items():
        if unscored := run.splits[name].rows - len(scored):
            said.append(
                f"{plural(unscored, f'{split_name(name)} row')} left out of the metrics, "
                "for a missing or infinite label or prediction, or no weight."
            )
    by_reason: dict[str, list[str]] = {}
    for column, reason in run.left_out.items():
        by_reason.setdefault(reason, []).append(quote(column))
    return said + [f"Left out ({reason}): {listing(columns, 12)}." for reason, columns in by_reason.items()]
