"""The working tree is measured as it is, and nothing changes the user's repository."""

import json
import os
import shlex
import shutil
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

import harness
from harness.measure.builds import snapshots
from harness.measure.builds.git import Repository, without_repository_variables
from tests.report.results import program
from tests.workbench import HARNESS, PRINTED, commit, figures, git, script, spec

COST = {"command": "cat cost.txt", "replications": 2, **PRINTED}


@pytest.fixture(autouse=True)
def project(isolated, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    (tmp_path / "my project").mkdir()
    monkeypatch.chdir(tmp_path / "my project")


@pytest.fixture
def lfs():
    program("git-lfs")
    git("lfs", "install", "--skip-repo")


@pytest.fixture
def reftable(monkeypatch):
    """REFTABLE_GIT names a git of 2.45 or later, where the usual one is older."""
    if newer := os.environ.get("REFTABLE_GIT"):
        monkeypatch.setenv("PATH", f"{Path(newer).parent}{os.pathsep}{os.environ['PATH']}")
    if tuple(map(int, git("version").split()[2].split(".")[:2])) < (2, 45):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs git 2.45 or later")


@contextmanager
def untouched(folder="."):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}

    before = contents()
    yield
    assert sorted({str(path) for path, _ in before.items() ^ contents().items()}) == []


def costs(*revisions, out="../out", **keys):
    with untouched():
        result = harness.run(COST | keys, git=revisions, out=out)
    return [figures(name, "cost", out)[0] for name in result.context.experiment.design.variants]


def test_untracked_files_reach_only_a_private_store(tmp_path):
    commit({"cost.txt": "cost 1"})
    Path(".env").write_text("5")
    Path("data.bin").write_bytes(os.urandom(2**20))
    assert costs("main", ".", command="cat cost.txt .env || true") == [1, 15]
    assert stat.S_IMODE((tmp_path / ".cache/snapshots").stat().st_mode) == 0o700
    assert {file.name for file in Path("../out").iterdir()} == {"experiment.json", "runs.jsonl"}


def test_submodules_and_nested_repositories_gain_nothing():
    commit({"cost.txt": "cost 1"}, folder="../library")
    commit({"other": ""})
    git("submodule", "add", "-q", "../library", "lib")
    commit({"other": "1"})
    Path("lib/cost.txt").write_text("cost 2")
    commit({"digit": "3"}, folder="nested")
    Path("nested/digit").write_text("4")
    assert costs("main", ".", command="cat lib/cost.txt nested/digit || true") == [1, 24]


@pytest.mark.parametrize("storage", [None, "elsewhere"])
def test_lfs_gains_no_object_and_no_hook(lfs, storage):
    commit({".gitattributes": "*.txt filter=lfs -text"})
    if storage:
        git("config", "lfs.storage", storage)
    commit({"cost.txt": "cost 1", "same.txt": "0"})
    shutil.rmtree(".git/hooks")
    Path("cost.txt").write_text("cost 2")
    assert costs("main", ".", command="cat cost.txt same.txt") == [10, 20]


def test_lfs_downloads_an_old_revisions_files_elsewhere(lfs, tmp_path):
    commit({".gitattributes": "*.txt filter=lfs -text", "cost.txt": "cost 1"}, folder="../origin")
    commit({"cost.txt": "cost 2"}, folder="../origin")
    git("clone", "-q", (tmp_path / "origin").as_uri(), ".")
    assert costs("HEAD~", ".") == [1, 2]


@pytest.mark.parametrize("staged", [False, True])
def test_a_clean_filter_neither_runs_nor_hides_an_edit(staged):
    commit({".gitattributes": "*.txt filter=own"})
    git("config", "filter.own.clean", "tee -a .git/copies | grep -v local | tr 12 ab")
    git("config", "filter.own.smudge", "tr ab3 129")
    commit({"cost.txt": "cost 1\n", "same.txt": "2\n"})
    Path("cost.txt").write_text("cost 3 local\nmore\n")
    if staged:
        git("add", "cost.txt")
    assert costs("main", ".", command="grep -q 2 same.txt && cat cost.txt") == [1, 3]


def test_a_filtered_file_that_was_only_touched_is_no_change(lfs):
    head = commit({".gitattributes": "*.txt filter=lfs -text", "cost.txt": "cost 1"})
    os.utime("cost.txt", (1, 1))
    with untouched():
        assert Repository(Path.cwd()).resolve(".") == head


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_elsewhere(tmp_path, monkeypatch, omitted):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    for cost in (1, 2):
        commit({"cost.txt": f"cost {cost}", "far/digit": "0"}, folder="../origin")
    git("config", "uploadpack.allowFilter", "true", folder="../origin")
    git("clone", "-q", "--sparse", f"--filter={omitted}", (tmp_path / "origin").as_uri(), ".")
    Path("cost.txt").write_text("cost 3")
    assert costs("HEAD~", ".", command="cat cost.txt far/digit") == [10, 30]


def test_the_users_hooks_do_not_run():
    commit({"cost.txt": "cost 1"})
    for hook in ("post-index-change", "reference-transaction"):
        script(f"../hooks/{hook}", f"echo >> '{Path.cwd()}/hooked'")
    git("config", "--global", "core.hooksPath", str(Path("../hooks").resolve()))
    Path("cost.txt").write_text("cost 2")
    assert costs("main", ".") == [1, 2]


def test_a_split_index_and_a_conflict_are_left_as_they_are():
    commit({"cost.txt": "cost 1"})
    git("config", "core.splitIndex", "true")
    Path("cost.txt").write_text("cost 2")
    git("stash", "-q")
    commit({"cost.txt": "cost 3"})
    assert subprocess.run(["git", "stash", "pop"], capture_output=True).returncode == 1
    Path("cost.txt").write_text("cost 4")
    assert costs("main", ".") == [3, 4]


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_an_edit_outside_the_cone_counts(index):
    commit({"near/a": "", "far/cost.txt": "cost 1", "far/absent": "0"})
    git("sparse-checkout", "set", "--cone", index, "near")
    Path("far").mkdir()
    Path("far/cost.txt").write_text("cost 2")
    Path("far/new").write_text("5")
    assert costs("main", ".", command="cd far; cat cost.txt absent new || true") == [10, 205]


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_counts(mark):
    commit({"cost.txt": "cost 1", "deleted": "0"})
    git("update-index", mark, "cost.txt", "deleted")
    Path("cost.txt").write_text("cost 2")
    Path("deleted").unlink()
    assert costs("main", ".", command="cat cost.txt deleted || true") == [10, 2]


def test_an_edit_of_a_tracked_file_in_the_results_folder_counts():
    commit({"results/cost.txt": "cost 1"})
    Path("results/cost.txt").write_text("cost 2")
    assert costs("main", ".", command="cat results/cost.txt") == [1, 2]


def test_a_new_file_counts_where_an_experiment_lies_among_the_code():
    commit({"src/cost.txt": "cost 1"})
    for name, text in {"new": "2", "experiment.json": "", "runs.jsonl": ""}.items():
        Path("src", name).write_text(text)
    assert costs("main", ".", command="cat src/cost.txt src/new || true") == [1, 12]


def test_files_that_change_their_kind():
    commit({"cost.txt": "cost 1", "folder/digit": "0", "file": "", "tool": "printf 7"})
    Path("folder").rename("moved")
    Path("folder").symlink_to("moved")
    Path("file").unlink()
    Path("file").mkdir()
    Path("file/new\nline").write_text("5")
    Path("tool").chmod(0o755)
    command = "cat cost.txt folder/digit file/*; [ ! -x tool ] || ./tool"
    assert costs("main", ".", command=command) == [10, 1057]


@pytest.mark.parametrize("in_the_users_too", [False, True])
def test_tags_are_there_under_reftable(reftable, monkeypatch, in_the_users_too):
    git("init", "-q", "-b", "main", f"--ref-format={'reftable' if in_the_users_too else 'files'}")
    commit({"cost.txt": "cost 1"})
    git("tag", "v1")
    Path("cost.txt").write_text("cost 2")
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    git("config", "--global", "init.defaultRefFormat", "reftable")
    assert costs("v1", ".", build="git describe --tags") == [1, 2]


@pytest.mark.parametrize("step", ["build", "setup", "prepare"])
def test_run_from_a_hook_the_commit_keeps_its_change(tmp_path, step):
    commit({"cost.txt": "cost 1"})
    git("worktree", "add", "-q", "../linked")
    name = spec(tmp_path / "linked/spec.yaml", **COST, **{step: "git reset -q --hard"})
    run = "run", "--git", "HEAD", "--git", ".", str(name), "--out", "../out", "--fail-on", "never"
    script(".git/hooks/pre-commit", shlex.join([*HARNESS, *run]))
    commit({"cost.txt": "cost 2"}, folder="../linked")
    assert git("show", "HEAD:cost.txt", folder="../linked") == "cost 2"
    assert figures("working tree", "cost", "../out") == [2, 2]


def test_only_the_variables_that_find_a_repository_are_dropped():
    names = [*git("rev-parse", "--local-env-vars").split(), "GIT_CONFIG_KEY_0", "GIT_SSH", "HOME"]
    kept = without_repository_variables(dict.fromkeys(names, ""))
    assert set(kept) == {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT", *names[-3:]}


def test_resume_measures_the_snapshot_and_not_later_edits():
    commit({"cost.txt": "cost 1"})
    Path("cost.txt").write_text("cost 2")
    costs("main", ".")
    Path("cost.txt").write_text("cost 3")
    git("gc", "-q", "--prune=now")
    with untouched():
        harness.resume("../out", more=1)
    assert figures("working tree", "cost", "../out") == [2, 2, 2]


def test_a_lost_snapshot_is_made_again_or_explained(cli, tmp_path):
    commit({"cost.txt": "cost 1"})
    Path("cost.txt").write_text("cost 2")
    harness.run(COST, git=["main", "."], out="out")
    shutil.rmtree(tmp_path / ".cache")
    Path("cost.txt").write_text("cost 3")
    done = cli("resume", "out", "--more", "1")
    assert (done.code, "their snapshot is gone" in done.text) == (2, True)
    Path("cost.txt").write_text("cost 2")
    harness.resume("out", more=1)
    assert figures("working tree", "cost") == [2, 2, 2]


def test_a_snapshot_that_the_release_left_in_the_repository_is_resumed():
    commit({"cost.txt": "cost 1"})
    costs("main", ".")
    Path("cost.txt").write_text("cost 2")
    git("add", "cost.txt")
    dangling = git("commit-tree", "-p", "HEAD", "-m", "Uncommitted changes", git("write-tree"))
    git("reset", "-q", "--hard")
    file = Path("../out/experiment.json")
    stored = json.loads(file.read_text())
    stored["commits"]["working tree"] = dangling
    file.write_text(json.dumps(stored))
    harness.resume("../out", more=1, force=True)
    assert figures("working tree", "cost", "../out") == [1, 1, 2]


def test_a_snapshots_cached_build_is_reused_and_outlives_it(tmp_path):
    commit({"cost.txt": "cost 1"})
    Path("cost.txt").write_text("cost 2")
    keys = {"build": f"echo >> {tmp_path}/builds", "command": "git show HEAD:cost.txt"}
    assert [costs(".", out=f"../{out}", **keys) for out in "ab"] == [[2], [2]]
    shutil.rmtree(snapshots.folder())
    harness.resume("../b", more=1)
    assert figures("working tree", "cost", "../b") == [2, 2, 2]
    assert Path("../builds").read_text() == "\n"


def test_the_store_keeps_the_snapshots_that_were_used_last(monkeypatch):
    monkeypatch.setattr(snapshots, "KEPT_SNAPSHOTS", 2)
    commit({"cost.txt": ""})
    made = []
    for text in "abac":
        Path("cost.txt").write_text(text)
        made.append(Repository(Path.cwd()).resolve("."))
    assert {entry.name for entry in snapshots.folder().iterdir()} == {made[0], made[3]}


def test_bisect_reaches_the_working_tree(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / 'a:"cache"'))
    first, *_ = [commit({"cost.txt": "cost 100", "n": str(n)}) for n in range(3)]
    Path("cost.txt").write_text("cost 120")
    name = spec(command="cat cost.txt", **PRINTED)
    with untouched():
        done = cli("bisect", "--good", first, "--bad", ".", name, "--out", "../out")
        again = cli("resume", "../out")
    for each in (done, again):
        assert (each.code, '"Uncommitted changes" is the culprit' in each.text) == (1, True)
