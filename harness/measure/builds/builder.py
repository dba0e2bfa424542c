"""Checking out and building each variant in a place of its own."""

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from string import Template

from harness.files import digest
from harness.measure.builds import cache
from harness.measure.builds.git import Repository
from harness.measure.schedule import derive_seed
from harness.measure.steps import Place, Steps
from harness.spec.jobs import Job, is_build_variable
from harness.spec.template import files_read, fill, fill_words, words_in
from harness.spec.workload import Workload

# These differ from one shell or job to the next, and source files hold them as plain words.
_PASSING = re.compile(r"_|PWD|OLDPWD|SHLVL|HOSTNAME|COLUMNS|LINES|TERM|HARNESS_\w+|SSH_\w+")
_NOT_BUILT_FROM = [f":(top,exclude){each}" for each in (".github", ".gitlab-ci.yml", "*.md")]


@dataclass(frozen=True)
class Build:
    """`folder` is the spec's own, or the matching one in a revision's checkout, which is `root`."""

    folder: Path
    output: Path
    seed: int
    root: Path | None = None
    failure: str = ""
    identity: str = ""  # The same for builds that do the same.
    installs: bool = False  # It wrote programs elsewhere, which the cache would not bring back.
    seconds: float | None = None


class Builder:
    def __init__(
        self,
        workload: Workload,
        commits: Mapping[str, str],
        steps: Steps,
        environment: Mapping[str, str],
        scratch: Path,
        stack: ExitStack,
        watched: Callable[[Job, Build, Callable[[], str]], Build],
    ) -> None:
        self._watched = watched
        self.reused: dict[str, None] = {}  # The variants whose build an earlier experiment made.
        self._made: set[str] = set()
        self._workload, self._commits, self._steps = workload, commits, steps
        self._environment, self._scratch, self._stack = environment, scratch, stack
        self._builds: dict[str, Build] = {}
        self._failures: dict[str, str] = {}  # By distinct build command, which runs once.
        self._seconds: dict[str, float] = {}  # By the same.

    @cached_property
    def repository(self) -> Repository:
        return Repository.around(self._workload.folder)

    def values(self, job: Job, built: Build) -> dict[str, str]:
        """Returns what `{build}` and the like stand for. A run has its own seed and replication."""
        return {
            "variant": job.variant,
            "build": str(built.output),
            "checkout": str(built.folder),
            "spec_dir": str(self._workload.folder),
            "build_seed": str(built.seed),
            "seed": str(built.seed),
            "replication": "0",
        }

    def of(self, job: Job, index: int, own_steps: Steps | None = None) -> Build:
        """Returns the job's build, and makes it first if that is not yet done.

        With `own_steps` it may run beside other variants' builds, and nobody watches its files.
        """
        steps, text = job.steps["build"], repr(job.steps["build"])
        seed = derive_seed(self._workload.design.seed, "build", index)
        env = {k: v for k, v in job.env.items() if k in text or is_build_variable(k)}
        key = cache.folder_name(job.variant, steps, env, index)
        if key not in self._builds:
            if job.variant in self._commits:
                self._builds[key] = self._revision(job, seed)
            else:
                built = Build(self._workload.folder, self._scratch / key, seed)
                self._builds[key] = self._make(job, built, own_steps)
        return self._builds[key]

    def _revision(self, job: Job, seed: int) -> Build:
        commit = self._commits[job.variant]
        within = self._workload.folder.relative_to(self.repository.root)
        made: list[Build] = []

        def build_in(entry: Path) -> Build:
            root = entry / "source"
            cached = Build(root / within, entry / "build", seed, root)
            return made[0] if made else replace(cached, seconds=cache.seconds_of(entry))

        def build(entry: Path) -> bool:
            self._steps.announce(f"checking out {job.variant}")
            self.repository.check_out(commit, entry / "source")
            build_in(entry).folder.mkdir(parents=True, exist_ok=True)
            made.append(self._make(job, build_in(entry)))
            cache.note_seconds(entry, made[0].seconds)
            self._made.add(name)
            return not (made[0].failure or made[0].installs)

        steps = job.steps["build"]
        seeded = self._workload.design.builds > 1 or any(
            job.mentions(name, "build") for name in ("seed", "build_seed")
        )
        # A bare checkout is not worth keeping, nor a build that the commit does not determine.
        kept = steps and self._workload.spec.cache and not job.mentions("spec_dir", "build")
        name = cache.folder_name(
            commit,
            str(within),
            steps,
            dict(job.env),
            seeded and seed,
            job.mentions("variant", "build") and job.variant,
            cache.toolchain(self._environment),
            kept and self._outside_inputs(job, commit),
        )
        if kept:
            entry = self._stack.enter_context(cache.cached(name, build))
            if name not in self._made:
                self.reused[job.variant] = None
            return build_in(entry)
        build(entry := self._scratch / cache.folder_name(name, len(self._builds)))
        return build_in(entry)

    def _outside_inputs(self, job: Job, commit: str) -> list[object]:
        """The variables that the build or its revision's files name, and files named in full."""
        text = repr((job.steps["build"], dict(job.env)))
        names = sorted(filter(str.isidentifier, self._environment))
        patterns = (word for name in names if not _PASSING.fullmatch(name) for word in ("-e", name))
        search = "grep", "-ohwIF", *patterns, commit, "--", ":/", *_NOT_BUILT_FROM
        used = {
            *re.findall(r"\w+", text),
            *(self.repository.including(commit).ask(*search) or "").split(),
        }
        values = [(name, self._environment[name]) for name in names if name in used]
        words = (word for step in job.steps["build"] for word in files_read(words_in(step)))
        paths = (Template(word).safe_substitute(self._environment) for word in words)
        files = sorted(filter(os.path.isfile, filter(os.path.isabs, paths)))
        return [values, [(name, digest(Path(name))) for name in files]]

    def _make(self, job: Job, built: Build, own_steps: Steps | None = None) -> Build:
        built.output.mkdir(parents=True, exist_ok=True)
        steps, values = job.steps["build"], self.values(job, built)
        env = {name: fill(value, values) for name, value in job.env.items()}
        env["HARNESS_SEED"] = str(built.seed)
        key = repr(([fill_words(step, values) for step in steps], env, built.folder))
        if steps and key not in self._failures:
            self._steps.announce(f"building {job.variant}")
            # A daemon that a build leaves, as Gradle's does, is no part of any variant.
            place = Place(job.variant, "builds", values, env, built.folder)

            def run() -> str:
                started = time.perf_counter()
                failure = (own_steps or self._steps).run("build", steps, place)
                self._seconds[key] = time.perf_counter() - started
                return failure

            built = replace(built, identity=key)
            built = replace(built, failure=run()) if own_steps else self._watched(job, built, run)
            self._failures[key] = built.failure
        failure, seconds = self._failures.get(key, ""), self._seconds.get(key)
        return replace(built, failure=failure, identity=key, seconds=seconds)
