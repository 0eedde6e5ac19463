"""Whole-process time and memory, as Markdown tables. Runs are written to FOLDER once, and kept.

python -m benchmarks.speed peer FOLDER EVIDENTLY_PYTHON    in turn with Evidently
python -m benchmarks.speed wide FOLDER [WORKLOAD...]       every kind of run, at two sizes
python -m benchmarks.speed more FOLDER EVIDENTLY_PYTHON    other formats, a cold start, and ten million rows
"""

import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import workloads

COMMAND = [sys.executable, "-m", "reportgen"]
BESIDE_EVIDENTLY = "| rows | how | seconds | peak GiB | Evidently's time over this |\n" + "|---" * 5 + "|"
# Workload → its smaller size; the larger is ten times that.
WIDE = dict.fromkeys(("underfit", "leaky", "regression", "multiclass", "weights", "distinct_groups"), 100_000)
WIDE |= dict.fromkeys(("baseline", "log"), 100_000)
WIDE |= {"columns": 500, "categories": 100, "classes": 100, "forecast": 500}
WIDE |= dict.fromkeys(("sparse_text", "multilabel", "embeddings", "forest"), 20_000)


def run_folder(root, workload, size):
    folder = root / f"{workload}-{size}"
    if not folder.exists():
        folder.mkdir(parents=True)
        getattr(workloads, workload)(folder, size)
    return folder


def by_command(folder, suffix="html"):
    return [*COMMAND, "build", folder, "-o", folder.parent / f"report.{suffix}"]


def by_python(folder):
    page = folder.parent / "report.html"
    if (arguments := folder / workloads.ARGUMENTS).exists():
        call, folder = "from_estimator(*pickle.load(open(sys.argv[1], 'rb')))", arguments
    else:
        call = "build(sys.argv[1])"
    script = f"import pickle, sys, reportgen; reportgen.{call}.save(sys.argv[2])"
    return [sys.executable, "-c", script, folder, page]


def by_evidently(folder, python):
    return [python, "-m", "benchmarks.peer", "evidently", folder]


def cold(command, root):
    """With no bytecode and an empty home, so that nothing is cached but the files themselves."""
    (empty := root / "empty").mkdir(exist_ok=True)
    return ["env", f"HOME={empty}", f"PYTHONPYCACHEPREFIX={empty}", "PYTHONDONTWRITEBYTECODE=1", *command]


def start(command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)


def seconds(command, expected=0):
    began = time.perf_counter()
    assert start(command).wait() == expected, command
    return time.perf_counter() - began


def watched(command):
    """Seconds, the peak GiB of the process and its children together, and the exit code. Watching costs some time."""
    began, process, peak = time.perf_counter(), start(command), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
        time.sleep(0.02)
    return time.perf_counter() - began, peak / 2**30, process.returncode


def in_turn(rows, commands, rounds):
    """Prints median seconds and peak memory. The run that measures memory also warms the caches, and is not timed."""
    memory = {name: watched(command)[1] for name, command in commands.items()}
    times = [
        {name: seconds(command, 2 * (name == "usage error")) for name, command in commands.items()}
        for _ in range(rounds)
    ]
    medians = {name: statistics.median(each[name] for each in times) for name in commands}
    for name, taken in medians.items():
        rival = medians.get("Evidently, cold" if name.endswith("cold") else "Evidently")
        ratio = f"{rival / taken:.1f}" if rival else ""
        print(f"| {rows:,} | {name} | {taken:.2f} | {memory[name]:.2f} | {ratio} |", flush=True)


def peer(root, python):
    print(BESIDE_EVIDENTLY)
    for rows, rounds in ((10_000, 5), (1_000_000, 3)):
        folder = run_folder(root, "binary", rows)
        commands = {"command": by_command(folder), "Python": by_python(folder)}
        commands["command, from CSV"] = by_command(run_folder(root, "csv", rows))
        in_turn(rows, commands | {"Evidently": by_evidently(folder, python)}, rounds)


def more(root, python):
    print(BESIDE_EVIDENTLY)
    folder = run_folder(root, "binary", 10_000)
    commands = {f"command, .{suffix}": by_command(folder, suffix) for suffix in ("json", "md", "xml", "eml")}
    commands |= {"--help": [*COMMAND, "--help"], "usage error": [*COMMAND, "build"]}
    commands |= {"command, cold": cold(by_command(folder), root), "Evidently": by_evidently(folder, python)}
    in_turn(10_000, commands | {"Evidently, cold": cold(commands["Evidently"], root)}, 3)
    in_turn(10_000_000, {"command": by_command(run_folder(root, "binary", 10_000_000))}, 1)


def wide(root, *chosen):
    print("| workload | size | command, s | Python, s | peak GiB | page, MB |\n" + "|---" * 6 + "|")
    for workload in chosen or WIDE:
        for size in (WIDE[workload], 10 * WIDE[workload]):
            folder = run_folder(root, workload, size)
            memory = watched(by_python(folder))[1]  # which also warms the caches
            command = "" if (folder / workloads.ARGUMENTS).exists() else f"{seconds(by_command(folder)):.1f}"
            python = seconds(by_python(folder))
            page = (root / "report.html").stat().st_size / 1e6
            print(f"| {workload} | {size:,} | {command} | {python:.1f} | {memory:.2f} | {page:.2f} |", flush=True)


if __name__ == "__main__":
    {"peer": peer, "wide": wide, "more": more}[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
