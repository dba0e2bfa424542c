"""Git revisions as folders. The user's repository is only ever read."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from harness.errors import HarnessError, UsageError
from harness.measure.builds import snapshots
from harness.measure.builds.working_tree import SUBMODULE_MODE, snapshot

WORKING_TREE = "."
# Those of `git rev-parse --local-env-vars`, but for the two that carry the user's `git -c`.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    # A hook on the receiving side of a push has these too.
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
}
# Git neither asks, nor refreshes the index, nor fetches into a partial clone.
_READ_ONLY = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
# Every file is seen and written, and no hook or housekeeping runs.
_PLAIN = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "submodule.recurse=false",
    f"core.hooksPath={os.devnull}",
    "maintenance.auto=false",
    "gc.auto=0",
)
_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR")


class GitError(HarnessError):
    pass


def for_checkouts(environment: Mapping[str, str]) -> dict[str, str]:
    """Cargo would take one checkout's program for another's, in a folder that they share."""
    own = {name: "target" for name in environment if name in _CARGO_FOLDERS}
    return without_repository_variables(environment) | own


def without_repository_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """A hook or an alias sets these, and they would lead git from a checkout to the user's own."""
    return {k: v for k, v in environment.items() if k not in _REPOSITORY_VARIABLES}


@dataclass(frozen=True)
class Repository:
    root: Path
    settings: tuple[str, ...] = _PLAIN
    variables: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        try:
            return cls(Path(cls(folder).git("rev-parse", "--show-toplevel")))
        except GitError as error:
            raise UsageError(f"git revisions need a repository around {folder}: {error}") from error

    def inner(self, path: str) -> "Repository":
        return Repository(self.root / path)

    def git(self, *arguments: str, stdin: str = "", **variables: str) -> str:
        inherited = without_repository_variables(os.environ)
        try:
            done = subprocess.run(
                ["git", *(word for each in self.settings for word in ("-c", each)), *arguments],
                cwd=self.root,
                env={**inherited, **_READ_ONLY, **self.variables, **variables},
                input=os.fsencode(stdin),
                capture_output=True,
                check=False,
            )
        except OSError as error:
            raise GitError(f"git cannot be started: {error.strerror}") from error
        if done.returncode:
            raise GitError(os.fsdecode(done.stderr).strip())
        return os.fsdecode(done.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """Returns what a git command prints, or None if it fails."""
        try:
            return self.git(*arguments)
        except GitError:
            return None

    def listed(self, *arguments: str, stdin: str = "") -> list[str]:
        """The fields that a command prints under `-z`."""
        return self.git(*arguments, stdin=stdin).split("\0")[:-1]

    def path(self, name: str) -> Path:
        return self.root / self.git("rev-parse", "--git-path", name)

    @property
    def sparse(self) -> bool:
        as_set = replace(self, settings=())
        return as_set.ask("config", "--type=bool", "core.sparseCheckout") == "true"

    @property
    def shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    def writing_to(self, own: Path) -> "Repository":
        """This repository with its filters and remotes, but with `own` taking all that git writes.

        That is the index, new objects, what a partial clone fetches, and the files of Git LFS.
        """
        (own / "objects/info").mkdir(parents=True, exist_ok=True)
        (own / "objects/info/alternates").write_bytes(os.fsencode(self.path("objects")) + b"\n")
        # Git LFS borrows from the folder `lfs` beside each alternate object folder.
        lenders = {own / f"lfs/lenders/{n}/objects": each for n, each in enumerate(self._lfs())}
        for lender, storage in lenders.items():
            lender.mkdir(parents=True)
            lender.with_name("lfs").symlink_to(storage)
        variables = {
            "GIT_INDEX_FILE": str(own / "index"),
            "GIT_OBJECT_DIRECTORY": str(own / "objects"),
            "GIT_NO_LAZY_FETCH": os.environ.get("GIT_NO_LAZY_FETCH", "0"),
            **_alternates(list(lenders)),
        }
        return Repository(self.root, (*self.settings, f"lfs.storage={own / 'lfs'}"), variables)

    def _lfs(self) -> list[Path]:
        """Where LFS has files on this machine.

        That includes remotes that are folders, where it would look under our `lfs.storage` too.
        """
        shared = self.root / self.git("rev-parse", "--git-common-dir")
        found = [shared / (self.ask("config", "lfs.storage") or "lfs")]
        urls = self.ask("config", "--get-regexp", r"^(lfs|remote\..*)\.(lfs)?url$") or ""
        for line in urls.splitlines():
            remote = self.root / unquote(line.partition(" ")[2].removeprefix("file://"))
            found += [remote / "lfs", remote / ".git/lfs"]
        return list(filter(os.path.isdir, found))

    def without_filters(self) -> "Repository":
        """A clean filter may drop an edit, or copy the file into the repository as LFS does."""
        keys = self.listed("config", "-z", "--list", "--name-only")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        off = ("clean=", "smudge=", "process=", "required=false")
        return replace(self, settings=(*self.settings, *(f"{f}.{k}" for f in filters for k in off)))

    def including(self, *commits: str) -> "Repository":
        """This repository, which also sees those of the commits that are snapshots."""
        entries = filter(None, map(self._snapshot_of, commits))
        return replace(self, variables=_alternates(list(entries)))

    def resolve(self, revision: str, leave_out: Sequence[Path] = ()) -> str:
        """The commit for a revision, for `.`, or for the merge base that `main...` stands for."""
        if revision == WORKING_TREE:
            return snapshot(self, leave_out)
        if snapshots.find(revision):
            return revision
        if "..." not in revision:
            return self._commit(revision)
        sides = [self._commit(side or "HEAD") for side in revision.split("...", 1)]
        if base := self.ask("merge-base", *sides):
            return base
        raise UsageError(f"'{revision}' has no merge base with this branch{self.depth_hint()}")

    def depth_hint(self) -> str:
        return (
            "; this clone is shallow, so run `git fetch --unshallow` (in GitHub Actions, give"
            " actions/checkout `fetch-depth: 0`; in GitLab CI, set `GIT_DEPTH: 0`)"
        ) * self.shallow

    def check_out(self, commit: str, target: Path) -> None:
        """Make `target` a repository of its own that borrows this one's objects."""
        self._check_out(commit, target, self._snapshot_of(commit))

    def _snapshot_of(self, commit: str) -> Path | None:
        """Its entry in the store, which is made again if need be. None for an ordinary commit."""
        if not snapshots.find(commit) and not self._has(commit) and snapshot(self, ()) != commit:
            raise UsageError(
                f"{self.root} does not have the commit {commit}; fetch it. If it stood for"
                f" uncommitted changes, their snapshot is gone from {snapshots.folder()} and the"
                " working tree has changed since; undo those edits, or start anew"
            )
        return snapshots.find(commit)

    def _has(self, commit: str) -> bool:
        return self.ask("cat-file", "-t", commit) == "commit"

    def _check_out(self, commit: str, target: Path, entry: Path | None) -> None:
        target.mkdir(parents=True, exist_ok=True)
        copy, own = Repository(target), target / ".git"
        object_format = f"--object-format={self.git('rev-parse', '--show-object-format')}"
        # The tags are written as one file below, which no other format of refs reads.
        copy.git("init", "--quiet", "--template=", object_format, GIT_DEFAULT_REF_FORMAT="files")
        if self.shallow:
            shutil.copy(self.path("shallow"), own)
        source = self.writing_to(own)
        # Copied, since a cached build may outlive its snapshot.
        for file in (packs := snapshots.packs(entry, commit) if entry else []):
            shutil.copy(file, own / "objects/pack")
        base = copy.git("rev-parse", f"{commit}^") if packs else commit
        if not self._has(base):
            raise UsageError(f"{self.root} does not have the commit {base}; fetch it")
        fill = f"--work-tree={target}", "read-tree", "-u", "--reset", base
        source.git(*fill)
        if packs:  # The edits were stored as they are, so no filter may change them.
            source.without_filters().git(*fill, commit)
        shutil.rmtree(own / "lfs/lenders", ignore_errors=True)
        copy.git("update-ref", "--no-deref", "HEAD", commit)
        tags = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (own / "packed-refs").write_bytes(os.fsencode(tags and tags + "\n"))  # For `git describe`.
        for path, pinned in copy._submodules(commit):
            inner = self.inner(path)
            edited = entry and snapshots.packs(entry, pinned)
            if (inner.root / ".git").exists() and (edited or inner._has(pinned)):
                inner._check_out(pinned, target / path, entry)
            else:
                self._fetch_submodule(copy, path)

    def _fetch_submodule(self, copy: "Repository", path: str) -> None:
        origin = self.ask("config", "remote.origin.url") or str(self.root)
        try:
            update = "submodule", "update", "--init", "--recursive", "--", path
            copy.git("-c", f"remote.origin.url={origin}", *update)
        except GitError as error:
            raise UsageError(
                f"the submodule {path} is not to be had at this revision; run"
                f" `git submodule update --init --recursive`, then fetch in it\n{error}"
            ) from error

    def _commit(self, revision: str) -> str:
        def find(name: str) -> str | None:
            return self.ask("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

        if commit := find(revision):
            return commit
        if find(f"origin/{revision}"):
            fix = f"; did you mean 'origin/{revision}'?"
        else:
            name = shlex.quote(revision.removeprefix("origin/"))
            fix = self.depth_hint() or f"; check its spelling, or run `git fetch origin {name}`"
        raise UsageError(f"git knows no revision '{revision}'{fix}")

    def _submodules(self, tree: str) -> list[tuple[str, str]]:
        entries = (line.partition("\t") for line in self.listed("ls-tree", "-rz", tree))
        return [
            (path, head.split()[2]) for head, _, path in entries if head.startswith(SUBMODULE_MODE)
        ]


def _alternates(folders: Sequence[Path]) -> dict[str, str]:
    """Joins object folders for git, quoted as in C, since a colon would split a path."""
    escaped = (str(folder).replace("\\", "\\\\").replace('"', '\\"') for folder in folders)
    return {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(f'"{each}"' for each in escaped)}
