"""What an analyzer can declare that it needs. Each skips the analysis, with the reason, unless the run has it."""

from __future__ import annotations

from collections.abc import Callable

from reportgen.analyzers.analyzer import NotApplicable, Skipped
from reportgen.study import Study
from reportgen.tasks.task import Task


def predictions(study: Study) -> None:
    if not study.search_split:
        raise Skipped("Supply a validation split with labels and predictions.")


def _task_that(suits: Callable[[Task], bool]) -> Callable[[Study], None]:
    def need(study: Study) -> None:
        if study.run.task and not suits(study.task):
            raise NotApplicable(f"It does not apply to a {study.task.name} run.")

    return need


classes = _task_that(lambda task: task.has_classes)
positive_class = _task_that(lambda task: task.has_positive_class)
quantity = _task_that(lambda task: task.has_quantity)
label_sets = _task_that(lambda task: task.has_label_sets)
categories = _task_that(lambda task: not task.has_quantity)  # classes or labels
one_answer = _task_that(lambda task: not task.has_label_sets)  # one class or one number a row
