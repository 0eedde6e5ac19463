"""The kinds of prediction, each with its metrics, headline, row loss, trivial model and words."""

from reportgen.tasks.binary import BINARY
from reportgen.tasks.multiclass import MULTICLASS
from reportgen.tasks.multilabel import MULTILABEL
from reportgen.tasks.regression import REGRESSION
from reportgen.tasks.task import Task

TASKS = {task.name: task for task in (BINARY, MULTICLASS, MULTILABEL, REGRESSION)}
_LABELS = {metric.name: metric.label for task in TASKS.values() for metric in task.metrics}


def task_named(name: str) -> Task:
    return TASKS[name]


def label_of(name: str) -> str:
    """For a metric that is known only by its name, as in a log or a search."""
    return _LABELS.get(name, name.replace("_", " "))
