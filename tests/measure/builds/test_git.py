"""Revisions as variants, and bisection."""

import json
import shutil
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import harness
from tests.workbench import PRINTED, commit, figures, git, lines_in, spec, stored

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
COST = {"command": "cat cost.txt", **PRINTED}


@pytest.fixture(autouse=True)
def project(isolated, tmp_path, monkeypatch):
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")


def costs(*revisions, out="../out", **keys):
    keys = {**COST, "replications": 2, **keys}
    result = harness.run(keys, git=revisions, out=out)
    return [figures(name, "cost", out)[0] for name in result.context.experiment.design.variants]


def test_uncommitted_changes_count_and_the_users_tree_is_untouched(tmp_path):
    commit({"cost.txt": "cost 1", ".gitignore": "ignored"})
    Path("cost.txt").write_text("cost 2")
    git("add", "cost.txt")
    Path("cost.txt").write_text("cost 3")
    Path("new.txt").write_text("0")
    Path("ignored").write_text("0")

    def state():
        return git("status", "--porcelain"), git("for-each-ref"), git("diff", "--cached")

    before, index = state(), Path(".git/index").read_bytes()
    assert costs("main", ".", command="cat cost.txt; cat new.txt ignored; touch litter") == [1, 30]
    assert (Path(".git/index").read_bytes(), state()) == (index, before)
    assert not list((tmp_path / ".cache").rglob("cost.txt"))


def test_three_dots_mean_the_merge_base():
    commit({"cost.txt": "cost 1"})
    git("branch", "feature")
    commit({"cost.txt": "cost 2"})
    git("switch", "-q", "feature")
    commit({"cost.txt": "cost 3"})
    assert costs("main...", "main", ".") == [1, 2, 3]


def test_commands_run_in_the_matching_folder_and_can_reach_the_working_tree():
    commit({"bench/cost.txt": "cost 1"})
    Path("bench/digit").write_text("7")
    name = spec("bench/spec.yaml", **COST | {"command": "cat cost.txt {spec_dir}/digit"})
    harness.run(name, git=["main"], replications=1, out="../out")
    assert figures("main", "cost", "../out") == [17]


def test_builds_are_cached_and_made_again_when_gone(tmp_path):
    commit({"source": "cost 1"})
    commit({"source": "cost 2"})
    build = f"cp source cost.txt; echo >> {tmp_path}/builds"
    for out in ("../first", "../second"):
        assert costs("HEAD~", "HEAD", build=build, out=out) == [1, 2]
    assert len(lines_in("../builds")) == 2
    shutil.rmtree(tmp_path / ".cache")
    commit({"source": "cost 9"})
    harness.resume("../second", more=1)
    assert figures("HEAD", "cost", "../second") == [2, 2, 2]
    assert len(lines_in("../builds")) == 4


def test_a_build_that_reads_the_working_tree_is_not_cached():
    commit({"other": ""})
    for cost in (1, 2):
        Path("source").write_text(f"cost {cost}")
        assert costs("main", build="cp {spec_dir}/source cost.txt", out=f"../{cost}") == [cost]


def test_submodules():
    commit({"cost.txt": "cost 1"}, folder="../library")
    commit({"other": ""})
    git("submodule", "add", "-q", "../library", "lib")
    commit({"other": "1"})
    commit({"cost.txt": "cost 2"}, folder="lib")
    git("commit", "-qam", "Move the submodule")
    Path("lib/cost.txt").write_text("cost 3")
    assert costs("HEAD~", "HEAD", ".", command="cat lib/cost.txt") == [1, 2, 3]


def test_a_benchmark_that_only_the_new_revision_has_is_new(cli):
    commit({"old.txt": "cost 1"})
    commit({"new.txt": "cost 1"})
    name = spec(
        benchmarks={"old": "cat old.txt", "added": "cat new.txt"}, replications=3, **PRINTED
    )
    done = cli("run", "--git", "HEAD~", "--git", "HEAD", name, "--json", "-")
    assert done.code == 0
    assert done.json["unmatched"] == [{"benchmark": "added", "candidate": "HEAD", "new": True}]
    assert cli("run", "--git", "HEAD", "--git", "HEAD~", name).code == 4


def test_unknown_revisions_and_shallow_clones_get_the_fix(cli, tmp_path, monkeypatch):
    assert "need a repository" in cli("run", "--git", "main", "true").err
    commit({"a": "1"})
    git("branch", "old")
    commit({"a": "2"})
    assert "git fetch origin nope" in cli("run", "--git", "nope", "true").err
    git("clone", "-q", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    done = cli("run", "--git", "HEAD~", "--git", ".", "true")
    assert (done.code, "--unshallow" in done.err) == (2, True)
    assert "origin/old" in cli("run", "--git", "old", "true").err
    assert cli("run", "--git", ".", "git log", "-r", "1").code == 0


@pytest.mark.parametrize("layout", ["src", "."])
@pytest.mark.parametrize("bench", ["bench/run.py", "{spec_dir}/bench/run.py", "{spec_dir}/top.py"])
def test_each_revision_imports_its_own_code_despite_an_editable_install(tmp_path, layout, bench):
    module, user = f"{layout}/thing/__init__.py", "import thing; print('cost', thing.COST)"
    commit({"pyproject.toml": "", module: "COST = 1", "bench/run.py": user, "top.py": user})
    Path(module).write_text("COST = 2")
    home = tmp_path / "venv"
    venv.create(home, symlinks=sys.platform != "win32")
    packages = sysconfig.get_path("purelib", "venv", {"base": home})
    Path(packages, "thing.pth").write_text(str(Path(layout).resolve()))
    assert costs("main", ".", command=f"{home}/bin/python {bench}") == [1, 2]


def history(*values):
    texts = (f"cost {value}" if value else "does not build" for value in values)
    return [commit({"source": text, "n": str(n)}, f"Step {n}") for n, text in enumerate(texts)]


@pytest.fixture
def bisect(cli):
    def call(commits, *options):
        name = spec(**COST, build="grep cost source > cost.txt", fail_on="never")
        return cli(
            "bisect", "--good", commits[0], "--bad", "main", name, "--out", "../out", *options
        )

    return call


def test_bisect_finds_the_culprit_past_commits_that_do_not_build(bisect):
    commits = history(100, 100, 100, 101, None, None, 101, 110, 110, 111)
    done = bisect(commits, "--json", "-")
    assert (done.code, done.json["commit"]) == (1, commits[7])
    assert "skipped" in [step["finding"] for step in done.json["steps"]]
    assert done.json["steps"][-1]["against"] == commits[6]
    assert git("rev-parse", "HEAD") == commits[-1]
    assert git("status", "--porcelain") == "?? spec.yaml"


def test_bisect_goes_on_where_it_stopped(bisect, cli):
    commits = history(100, 100, 110, 110, 110)
    bisect(commits)
    first, *_, last = sorted(Path("../out").glob("step-*"))
    before = stored(first)
    shutil.rmtree(last)
    assert cli("resume", "../out", "--json", "-").json["commit"] == commits[2]
    assert '"Step 2" is the culprit' in bisect(commits).out
    assert stored(first) == before
    assert json.loads(Path("../out/bisect.json").read_text())["good"] == commits[0]


@pytest.mark.parametrize(
    ("values", "code", "words"),
    [
        ((100, 120, 100), 0, "nothing to search"),
        ((100, 100, None, 110), 3, "among 2 commits"),
        ((None, 100, 110), 4, "failed"),
    ],
)
def test_bisect_names_no_commit_that_it_has_not_confirmed(bisect, values, code, words):
    done = bisect(history(*values), "--json", "report.json")
    assert (done.code, words in done.text) == (code, True)
    assert json.loads(Path("report.json").read_text())["commit"] is None


@pytest.mark.parametrize(
    ("values", "slow"),
    [
        ((100, 100, 130, 130, 170, 170), {2, 4}),
        ((100, 200, 200, 200, 200, 100, 130, 130), {6}),  # The first was taken back.
    ],
)
def test_bisect_names_every_slow_commit_that_still_counts(bisect, values, slow):
    commits = history(*values)
    report = bisect(commits, "--json", "-").json
    assert {each["commit"] for each in report["culprits"]} == {commits[i] for i in slow}
    assert abs(report["unexplained"]) < 0.001


def test_bisect_passes_over_a_reverted_commit_of_the_same_size(bisect):
    commits = history(100, 130, 130, 130, 130)
    commit({"source": "cost 100"}, f"This reverts commit {commits[1]}.")
    slow = commit({"source": "cost 130"})
    assert bisect(commits, "--json", "-").json["commit"] == slow


def test_bisect_says_how_much_is_unexplained(bisect):
    assert "+3.1% between the two ends is unexplained" in bisect(history(200, 203, 260, 264)).text


@pytest.mark.parametrize(
    ("bad", "code"), [({"a": 100}, 3), ({"a": 200, "b": 120}, 1), ({"a": 200, "b": 100}, 0)]
)
def test_bisect_passes_only_where_every_benchmark_does(cli, bad, code):
    for times in ({"a": 100, "b": 100}, bad):
        commit({"out": "".join(f"Benchmark{k.upper()} 1 {v} ns/op\n" for k, v in times.items())})
    name = spec(command="cat out", parse=True, replications=3, accept=["A"])
    assert cli("bisect", "--good", "HEAD~", name, "--out", "../out").code == code


def test_bisect_refuses_swapped_ends(cli):
    history(100, 110)
    assert "swapped" in cli("bisect", "--good", "HEAD", "--bad", "HEAD~", "true").err


@pytest.mark.parametrize(("aged", "builds"), [("added", 1), ("cost.txt", 2)])
def test_a_cached_build_is_as_fresh_as_a_new_one(tmp_path, aged, builds):
    commit({"source": "cost 1"})
    keys = {
        "build": f"cp source cost.txt; echo >> {tmp_path}/builds",
        "setup": f"printf 0 >> {aged}",
        "command": "cat cost.txt added || true",
    }
    assert [costs("main", out=f"../{out}", **keys) for out in "ab"] == [[10], [10]]
    assert len(lines_in("../builds")) == builds


def test_the_specs_python_path_is_added_to_each_revisions_own():
    commit({"pyproject.toml": "", "src/thing.py": "COST = 1", "bench/helper.py": ""})
    Path("src/thing.py").write_text("COST = 2")
    command = [sys.executable, "-c", "import helper, thing; print('cost', thing.COST)"]
    assert costs("main", ".", command=command, env={"PYTHONPATH": "bench"}) == [1, 2]


def test_a_full_path_into_the_working_tree_is_refused(cli):
    commit({"work.sh": "echo 1"})
    Path("work.sh").write_text("echo 2")
    done = cli("run", "--git", "main", "--git", ".", f"sh '{Path.cwd()}/work.sh'")
    assert (done.code, "Write ./work.sh" in done.err) == (2, True)
