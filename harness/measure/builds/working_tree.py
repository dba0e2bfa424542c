"""Making a commit of the working tree, in an index and an object folder of our own."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from harness.errors import UsageError
from harness.files import BISECTION_FILE, EXPERIMENT_FILE, RUNS_FILE, cache_folder
from harness.measure.builds import snapshots

if TYPE_CHECKING:
    from harness.measure.builds.git import Repository

SUBMODULE_MODE = "160000"
# Fixed, so that the same changes always make the same commit and find their cached build.
_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "harness"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00:00Z"))
}


class _IndexEntry(NamedTuple):
    """A line of the index. `tag` is that of `git ls-files -v`."""

    tag: str
    mode: str
    content: str
    path: str


def snapshot(repository: "Repository", leave_out: Sequence[Path]) -> str:
    """HEAD, or a commit on top of it with the edits and the new files that are not ignored."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        (scratch / "pack").mkdir()
        commit = _commit(repository, [*leave_out, cache_folder(), scratch], scratch)
        if snapshots.packs(scratch):
            snapshots.keep(commit, scratch)
    return commit


def _commit(repository: "Repository", leave_out: Sequence[Path], scratch: Path) -> str:
    if not (head := repository.ask("rev-parse", "--verify", "HEAD")):
        raise UsageError(f"the repository {repository.root} has no commit; make one first")
    own = Path(tempfile.mkdtemp(dir=scratch))
    filtered = repository.writing_to(own)
    draft = filtered.without_filters()
    if (index := repository.path("index")).exists():
        shutil.copy2(index, own)  # With its time, by which git knows which entries to distrust.
    _add_edits(draft, head, sparse=repository.sparse)
    _update(draft, "--add", _new_files(draft, leave_out))
    _keep_unedited(draft, filtered, head, own)
    inner = (
        entry._replace(content=_commit(repository.inner(entry.path), leave_out, scratch))
        for entry in _entries(draft)
        if _is_repository(draft, entry)
    )
    _enter(draft, inner)
    tree = draft.git("write-tree", "--missing-ok")  # A partial clone lacks some files.
    if tree == draft.git("rev-parse", f"{head}^{{tree}}"):
        return head
    arguments = "commit-tree", "--no-gpg-sign", "-p", head, tree
    commit = draft.git(*arguments, stdin="Uncommitted changes", **_IDENTITY)
    pack = str(scratch / "pack" / commit)
    draft.git("pack-objects", "--quiet", "--revs", pack, stdin=f"{commit}\n^{head}\n")
    return commit


def _add_edits(draft: "Repository", head: str, *, sparse: bool) -> None:
    """Adds the edited files, also those that git was told to overlook."""
    entries = _entries(draft)
    staged = set(draft.listed("diff-index", "-z", "--cached", "--name-only", head, "--"))

    def is_doubtful(entry: _IndexEntry) -> bool:
        if sparse and entry.tag in "Ss" and not os.path.lexists(draft.root / entry.path):
            return False  # Outside the cone, and not deleted.
        return entry.tag != "H" or entry.path in staged

    # An entry that is made anew has no marks and no times, so git reads its file.
    _enter(draft, filter(is_doubtful, entries))
    # Git would otherwise run `git status` in each submodule, and with it the submodule's filters.
    _update(draft, "--skip-worktree", (e.path for e in entries if _is_repository(draft, e)))
    draft.git("add", "--update")


def _new_files(draft: "Repository", leave_out: Sequence[Path]) -> list[str]:
    """Without the experiments among them, which are no change to the code."""
    found = [Path(name) for name in draft.listed("ls-files", "-z", "-o", "--exclude-standard")]
    ours = {path.parent for path in found if _describes_an_experiment(draft.root / path)}
    if ours:  # Beside tracked files, a new one may well be code.
        ours -= {folder for entry in _entries(draft) for folder in Path(entry.path).parents}
    ours |= {path.relative_to(draft.root) for path in leave_out if draft.root in path.parents}
    return [str(path) for path in found if ours.isdisjoint((path, *path.parents))]


def _describes_an_experiment(path: Path) -> bool:
    if path.name == BISECTION_FILE:
        return any(path.parent.glob(f"step-*/{EXPERIMENT_FILE}"))
    return path.name == EXPERIMENT_FILE and path.with_name(RUNS_FILE).exists()


def _keep_unedited(draft: "Repository", filtered: "Repository", head: str, own: Path) -> None:
    """A file that is stored through a filter differs from HEAD's even where it was only touched."""
    raw = draft.listed("diff-index", "-z", "--cached", "--diff-filter=M", head, "--")
    before = {}
    for change, path in zip(raw[::2], raw[1::2], strict=True):
        old_mode, new_mode, content, *_ = change.removeprefix(":").split()
        if old_mode == new_mode and old_mode.startswith("100"):
            before[path] = _IndexEntry("H", old_mode, content, path)
    found = draft.listed("check-attr", "-z", "--stdin", "filter", stdin=_joined(before))
    paths = [p for p, name in zip(found[::3], found[2::3], strict=True) if name != "unspecified"]
    if not paths:
        return
    originals, index = own / "originals", {"GIT_INDEX_FILE": str(own / "originals.index")}
    filtered.git("read-tree", head, **index)
    prefix = f"--prefix={originals}/"
    filtered.git("checkout-index", prefix, "-z", "--stdin", stdin=_joined(paths), **index)
    same, _, _ = filecmp.cmpfiles(originals, draft.root, paths, shallow=False)
    _enter(draft, (before[path] for path in same))


def _is_repository(draft: "Repository", entry: _IndexEntry) -> bool:
    return entry.mode == SUBMODULE_MODE and (draft.root / entry.path / ".git").exists()


def _entries(draft: "Repository") -> list[_IndexEntry]:
    lines = (line.split("\t", 1) for line in draft.listed("ls-files", "-z", "-v", "--stage"))
    return [_IndexEntry._make([*fields.split()[:3], path]) for fields, path in lines]


def _enter(draft: "Repository", entries: Iterable[_IndexEntry]) -> None:
    if lines := _joined(f"{each.mode} {each.content}\t{each.path}" for each in entries):
        draft.git("update-index", "-z", "--index-info", stdin=lines)


def _update(draft: "Repository", option: str, paths: Iterable[str]) -> None:
    if lines := _joined(paths):
        draft.git("update-index", option, "-z", "--stdin", stdin=lines)


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\0" for line in lines)
