"""How often faults are named and clean runs left alone: python -m benchmarks.diagnosis [clean|faults] [SEEDS]

Prints Markdown tables, then each false alarm and missed clear fault.
"""

import sys
from collections import Counter
from itertools import cycle, product

import numpy as np
from joblib import Parallel, delayed

import reportgen
from benchmarks.runs import ALSO_TRUE, FAMILIES, FAULTS, TASKS, Spec, make_run, tasks_of

# Rows → runs per seed. Sizes cost in proportion, so the large ones get fewer runs.
CLEAN_SIZES = {300: 24, 1000: 24, 3000: 24, 30_000: 6, 1_000_000: 0.6}
CLEAR_SIZES = {3000: 3, 30_000: 0.6, 1_000_000: 0.05}
VARIANTS = [
    *({"task": task} for task in TASKS),
    {"task": "binary", "rare": True},
    {"task": "binary", "hard_labels": True},
    {"task": "binary", "user_effect": 0.7},
    {"task": "regression", "user_effect": 0.7},
]


def alarms(spec):
    report = reportgen.build(make_run(spec), **spec.options)
    assert not report.crashed, (spec, report.crashed)
    return {finding.id: finding.title for finding in report.findings if finding.severity != "note"}


def run_all(specs):
    return list(zip(specs, Parallel(n_jobs=2)(map(delayed(alarms), specs)), strict=True))


def specs_of(count, variants, **common):
    """Families and variants both change from one run to the next; their counts share no factor."""
    kinds = zip(range(max(round(count), 1)), cycle(FAMILIES), cycle(variants))
    return [Spec(seed=seed, family=family, **variant, **common) for seed, family, variant in kinds]


def fault_specs(fault, count, **common):
    tasks = (3 * tasks_of(fault))[:3]
    return specs_of(count, [{"task": task} for task in tasks], fault=fault, **common)


def clean(seeds):
    print("| rows | clean runs | with any alarm |\n|---|---|---|")
    wrong = []
    for rows, runs in CLEAN_SIZES.items():
        results = run_all(specs_of(runs * seeds, VARIANTS, rows=rows))
        alarmed = [(spec, found) for spec, found in results if found]
        print(f"| {rows:,} | {len(results)} | {len(alarmed)} ({len(alarmed) / len(results):.1%}) |", flush=True)
        wrong += alarmed
    for spec, found in wrong:
        print("False alarm:", spec, found)


def faults(seeds):
    print("| fault | strength is | named at 3,000 rows, by strength | clear, named | unrelated alarms a run |")
    print("|---" * 5 + "|")
    notes = []
    for fault, (finding, meaning, strengths) in FAULTS.items():
        sizes = [(3000, 1.5, s) for s in strengths[:-1]]
        sizes += [(rows, runs, s) for (rows, runs), s in product(CLEAR_SIZES.items(), strengths[-1:])]
        results = run_all(
            [s for rows, runs, at in sizes for s in fault_specs(fault, runs * seeds, rows=rows, strength=at)]
        )
        named = [
            np.mean([finding in found for s, found in results if (s.rows, s.strength) == (3000, at)])
            for at in strengths
        ]
        clear = [(spec, found) for spec, found in results if spec.strength == strengths[-1]]
        related = {finding, *ALSO_TRUE.get(fault, ())}
        unrelated = Counter(id for _, found in results for id in found if id not in related)
        by_strength = ", ".join(f"{at}: {share:.0%}" for at, share in zip(strengths, named, strict=True))
        hits = sum(finding in found for _, found in clear)
        rate = unrelated.total() / len(results)
        print(f"| {fault} | {meaning} | {by_strength} | {hits} of {len(clear)} | {rate:.2f} |", flush=True)
        notes += [f"Missed: {spec} {found}" for spec, found in clear if finding not in found]
        notes += [f"Unrelated to {fault}: {dict(unrelated)}"] if unrelated else []
    print(*notes, sep="\n")


if __name__ == "__main__":
    {"clean": clean, "faults": faults}[sys.argv[1]](int(sys.argv[2]) if sys.argv[2:] else 20)
