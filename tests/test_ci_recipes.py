"""The recipes' own shell steps, run against a local repository."""

import os
import re
import shutil
import subprocess
import sys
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
NIGHTLY = f"name: nightly\nvariants:\n  pinned: {{git: v1}}\n  tonight: {{git: HEAD}}\n{SPEC}"
STAND_INS = {
    "harness": f'exec "{sys.executable}" -m harness "$@"',
    "apt-get": "true",
    "sudo": "true",
    "pip": "true",
    "pipx": "true",
    # These two keep one issue, in the file $ISSUE.
    "gh": """for last; do :; done
        case "$1 $2" in
        "pr comment") cp "$last" "$RUNNER_TEMP/comment-on-$3.md" ;;
        "issue list") test ! -e "$ISSUE" || echo 5 ;;
        "issue create") test ! -e "$ISSUE" && cp "$last" "$ISSUE" ;;
        "issue edit") test "$3" = 5 && cp "$last" "$ISSUE" ;;
        "issue close") rm "$ISSUE" ;;
        esac""",
    "curl": """for last; do :; done
        case "$*" in
        *state=opened*) test -e "$ISSUE" && echo '[{"iid": 5}]' || echo [] ;;
        *title=*) test ! -e "$ISSUE" && cp "${last#*@}" "$ISSUE" ;;
        *issues/5?state_event=close*) rm "$ISSUE" ;;
        *"issues/5 --request PUT"*) cp "${last#*@}" "$ISSUE" ;;
        esac""",
}


def git(*words):
    who = "-c", "user.name=test", "-c", "user.email=test@localhost"
    return subprocess.check_output(["git", *who, *words], text=True).strip()


def commit(cost, *trailers):
    Path("origin/cost.txt").write_text(f"{cost}\n")
    git("-C", "origin", "add", ".")
    git("-C", "origin", "commit", "--allow-empty", "-m", f"Cost {cost}", "-m", "\n".join(trailers))


@pytest.fixture
def origin(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("ISSUE", str(tmp_path / "issue.md"))
    monkeypatch.setenv("ISSUES_TOKEN", "stand-in")
    Path("bin").mkdir()
    for name, script in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("bin", name).chmod(0o755)
    git("init", "-b", "main", "origin")
    Path("origin/bench.yaml").write_text(SPEC)
    Path("origin/nightly.yaml").write_text(NIGHTLY)
    commit(100)
    git("-C", "origin", "tag", "v1")


def fresh_runner(branch, merged=False):
    """As in CI, every job has the same path. With `merged`, HEAD is the branch merged into main."""
    shutil.rmtree(runner := Path("a runner").absolute(), ignore_errors=True)
    git("clone", "--no-checkout", "origin", runner / "project")
    git("-C", runner / "project", "switch", "--detach", f"origin/{'main' if merged else branch}")
    if merged:
        git("-C", runner / "project", "merge", "--no-ff", "--no-edit", f"origin/{branch}")
    (runner / "project/.env").write_text("SECRET")
    return runner


def shell(script, runner, variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=runner / "project", env=os.environ | variables).returncode


def on_github(recipe, branch, event="schedule", merged=False):
    """The first failing step's exit code, and the folder with what the job keeps."""
    workflow, runner = yaml.safe_load((RECIPES / recipe).read_text()), fresh_runner(branch, merged)
    known = {
        "runner.temp": runner,
        "runner.os": "Linux",
        "github.token": "",
        "github.run_id": len(list(Path().glob("caches/*"))),
        "github.sha": git("-C", runner / "project", "rev-parse", "HEAD"),
        "github.event.pull_request.number": 7,
        "github.event.pull_request.base.sha": git("-C", "origin", "rev-parse", "main"),
    }
    given = {"RUNNER_TEMP": str(runner), "GITHUB_BASE_REF": "main"}
    given["GITHUB_STEP_SUMMARY"] = str(runner / "summary.md")

    def filled(values):
        return {
            name: re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(known[match[1]]), value)
            for name, value in values.items()
        }

    assert event in workflow[True]  # YAML reads the key `on` as true.
    (job,), code = workflow["jobs"].values(), 0
    for step in job["steps"]:
        condition = step.get("if", "")
        other_event = any(each in condition for each in {"push", "pull_request"} - {event})
        if other_event or (code and "!cancelled()" not in condition):
            continue
        if "run" in step:
            assert "${{" not in step["run"]  # That would be pasted into the script.
            variables = given | filled(workflow["env"] | step.get("env", {}))
            ended = shell(step["run"], runner, variables)
            code = code or ended
        elif step["uses"].startswith("actions/cache/"):
            inputs = filled(step["with"])
            places = inputs["path"], Path("caches", inputs["key"])
            source, target = places if "/save" in step["uses"] else places[::-1]
            if Path(source).exists():
                shutil.copytree(source, target, symlinks=True)
    return code, runner


def on_gitlab(name, branch, merged=False):
    jobs = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())
    runner = fresh_runner(branch, merged)
    job, project = jobs[name], runner / "project"
    shared = jobs[job["extends"]]
    variables = {
        key: value.replace("$CI_PROJECT_DIR", str(project))
        for key, value in (shared["variables"] | job["variables"]).items()
    }
    variables["CI_MERGE_REQUEST_DIFF_BASE_SHA"] = git("-C", "origin", "merge-base", "main", branch)
    target = git("-C", "origin", "rev-parse", "main")
    variables["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = target if merged else ""
    code = shell("\n".join(shared["before_script"] + job["script"]), runner, variables)
    for saved in (shared | job)["cache"]["paths"]:
        if (project / saved).exists():
            shutil.copytree(project / saved, "caches", dirs_exist_ok=True)
    return code, project


def github_gate(branch, merged=False):
    code, runner = on_github("github-gate.yml", branch, "pull_request", merged)
    return code, runner / "benchmarks"


def gitlab_gate(branch, merged=False):
    code, project = on_gitlab("benchmarks", branch, merged)
    return code, project / "harness-report"


each_gate = pytest.mark.parametrize("gate", [github_gate, gitlab_gate])


def test_actionlint_accepts_the_workflows():
    program("shellcheck")  # Without it, actionlint passes over the shell steps.
    workflows = sorted(RECIPES.glob("github-*.yml"))
    done = subprocess.run([program("actionlint"), *workflows], capture_output=True, text=True)
    assert (len(workflows), done.returncode, done.stdout) == (2, 0, "")


@pytest.mark.parametrize("recipe", sorted(RECIPES.iterdir()), ids=lambda path: path.name)
def test_the_manual_links_to_each_recipe(recipe):
    assert f"](../configs/ci/{recipe.name})" in (ROOT / "docs/ci.md").read_text(encoding="utf-8")


@each_gate
@pytest.mark.parametrize(("cost", "expected"), [(100, 0), (150, 1)])
def test_the_gates(origin, gate, cost, expected):
    git("-C", "origin", "switch", "-c", "change")
    commit(cost)
    git("-C", "origin", "switch", "main")
    commit(50)  # What main gained meanwhile is not the branch's fault.

    code, kept = gate("change")
    report = (kept / "report.md").read_text(encoding="utf-8")
    assert (code, "50.0% higher" in report) == (expected, bool(expected))
    assert ElementTree.parse(kept / "junit.xml").getroot().get("failures") == str(expected)
    assert (kept / "report.html").is_file() and (kept / "runs.jsonl").is_file()
    if gate is github_gate:
        assert (kept.parent / "comment-on-7.md").read_text(encoding="utf-8") == report
        assert report in (kept.parent / "summary.md").read_text(encoding="utf-8")


@each_gate
def test_the_report_names_the_three_functions_that_grew_most(origin, gate):
    stacks = "for n in 1 2 3 4; do echo f$n $((n * $(cat cost.txt))); done"
    Path("origin/bench.yaml").write_text(f"{SPEC}profiler: {stacks}\n")
    commit(100)
    git("-C", "origin", "switch", "-c", "change")
    commit(150)
    code, kept = gate("change")
    rows = re.findall(r"^\| f(\d) ", (kept / "report.md").read_text(encoding="utf-8"), re.M)
    assert (code, rows) == (1, ["4", "3", "2"])
    assert "flame graph" in (kept / "report.html").read_text(encoding="utf-8")


@each_gate
def test_what_main_gained_hides_no_slowdown_in_a_merged_result(origin, gate):
    Path("origin/bench.yaml").write_text(SPEC.replace("cat cost.txt", "expr $(cat cost.txt more)"))
    Path("origin/more").write_text("+ 0")
    commit(60)
    git("-C", "origin", "switch", "-c", "change")
    Path("origin/more").write_text("+ 17")
    commit(60)
    git("-C", "origin", "switch", "main")
    commit(20)
    code, kept = gate("change", merged=True)
    assert (code, "85.0% higher" in (kept / "report.md").read_text(encoding="utf-8")) == (1, True)


@each_gate
def test_the_cache_gets_builds_of_commits_and_no_untracked_file(origin, gate, tmp_path):
    Path("origin/bench.yaml").write_text(f"{SPEC}build: cat cost.txt >> {tmp_path}/builds")
    commit(100)
    git("-C", "origin", "switch", "-c", "change")
    commit(101)
    if gate is github_gate:
        assert on_github("github-gate.yml", "main", "push")[0] == 0
        assert Path("builds").read_text().split() == ["100"]
    assert gate("change", merged=True)[0] == 0
    assert Path("builds").read_text().split() == ["100", "101"]
    saved = {path.name for path in Path("caches").rglob("*")}
    assert saved & {"cost.txt", ".env", "snapshots"} == {"cost.txt"}


@each_gate
@pytest.mark.parametrize(
    ("trailers", "expected"),
    [
        (["Benchmark-Accept: big sort=10%", "benchmark-allow-missing: old/*"], 0),
        (["Benchmark-Accept: big sort=5%", "Benchmark-Allow-Missing: old/*"], 1),
        (["Benchmark-Accept: *", "Benchmark-Allow-Missing:"], 3),
        (["Benchmark-Accept:", "Benchmark-Allow-Missing: *"], 1),
        (["Benchmark-Allow-Missing: x --fail-on never", "Benchmark-Allow-Missing: --help"], 1),
        (["Benchmark-Allow-Missing: $(touch ran) `touch ran` \"'; touch ran"], 1),
    ],
)
def test_trailers_say_what_is_meant_and_are_only_ever_values(origin, gate, trailers, expected):
    suite = SPEC.replace("command:", "benchmarks:\n  big sort:")
    Path("origin/bench.yaml").write_text(suite.replace("\n", "\n  old/scan: echo 1\n", 1))
    commit(100, "Benchmark-Accept: *", "Benchmark-Allow-Missing: *")  # An earlier pull request's.
    git("-C", "origin", "switch", "-c", "change")
    Path("origin/bench.yaml").write_text(suite)
    commit(108, *trailers)
    commit(108)
    assert gate("change", merged=True)[0] == expected
    assert not list(Path().rglob("ran"))


def github_night():
    code, runner = on_github("github-nightly.yml", "main")
    return code, runner / "site"


def gitlab_night():
    code, project = on_gitlab("nightly-benchmarks", "main")
    pages = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["pages"]
    assert shell("\n".join(pages["script"]), project.parent, {}) == 0
    return code, project / pages["artifacts"]["paths"][0]


@pytest.mark.parametrize("night", [github_night, gitlab_night])
def test_a_night_finds_and_posts_the_slow_commit_and_nights_outlive_their_runners(origin, night):
    commit(100)
    commit(150)
    culprit = git("-C", "origin", "rev-parse", "HEAD")[:10]
    code, site = night()
    finding = f'{culprit} "Cost 150" is the culprit'
    assert (code, finding in Path("issue.md").read_text(encoding="utf-8")) == (1, True)
    assert culprit in (site / "index.html").read_text(encoding="utf-8")

    commit(100)
    code, site = night()
    assert (code, Path("issue.md").exists(), len(list(site.glob("nights/*")))) == (0, False, 2)
    files = git("-C", "origin", "ls-tree", "-r", "--name-only", "benchmark-results", "nightly")
    assert [re.sub("/.*/", "/", name) for name in files.split()] == [
        *["nightly/experiment.json", "nightly/runs.jsonl"] * 2,
        "nightly/history.alarms.json",
    ]
