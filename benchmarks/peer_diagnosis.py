"""The peers on a subset of the diagnosis benchmark: python -m benchmarks.peer_diagnosis NAME=PYTHON...

A peer names a fault when a check about that kind of fault fails or warns. Prints a Markdown table.
"""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.diagnosis import alarms
from benchmarks.runs import FAULTS, Spec, make_run

SEEDS, CLEAN_SEEDS = 2, 5
# Fault → what the name of a peer's check must contain. A score that falls from training to test counts for overfit.
CHECKS = {
    "overfit": "overfit|train test performance|ROC ?AUC|accuracy",
    "underfit": "underfit|simple model|worse than baseline|ROC report",
    "never-rare": "imbalance|simple model|underfit",
    "miscalibrated": "calibrat",
    "target-leak": "feature label correlation|golden",
    "scaler-leak": "preprocess",
    "imputer-leak": "preprocess|imput",
    "group-overlap": "index.*leakage",
    "duplicates": "samples mix|duplicate",
    "time-overlap": "date train.test leakage|time series",
    "label-shift": "label drift|drift.*y_true",
    "drift": "feature drift|drift.*x8",
    "confounder": "confound",
    "weak-slice": "weak segment",
}
SPECS = [Spec(fault=fault, seed=seed) for fault in CHECKS for seed in range(SEEDS)]
SPECS += [Spec(rows=rows, seed=seed) for rows in (300, 3000) for seed in range(CLEAN_SEEDS)]


def write(spec, folder):
    folder.mkdir()
    folder.with_suffix(".json").write_text(json.dumps(asdict(spec)))
    for split, frame in make_run(spec).items():
        frame = frame.assign(y_score=0.0).drop(columns="y_pred") if "y_pred" in frame else frame
        frame.astype({"plan": str, "region": str}).to_parquet(folder / f"{split}.parquet", index=False)
    return folder


def alarms_of_peer(name, python, folders):
    done = subprocess.run([python, "-m", "benchmarks.peer", name, *folders], stdout=subprocess.PIPE, check=True)
    return [json.loads(line)["alarms"] for line in done.stdout.splitlines() if line.startswith(b'{"run"')]


def column(found, patterns):
    runs = list(zip(SPECS, found, strict=True))
    named = [sum(bool(re.search(patterns[f], "\n".join(a), re.I)) for s, a in runs if s.fault == f) for f in CHECKS]
    cried = [sum(bool(a) for s, a in runs if (s.fault, s.rows) == ("clean", rows)) for rows in (300, 3000)]
    return [*named, sum(named), *cried]


def main(peers):
    columns = {"reportgen": column([alarms(spec) for spec in SPECS], {f: id for f, (id, *_) in FAULTS.items()})}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [write(spec, Path(scratch, f"run{number}")) for number, spec in enumerate(SPECS)]
        for name, python in (peer.split("=") for peer in peers):
            found = alarms_of_peer(name, python, folders)
            print(name, "raised:", sorted({alarm for each in found for alarm in each}), file=sys.stderr)
            columns[name] = column(found, CHECKS)
    labels = [f"{fault} named, of {SEEDS}" for fault in CHECKS] + [f"all faults named, of {SEEDS * len(CHECKS)}"]
    labels += [f"clean runs of {rows:,} rows with an alarm, of {CLEAN_SEEDS}" for rows in (300, 3000)]
    print("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for label, *cells in zip(labels, *columns.values(), strict=True):
        print(f"| {label} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main(sys.argv[1:])
