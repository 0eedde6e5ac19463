"""The two-commit example, and the workflows' own shell steps run on its repository."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.sharing import ROOT, SUFFIXES

EXAMPLES = ROOT / "examples" / "ci"
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
needs_shell = pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs bash")
GITHUB_STEPS = {
    step.get("name"): step.get("run")
    for step in yaml.safe_load((EXAMPLES / "github-workflow.yml").read_text())["jobs"]["report"]["steps"]
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example") / "repository"
    subprocess.run([sys.executable, EXAMPLES / "two_commits.py", folder], check=True, capture_output=True)
    return folder


@pytest.fixture
def clone(repository, tmp_path):
    subprocess.run(["git", "clone", "--quiet", repository, tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def shell(script, folder, **variables):
    path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "TMPDIR": str(folder.parent)} | {k: str(v) for k, v in variables.items()}
    return subprocess.run(["bash", "-e", "-c", script], cwd=folder, env=environment).returncode


def test_the_gate_catches_the_regression_and_the_markdown_explains_it(repository):
    assert all((repository / f"report{suffix}").stat().st_size for suffix in SUFFIXES)
    comment = (repository / "report.md").read_text(encoding="utf-8")
    for expected in ("The gate failed.", "stops on worse-than-baseline", "ROC AUC fell", "“depot” is “us”"):
        assert expected in comment


@needs_shell
def test_github_steps_fail_the_job_and_write_the_summary(clone):
    summary = clone.parent / "summary.md"
    variables = {"RUNNER_TEMP": clone.parent, "GITHUB_WORKSPACE": clone, "RUN_URL": "https://ci.example/1"}
    assert shell(GITHUB_STEPS["Train the base branch and the change"], clone, **variables) == 0
    assert shell(GITHUB_STEPS["Build the reports and apply the gate"], clone, **variables) == 1
    assert shell(GITHUB_STEPS["Write the job summary"], clone, GITHUB_STEP_SUMMARY=summary) == 0
    assert "(https://ci.example/1#artifacts)" in summary.read_text(encoding="utf-8")


@needs_shell
@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq")
@pytest.mark.parametrize(
    ("author", "request_made"),
    [("github-actions[bot]", "PATCH repos/o/r/issues/comments/5"), ("someone", "POST repos/o/r/issues/7/comments")],
)
def test_github_updates_only_its_own_comment(repository, tmp_path, author, request_made):
    comment = {"id": 5, "user": {"login": author}, "body": (repository / "report.md").read_text(encoding="utf-8")}
    (tmp_path / "comments.json").write_text(json.dumps([comment | {"id": 4, "body": "other"}, comment]))
    (tmp_path / "bin").mkdir()
    stand_in = '#!/bin/sh\nif [ "$2" = --paginate ]; then jq "$5" comments.json; else echo "$@" >> requests; fi\n'
    (tmp_path / "bin" / "gh").write_text(stand_in)
    (tmp_path / "bin" / "gh").chmod(0o755)
    assert (
        shell(GITHUB_STEPS["Comment, or update the earlier comment"], tmp_path, GITHUB_REPOSITORY="o/r", NUMBER=7) == 0
    )
    assert (tmp_path / "requests").read_text() == f"api --silent --method {request_made} --field body=@report.md\n"


@needs_shell
def test_gitlab_script_fails_the_job_and_writes_its_artifacts(clone):
    job = yaml.safe_load((EXAMPLES / "gitlab-ci.yml").read_text())["model-report"]
    assert shell("\n".join(job["script"]), clone, CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD^", CI_PROJECT_DIR=clone) == 1
    assert all((clone / path).exists() for path in job["artifacts"]["paths"])
    results = ElementTree.parse(clone / job["artifacts"]["reports"]["junit"])
    assert results.find(".//testcase[@name='worse-than-baseline']/failure") is not None


def test_the_github_workflow_needs_nothing_that_a_fork_cannot_read():
    workflow = (EXAMPLES / "github-workflow.yml").read_text()
    assert "vars." not in workflow and "secrets." not in workflow and "--only-new" in workflow
