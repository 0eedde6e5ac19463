"""How often the 95% intervals hold the truth: python -m benchmarks.coverage [SAMPLES] [--only rows|streaks]

The truth is each metric on two million rows from the same source; for errors in streaks, it is known exactly.
Prints Markdown tables.
"""

import argparse
from itertools import product

import numpy as np
from scipy.special import expit, softmax

from benchmarks import streaky
from reportgen.tasks import task_named
from reportgen.tasks.classification import ECE
from reportgen.tasks.scored import Scored

SOURCES = ("binary", "rare positives", "sharp binary", "multiclass", "regression", "heavy tails")
DESIGNS = ("independent", "weighted", "groups of 10")
SIZES = (60, 200, 2000, 10_000)
CORRELATIONS, PERIODS = (0, 0.3, 0.6, 0.9), (100, 400, 2000)


def draw(rng, source, design, rows):
    size = 10 if design == "groups of 10" else 1
    group = np.arange(rows) // size

    def noise(*columns):
        """Standard normal, half of it shared within a group."""
        return (rng.normal(size=(rows, *columns))[group] + rng.normal(size=(rows, *columns))) / np.sqrt(2)

    weight = rng.uniform(0.2, 3, rows) if design == "weighted" else np.ones(rows)
    common = {"rows": np.arange(rows), "weight": weight, "group": group if size > 1 else None}
    if source in ("regression", "heavy tails"):
        signal, error = 2 * noise(), noise() * (np.exp(0.4 * rng.normal(size=rows)) if source == "heavy tails" else 1)
        return Scored(task_named("regression"), 0, label=signal + error, prediction=signal, **common)
    if source == "multiclass":
        logits = 2 * noise(4) + [0.8, 0.3, 0, -0.5]
        label, scores = (logits + 1.3 * noise(4)).argmax(axis=1), softmax(logits, axis=1)
        return Scored(
            task_named("multiclass"),
            4,
            label=label,
            prediction=logits.argmax(axis=1),
            scores=scores,
            probabilities=True,
            **common,
        )
    slope, offset = {"binary": (2, -0.8), "rare positives": (2, -4), "sharp binary": (7, -1)}[source]
    logit = slope * noise() + offset
    label, prediction = (logit + 1.7 * noise() > 0).astype(int), (logit > 0).astype(int)
    return Scored(
        task_named("binary"), 2, label=label, prediction=prediction, scores=expit(logit), probabilities=True, **common
    )


def coverages(source, design, rows, samples, truth):
    """Metric → coverage, and whether a typical sample has 100 errors and 100 rows a class."""
    rng, held, ample = np.random.default_rng(rows), {name: [] for name in truth}, []
    for _ in range(samples):
        scored = draw(rng, source, design, rows)
        ample.append(rows >= 100 if not scored.classes else min(scored.loss.sum(), scored.class_rows.min()) >= 100)
        for metric in scored.task.metrics:
            if metric.name in truth and (estimate := metric.estimate(scored)).low is not None:
                held[metric.name].append(estimate.low <= truth[metric.name] <= estimate.high)
    return {name: np.mean(hits) for name, hits in held.items() if len(hits) > samples / 2}, np.mean(ample) > 0.5


def rows_table(samples):
    print("| source | rows are | " + " | ".join(f"{rows:,} rows" for rows in SIZES) + " |\n" + "|---" * 6 + "|")
    outside = []
    for source, design in product(SOURCES, DESIGNS):
        population = draw(np.random.default_rng(0), source, design, 2_000_000)
        truth = {
            each.name: each.point(population) for each in population.task.metrics_for(population) if each is not ECE
        }
        cells = []
        for rows in SIZES:
            found, ample = coverages(source, design, rows, samples, truth)
            cells.append(f"{100 * min(found.values()):.1f}–{100 * max(found.values()):.1f}" + "*" * bool(ample))
            outside += [(source, design, rows, n, c) for n, c in found.items() if c < 0.93 or (ample and c > 0.97)]
        print(f"| {source} | {design} | {' | '.join(cells)} |", flush=True)
    for source, design, rows, name, coverage in outside:
        print(f"Outside the target: {source}, {design}, {rows:,} rows, {name} {coverage:.1%}")


def streaks_table(samples):
    """Each cell is the range over the figures, and RMSE's width against that of independent rows."""
    print("| series | AR(1) | " + " | ".join(f"{count:,} periods" for count in PERIODS) + " |\n" + "|---" * 5 + "|")
    for (name, panel), correlation in product(streaky.PANELS.items(), CORRELATIONS):
        results = [streaky.coverages(correlation, periods, panel, samples) for periods in PERIODS]
        cells = [f"{100 * min(c.values()):.1f}–{100 * max(c.values()):.1f} (×{width:.2f})" for c, width in results]
        print(f"| {name} | {correlation} | {' | '.join(cells)} |", flush=True)


def main():
    tables = {"rows": rows_table, "streaks": streaks_table}
    parser = argparse.ArgumentParser()
    parser.add_argument("samples", type=int, nargs="?", default=1000)
    parser.add_argument("--only", choices=tables)
    given = parser.parse_args()
    for name in [given.only] if given.only else tables:
        tables[name](given.samples)


if __name__ == "__main__":
    main()
