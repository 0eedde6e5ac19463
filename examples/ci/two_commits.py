"""A regression caught by the gate: `python two_commits.py [NEW_FOLDER]`. Needs git.

Makes a repository whose second commit "simplifies" train.py by dropping a unit conversion, trains both commits
as the CI examples do, and prints the comment that the pull request would get.
"""

import subprocess
import sys
from pathlib import Path

CONVERSION = '    distance = distance.where(frame["depot"] != "us", distance * 1.609)\n'
REPORTS = ["report.html", "report.md", "report.json", "report.xml", "report.eml"]

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "reportgen-two-commits")
if folder.exists():
    sys.exit(f"{folder} exists already. Name a new folder.")
folder.mkdir(parents=True)


def git(*arguments):
    identity = ["-c", "user.name=example", "-c", "user.email=example@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def commit_and_train(script, message, run):
    (folder / "train.py").write_text(script, encoding="utf-8")
    git("add", "train.py")
    git("commit", "-m", message)
    subprocess.run([sys.executable, "train.py", run], cwd=folder, check=True)


git("init", "--initial-branch", "main")
script = Path(__file__).with_name("train.py").read_text(encoding="utf-8")
commit_and_train(script, "Predict late deliveries", "runs/main")
commit_and_train(script.replace(CONVERSION, ""), "Simplify the features", "runs/change")

command = ["build", "runs/change", "--baseline", "runs/main", "--fail-on", "warning"]
command += ["--title", "Late deliveries (synthetic)", *(word for name in REPORTS for word in ("-o", name))]
gate = subprocess.run([sys.executable, "-m", "reportgen", *command], cwd=folder, stdout=subprocess.DEVNULL)
if gate.returncode != 1:
    sys.exit(f"The gate should have exited with 1, not {gate.returncode}.")
sys.stdout.buffer.write((folder / "report.md").read_bytes())
print(f"\nThe gate stopped the change: reportgen exited with 1. The reports are in {folder}.")
