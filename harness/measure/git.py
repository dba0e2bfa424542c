"""Git revisions as folders. The user's working tree, index and refs are only ever read."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import HarnessError, UsageError

WORKING_TREE = "."
_SUBMODULE_MODE = "160000"
# A hook or an alias sets these for its own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PLAIN = ("core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "submodule.recurse")
# Fixed, so that the same changes always make the same commit and find their cached build.
_SNAPSHOT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "harness"), ("EMAIL", ""), ("DATE", "2000-01-01T00:00:00Z"))
}


class GitError(HarnessError):
    pass


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        try:
            return cls(Path(cls(folder).git("rev-parse", "--show-toplevel")))
        except GitError as error:
            raise UsageError(f"git revisions need a repository around {folder}: {error}") from error

    def git(self, *arguments: str, stdin: str = "", **variables: str) -> str:
        inherited = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        try:
            done = subprocess.run(
                ["git", *(word for key in _PLAIN for word in ("-c", f"{key}=false")), *arguments],
                cwd=self.root,
                env=inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"} | variables,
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
        """None where git has no answer."""
        try:
            return self.git(*arguments)
        except GitError:
            return None

    @property
    def shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, revision: str, leave_out: Sequence[Path] = ()) -> str:
        """The commit for a revision, for `.`, or for the merge base that `main...` stands for."""
        if revision == WORKING_TREE:
            return self._snapshot(leave_out)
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
        if not self.ask("cat-file", "-t", commit):
            raise UsageError(
                f"{self.root} no longer has the commit {commit}; fetch it, or start anew"
            )
        target.mkdir(parents=True, exist_ok=True)
        copy = Repository(target)
        object_format = self.git("rev-parse", "--show-object-format")
        copy.git("init", "--quiet", "--template=", f"--object-format={object_format}")
        own = target / ".git"
        (own / "objects/info").mkdir(exist_ok=True)
        (own / "objects/info/alternates").write_bytes(os.fsencode(self._path("objects")) + b"\n")
        if self.shallow:
            shutil.copy(self._path("shallow"), own)
        # Run here, where filters and the remote of a partial clone are configured.
        index = str(own / "index")
        self.git(
            f"--work-tree={target}", "read-tree", "-u", "--reset", commit, GIT_INDEX_FILE=index
        )
        copy.git("update-ref", "--no-deref", "HEAD", commit)
        tags = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        (own / "packed-refs").write_bytes(os.fsencode(tags and tags + "\n"))  # For `git describe`.
        for path, pinned in self._submodules(commit):
            inner = Repository(self.root / path)
            if (inner.root / ".git").exists() and inner.ask("cat-file", "-t", pinned):
                inner.check_out(pinned, target / path)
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

    def _snapshot(self, leave_out: Sequence[Path]) -> str:
        """A commit of the working tree, with new files but no ignored ones. No ref points to it."""
        head = self._commit("HEAD")
        inside = [path for path in leave_out if self.root in path.parents]
        # Git refuses to be told about an ignored path, even to leave it out.
        unignored = [path for path in inside if self.ask("check-ignore", str(path)) is None]
        skipped = [f":(exclude,literal){path.relative_to(self.root)}" for path in unignored]
        with tempfile.TemporaryDirectory() as scratch:
            index = str(Path(scratch, "index"))
            if self._path("index").exists():
                shutil.copy2(self._path("index"), index)
            self.git("add", "--all", "--", ".", *skipped, GIT_INDEX_FILE=index)
            for path, _ in self._submodules(self.git("write-tree", GIT_INDEX_FILE=index)):
                if (self.root / path / ".git").exists():
                    inner = Repository(self.root / path)._snapshot(leave_out)
                    entry = f"{_SUBMODULE_MODE},{inner},{path}"
                    self.git("update-index", "--cacheinfo", entry, GIT_INDEX_FILE=index)
            tree = self.git("write-tree", GIT_INDEX_FILE=index)
        if tree == self.git("rev-parse", f"{head}^{{tree}}"):
            return head
        message = "Uncommitted changes"
        return self.git(
            "commit-tree", "--no-gpg-sign", "-p", head, tree, stdin=message, **_SNAPSHOT_IDENTITY
        )

    def _submodules(self, tree: str) -> list[tuple[str, str]]:
        entries = (line.partition("\t") for line in self.git("ls-tree", "-rz", tree).split("\0"))
        return [
            (path, head.split()[2]) for head, _, path in entries if head.startswith(_SUBMODULE_MODE)
        ]

    def _path(self, name: str) -> Path:
        return self.root / self.git("rev-parse", "--git-path", name)
