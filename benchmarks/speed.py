"""Whole-process time and memory, as Markdown tables. Runs are written to FOLDER once, and kept.

python -m benchmarks.speed peer FOLDER EVIDENTLY_PYTHON    in turn with Evidently
python -m benchmarks.speed wide FOLDER [WORKLOAD...]       every kind of run, at two sizes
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

COMMAND = [str(Path(sys.executable).with_name("reportgen"))]
# Workload → its smaller size; the larger is ten times that.
WIDE = dict.fromkeys(("binary", "csv", "regression", "weights", "distinct_groups", "baseline", "log"), 100_000)
WIDE |= {"columns": 500, "classes": 100, "sparse_text": 20_000}


def run_folder(root, workload, size):
    folder = root / f"{workload}-{size}"
    if not folder.exists():
        folder.mkdir(parents=True)
        getattr(workloads, workload)(folder, size)
    return folder


def by_command(folder, suffix="html"):
    return [*COMMAND, "build", folder, "-o", folder.parent / f"report.{suffix}"]


def by_python(folder):
    script = "import sys, reportgen; reportgen.build(sys.argv[1]).save(sys.argv[2])"
    return [sys.executable, "-c", script, folder, folder.parent / "report.html"]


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


def peak_gib(command):
    """Of the process and its children together. Sampling costs time, so this run is not a timed one."""
    process, peak = start(command), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
        time.sleep(0.02)
    return peak / 2**30


def in_turn(commands, rounds):
    """Name → median seconds and peak memory. The run that measures memory also warms the caches."""
    memory = {name: peak_gib(command) for name, command in commands.items()}
    times = [
        {name: seconds(command, 2 * (name == "usage error")) for name, command in commands.items()}
        for _ in range(rounds)
    ]
    return {name: (statistics.median(each[name] for each in times), memory[name]) for name in commands}


def peer(root, python):
    print("| rows | how | seconds | peak GiB | Evidently's time over this |\n" + "|---" * 5 + "|")
    for rows, rounds in ((10_000, 5), (1_000_000, 3), (10_000_000, 1)):
        folder = run_folder(root, "binary", rows)
        commands = {"command": by_command(folder)}
        if rows <= 1_000_000:
            commands |= {"Python": by_python(folder), "command, from CSV": by_command(run_folder(root, "csv", rows))}
            commands["Evidently"] = [python, "-m", "benchmarks.peer", "evidently", folder]
        if rows == 10_000:
            commands |= {f"command, .{suffix}": by_command(folder, suffix) for suffix in ("json", "md", "xml", "eml")}
            commands |= {"--help": [*COMMAND, "--help"], "usage error": [*COMMAND, "build"]}
            commands |= {f"{name}, cold": cold(commands[name], root) for name in ("command", "Evidently")}
        results = in_turn(commands, rounds)
        for name, (taken, memory) in results.items():
            rival = results.get("Evidently, cold" if name.endswith("cold") else "Evidently")
            ratio = f"{rival[0] / taken:.1f}" if rival else ""
            print(f"| {rows:,} | {name} | {taken:.2f} | {memory:.2f} | {ratio} |", flush=True)


def wide(root, *chosen):
    print("| workload | size | command, s | Python, s | peak GiB | page, MB |\n" + "|---" * 6 + "|")
    for workload in chosen or WIDE:
        for size in (WIDE[workload], 10 * WIDE[workload]):
            folder = run_folder(root, workload, size)
            memory = peak_gib(by_command(folder))
            times = " | ".join(f"{seconds(command):.1f}" for command in (by_command(folder), by_python(folder)))
            page = (root / "report.html").stat().st_size / 1e6
            print(f"| {workload} | {size:,} | {times} | {memory:.2f} | {page:.2f} |", flush=True)


if __name__ == "__main__":
    {"peer": peer, "wide": wide}[sys.argv[1]](Path(sys.argv[2]).resolve(), *sys.argv[3:])
