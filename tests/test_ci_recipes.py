"""The recipes' own shell steps, run against a local repository."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.report.results import program

ROOT = Path(__file__).parents[1]
RECIPES = ROOT / "configs/ci"
SPEC = """\
command: cat cost.txt
metrics:
  cost: {regex: '(\\d+)'}
replications: 3
"""
NIGHTLY = f"name: nightly\nvariants:\n  pinned: {{git: v1}}\n  tonight: {{git: .}}\n{SPEC}"
STAND_INS = {
    "harness": f'exec "{sys.executable}" -m harness "$@"',
    "pip": "true",
    "pipx": "true",
    "gh": 'for last; do :; done; cp "$last" "$RUNNER_TEMP/comment-on-$3.md"',
}


def git(*words):
    who = "-c", "user.name=test", "-c", "user.email=test@localhost"
    return subprocess.check_output(["git", *who, *words], text=True).strip()


def commit(cost):
    Path("origin/cost.txt").write_text(f"{cost}\n")
    git("-C", "origin", "add", ".")
    git("-C", "origin", "commit", "--allow-empty", "-m", f"Cost {cost}")


@pytest.fixture
def origin(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    Path("bin").mkdir()
    for name, script in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    git("init", "-b", "main", "origin")
    Path("origin/bench.yaml").write_text(SPEC)
    Path("origin/nightly.yaml").write_text(NIGHTLY)
    commit(100)
    git("-C", "origin", "tag", "v1")


def fresh_runner(branch):
    runner = Path(tempfile.mkdtemp(prefix="a runner ", dir=".")).absolute()
    git("clone", "--no-checkout", "origin", runner / "project")
    git("-C", runner / "project", "switch", "--detach", f"origin/{branch}")
    return runner


def shell(script, runner, variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=runner / "project", env=os.environ | variables).returncode


def on_github(recipe, branch):
    """The first failing step's exit code, and the folder with what the job keeps."""
    workflow, runner = yaml.safe_load((RECIPES / recipe).read_text()), fresh_runner(branch)
    known = {"runner.temp": runner, "github.token": "", "github.event.pull_request.number": 7}
    given = {"RUNNER_TEMP": str(runner), "GITHUB_BASE_REF": "main"}
    given["GITHUB_STEP_SUMMARY"] = str(runner / "summary.md")
    (job,), code = workflow["jobs"].values(), 0
    for step in job["steps"]:
        if "run" in step and (not code or "!cancelled()" in step.get("if", "")):
            variables = {
                name: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(known[match[1]]), value)
                for name, value in (workflow["env"] | step.get("env", {})).items()
            }
            ended = shell(step["run"], runner, given | variables)
            code = code or ended
    return code, runner


def on_gitlab(name, branch):
    jobs, runner = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text()), fresh_runner(branch)
    job, project = jobs[name], runner / "project"
    shared = jobs[job["extends"]]
    variables = {
        key: value.replace("$CI_PROJECT_DIR", str(project))
        for key, value in (shared["variables"] | job["variables"]).items()
    }
    variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = git("-C", "origin", "merge-base", "main", branch)
    return shell("\n".join(shared["before_script"] + job["script"]), runner, variables), project


def test_actionlint_accepts_the_workflows():
    program("shellcheck")  # Without it, actionlint passes over the shell steps.
    workflows = sorted(RECIPES.glob("github-*.yml"))
    done = subprocess.run([program("actionlint"), *workflows], capture_output=True, text=True)
    assert (len(workflows), done.returncode, done.stdout) == (2, 0, "")


@pytest.mark.parametrize("recipe", sorted(RECIPES.iterdir()), ids=lambda path: path.name)
def test_the_manual_shows_each_recipe_as_it_is(recipe):
    assert f"```yaml\n{recipe.read_text()}```" in (ROOT / "docs/ci.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("cost", "expected"), [(100, 0), (150, 1)])
def test_the_gates(origin, cost, expected):
    git("-C", "origin", "switch", "-c", "change")
    commit(cost)
    git("-C", "origin", "switch", "main")
    commit(50)  # What main gained meanwhile is not the branch's fault.

    code, runner = on_github("github-gate.yml", "change")
    comment = (runner / "comment-on-7.md").read_text(encoding="utf-8")
    assert (code, "50.0% higher" in comment) == (expected, bool(expected))
    assert comment in (runner / "summary.md").read_text(encoding="utf-8")

    code, project = on_gitlab("benchmarks", "change")
    assert code == expected
    for kept in (runner / "benchmarks", project / "harness-report"):
        assert ElementTree.parse(kept / "junit.xml").getroot().get("failures") == str(expected)
        assert (kept / "report.html").is_file() and (kept / "runs.jsonl").is_file()


@pytest.mark.parametrize(
    ("system", "job"), [(on_github, "github-nightly.yml"), (on_gitlab, "nightly-benchmarks")]
)
def test_nights_outlive_their_runners(origin, system, job):
    for _ in range(2):
        commit(100)
        code, kept = system(job, "main")
        assert code == 0 and (kept / "history.html").is_file()
    files = git("-C", "origin", "ls-tree", "-r", "--name-only", "benchmark-results").split()
    assert [re.sub("/.*/", "/", name) for name in files] == [
        "nightly/experiment.json",
        "nightly/runs.jsonl",
    ] * 2
