"""Whether a run can be operated at the goal that --operate-at sets, and at what threshold."""

from __future__ import annotations

from reportgen.core.errors import InputError
from reportgen.core.goal import Goal
from reportgen.core.run import Run, Split
from reportgen.stats.sweep import Sweep
from reportgen.stats.targets import reached, threshold_for
from reportgen.tasks.task import Task
from reportgen.wording import percent, plural, split_name


def check_goal(goal: Goal, run: Run, task: Task, split: Split) -> None:
    if run.settings.threshold is not None:
        raise InputError(
            "--operate-at and --threshold both set the threshold. Give only one, here and in reportgen.toml."
        )
    if not task.has_classes:
        raise InputError(f"--operate-at needs a binary or multiclass run, and this is {task.name}. Drop the option.")
    if task.has_positive_class == (goal.name == "accuracy"):
        goals = (
            "recall, precision, specificity or alerts" if task.has_positive_class else "accuracy, as in accuracy=0.95"
        )
        raise InputError(f"--operate-at {goal} does not suit a {task.name} run, whose goal can be {goals}.")
    if split.scores is None and split.confidence is None:
        raise InputError(
            f"--operate-at needs scores, and the {split_name(split.name)} split has none. "
            "Name the score column with --score, or drop the option."
        )


def required_threshold(sweep: Sweep, goal: Goal, split: str) -> float:
    """Raises InputError, with what can be had, where no threshold meets the goal."""
    refusal, rows = f"--operate-at {goal} cannot be met on {split_name(split)}", len(sweep.weight)
    if (goal.name in ("recall", "precision") and not sweep.positives) or (
        goal.name == "specificity" and not sweep.negatives
    ):
        raise InputError(f"{refusal}: only one class occurs there. Supply rows of both.")
    if goal.is_count and goal.value > rows:
        raise InputError(f"{refusal}, which has {plural(rows, 'row')}. Give the alerts as a share, as in alerts=2%.")
    if (threshold := threshold_for(sweep, goal)) is not None:
        return threshold
    figures = reached(sweep, goal)
    if goal.name == "alerts":
        tied = plural(int(sweep.ranking.rows_above[1]), "row")
        raise InputError(f"{refusal}: the fewest alerts that a threshold gives is {tied}. Allow more.")
    raise InputError(f"{refusal}: no threshold gives more {goal.name} than {percent(figures.max())}. Ask for less.")
