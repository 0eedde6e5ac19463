"""How well `compare` chooses, and how long it takes, on seeded synthetic runs.

python -m benchmarks.selection ties [REPEATS]    how often the truly best run is tied, and clearly worse ones are not
python -m benchmarks.selection speed FOLDER      CPU seconds for one report and for 20 and 200 runs, kept in FOLDER
"""

import json
import resource
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.comparing.candidate import Candidate
from reportgen.comparing.choosing.contest import best_first, contender, optimism_of, places
from reportgen.comparing.choosing.entrants import Entrant
from reportgen.comparing.choosing.lineup import line_up_all
from reportgen.core.run import Run, Split
from reportgen.core.settings import Settings
from reportgen.study import Study
from reportgen.tasks.classification import ACCURACY, ROC_AUC
from reportgen.tasks.metric import Metric
from reportgen.tasks.regression import RMSE

GOOD, POOR = 0.6, 1.8  # the noise in a model's view of the truth


@dataclass(frozen=True)
class Scenario:
    """Equally good runs are the hardest case: the first stands for the truly best. Two poor ones come with them."""

    metric: Metric = ROC_AUC
    good: int = 8
    rows: int = 1000
    group_size: int = 1  # rows that share their truth and each model's error
    seeds: int = 1  # runs a candidate, whose quality varies by seed


SCENARIOS = {
    "ROC AUC, 2 good runs": Scenario(good=2),
    "ROC AUC, 8 good runs": Scenario(),
    "ROC AUC, 50 good runs": Scenario(good=50),
    "accuracy": Scenario(ACCURACY, rows=2000),
    "RMSE": Scenario(RMSE, rows=300),
    "groups of 5 rows": Scenario(rows=5000, group_size=5),
    "2 seeds each": Scenario(good=4, rows=4000, seeds=2),
    "5 seeds each": Scenario(good=4, seeds=5),
}


def _runs(scenario, noises, random):
    draws = scenario.rows // scenario.group_size

    def per_row(values):
        return np.repeat(values, scenario.group_size)

    truth, group = 1.5 * random.normal(size=draws), per_row(np.arange(draws))
    seen = [per_row(truth + noise * random.normal(size=draws)) for noise in noises]
    if scenario.metric is RMSE:
        label = per_row(truth + random.normal(size=draws))
        splits = [Split("val", len(label), label, prediction=each, group=group) for each in seen]
        return [Run(Settings(), task="regression", splits={"val": split}) for split in splits]
    label = per_row(random.random(draws) < expit(truth)).astype(np.int8)
    splits = [Split("val", len(label), label, scores=expit(each), group=group) for each in seen]
    return [Run(Settings(), task="binary", classes=("0", "1"), splits={"val": s}, probabilities=True) for s in splits]


def _noises(scenario, noise, random):
    return noise * np.exp(0.15 * random.normal(size=scenario.seeds)) if scenario.seeds > 1 else [noise]


def trial(scenario, random):
    """Whether the truly best is tied, the share of poor ones that are, and the winner's luck, true and estimated."""
    qualities = [GOOD] * scenario.good + [POOR] * 2
    runs = _runs(scenario, np.concatenate([_noises(scenario, each, random) for each in qualities]), random)
    entrants = [Entrant("", Candidate.of(Study(run), (), run.classes)) for run in runs]
    lineup, starts = line_up_all(entrants, is_sealed=False), range(0, len(entrants), scenario.seeds)
    contenders = [contender("", entrants[at : at + scenario.seeds], lineup, scenario.metric) for at in starts]
    standing = places(ranked := best_first(contenders))
    # The good runs are truly equal, so their mean holds just the luck that they share, which averages out.
    luck = scenario.metric.sign * (ranked[0].value - np.mean([each.value for each in contenders[:-2]]))
    return (
        standing[contenders[0]].tied,
        np.mean([standing[c].tied for c in contenders[-2:]]),
        luck,
        optimism_of(standing),
    )


def simulate(scenario, repeats):
    random = np.random.default_rng(0)
    return np.mean([trial(scenario, random) for _ in range(repeats)], axis=0)


def ties(repeats="1000"):
    print("| runs | truly best is tied | clearly worse is tied | winner's luck | as estimated |\n" + "|---" * 5 + "|")
    for name, scenario in SCENARIOS.items():
        best, poor, luck, estimated = simulate(scenario, int(repeats))
        print(f"| {name} | {best:.1%} | {poor:.1%} | {luck:.4f} | {estimated:.4f} |", flush=True)


def write_runs(folder, count, rows=10_000):
    """Each has its own settings and predictions, and one of 17 sets of up to 20 features."""
    random = np.random.default_rng(0)
    features = pd.DataFrame(random.normal(size=(rows, 20)).round(5)).add_prefix("x")
    effects = features * (-0.7) ** np.arange(20)
    label = (random.random(rows) < expit(effects.sum(axis=1))).astype(int)
    for number in range(1, count + 1):
        kept, noise = features.columns[: 20 - (number - 1) % 17], round(random.uniform(0.1, 0.6), 2)
        score = expit(effects[kept].sum(axis=1) + noise * random.normal(size=rows)).round(6)
        frame = features[kept].assign(id=np.arange(rows), y_true=label, y_score=score)
        (run := folder / f"run-{number}").mkdir(parents=True)
        (run / "params.json").write_text(json.dumps({"dropout": noise}), encoding="utf-8")
        for split, (start, end) in {"train": (0, 0.6), "val": (0.6, 0.8), "test": (0.8, 1)}.items():
            frame[int(start * rows) : int(end * rows)].to_parquet(run / f"{split}.parquet", index=False)


def _cpu_seconds(*words):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    subprocess.run([sys.executable, "-m", "reportgen", *map(str, words)], check=True, stdout=subprocess.DEVNULL)
    return spent() - before


def speed(root):
    folders = {count: Path(root) / f"runs-{count}" for count in (20, 200)}
    for count, folder in folders.items():
        if not folder.exists():
            write_runs(folder, count)
    one = min(_cpu_seconds("build", folders[20] / "run-1", "-o", Path(root) / "report.html") for _ in range(2))
    print(f"| command | CPU seconds | over one report |\n|---|---|---|\n| build | {one:.1f} | 1 |", flush=True)
    for count, folder in folders.items():
        seconds = _cpu_seconds("compare", folder, "-o", folder.with_suffix(".html"))
        print(f"| compare, {count} runs | {seconds:.1f} | {seconds / one:.1f} |", flush=True)


if __name__ == "__main__":
    {"ties": ties, "speed": speed}[sys.argv[1]](*sys.argv[2:])
