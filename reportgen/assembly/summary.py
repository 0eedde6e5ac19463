"""The top of a report: what the model is, its headline figure and the defaults used."""

from __future__ import annotations

import math
from collections.abc import Sequence

from reportgen.assembly.expected import expected_of
from reportgen.core.report import Headline, Naive, Section, SplitSummary
from reportgen.core.run import Run
from reportgen.study import Study
from reportgen.study.naive import best_naive
from reportgen.wording import capital, listing, plural, quote, split_name


def describe_model(study: Study) -> str:
    run = study.run
    if not any(split.label is not None for split in run.splits.values()):
        tables = {
            "a training log": run.history,
            "a learning curve": run.learning_curve,
            "a hyperparameter search": run.search,
            "annotations": run.annotations,
            "unlabelled rows": run.splits,
        }
        return capital(listing([name for name, table in tables.items() if table])) + _sampled_from(run)
    target = f" of {quote(run.columns['label'])}" if run.columns.get("label", "y_true") != "y_true" else ""
    sizes = listing([f"{split.rows:,} {split_name(name)}" for name, split in run.splits.items()])
    folds = f" in {len(run.folds)} folds" if run.folds else ""
    classes = [name for code, name in enumerate(run.classes) if code != run.invalid_class]
    return f"{study.task.describe(target, classes)}; {sizes} rows{folds}{_sampled_from(run)}"


def _sampled_from(run: Run) -> str:
    return f", sampled from {run.sampled_from:,}" if run.sampled_from else ""


def summarise_splits(study: Study) -> dict[str, SplitSummary]:
    return {name: _summary(study, name, split.rows) for name, split in study.run.splits.items()}


def _summary(study: Study, name: str, rows: int) -> SplitSummary:
    total = study.run.splits[name].total_rows or rows
    if name not in study.scored:
        return SplitSummary(
            rows, unscored=rows if name in study.coverage else 0, sealed=study.is_sealed(name), total_rows=total
        )
    metrics = {metric.name: study.estimate(name, metric) for metric in study.metrics_of(name)}
    return SplitSummary(rows, metrics, study.trivial[name], unscored=rows - len(study.scored[name]), total_rows=total)


def headline_of(study: Study, sections: Sequence[Section]) -> Headline | None:
    if not (split := study.final_split):
        return None
    name, estimate = study.headline.name, study.estimate(split, study.headline)
    return Headline(
        name,
        split,
        estimate,
        study.trivial[split].get(name),
        f"always predicting {study.task.trivial_answer}",
        expected_of(study, sections),
        _naive(study, split),
    )


def _naive(study: Study, split: str) -> Naive | None:
    rule = best_naive(study, split)
    return None if rule is None or math.isnan(value := study.headline.point(rule.rows)) else Naive(value, rule.name)


def metric_labels(study: Study) -> dict[str, str]:
    return {metric.name: metric.label for split in study.scored for metric in study.metrics_of(split)}


def key_metrics(study: Study) -> list[str]:
    if not study.scored:
        return []
    others = [metric.name for metric in study.metrics_of(study.final_split) if metric.is_key]
    return list(dict.fromkeys([study.headline.name, *others]))


def assumptions_of(study: Study) -> list[str]:
    run, said = study.run, list(study.run.assumptions)
    if study.scored and not study.settings.metric:
        why = f", {study.headline_reason}" if study.headline_reason else ""
        said.append(f"The headline metric is {study.headline.label}{why}; --metric changes it.")
    said += _about_the_threshold(study) + _about_the_forecast(study)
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


def _about_the_forecast(study: Study) -> list[str]:
    if not (line := study.timeline) or not line.calendar or not study.scored:
        return []
    each = f" for each {listing([quote(key) for key in line.keys])}" if line.keys else ""
    said = f"There is one row a {line.calendar.unit}{each}, so the model is judged as a forecast"
    if study.settings.horizon:
        return [f"{said}."]
    return [f"{said}, made one {line.calendar.unit} ahead; --horizon changes that."]


def _about_the_threshold(study: Study) -> list[str]:
    if (point := study.operating_point) is None:
        return []
    sources = {
        "prediction": "Predicted classes come from the prediction column",
        "half": "A probability of at least 0.5 counts as a positive prediction",
        "youden": f"The scores are not probabilities, so the threshold is the {split_name(study.search_split)} "
        "split's Youden threshold, which makes the figures that depend on it optimistic there",
    }
    ending = "; --threshold changes that." if study.searched().scores is not None else "."
    said = [sources[point.source] + ending] if point.source in sources else []
    if study.task.has_positive_class and study.searched().prices is None and not study.settings.goal:
        said.append("A false positive and a false negative each cost 1; --cost-fp and --cost-fn change that.")
    return said
