"""Getting a machine ready for a workload: builds, setups, and the checks on what was built."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from harness.errors import UsageError
from harness.measure.builds import Builds, Site
from harness.measure.cache import folder_name
from harness.measure.commands import Recipe, recipe_for, shell_for
from harness.measure.programs import Digests, words_of
from harness.measure.python_paths import import_variables
from harness.measure.steps import Steps
from harness.model import Caveat
from harness.names import some
from harness.spec.jobs import Job
from harness.spec.template import fill, fill_words
from harness.spec.workload import Workload, overwritten

Key = tuple[str, str, int]  # The benchmark, the variant and which of its builds.


class Workspace:
    """Closing `stack` runs the cleanups, ends every process and removes what is not cached."""

    def __init__(
        self,
        workload: Workload,
        commits: Mapping[str, str],
        environment: Mapping[str, str],
        stack: ExitStack,
        announce: Callable[[str], None],
    ) -> None:
        self.workload, self.environment, self._stack = workload, environment, stack
        scratch = tempfile.TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True)
        self.scratch = Path(stack.enter_context(scratch)).resolve()
        checkouts = stack.enter_context(ExitStack())  # They go only after every process has.
        self.steps = Steps(environment, self.scratch, stack, announce)
        self.builds = Builds(workload, commits, self.steps, environment, self.scratch, checkouts)
        self.recipes: dict[Key, Recipe] = {}
        self.caveats: list[Caveat] = []
        self._digests = Digests()
        self._imports: dict[tuple[Path, str], dict[str, str]] = {}

    def build(self) -> None:
        built: dict[Key, dict[Path, str]] = {}
        for _, group in groupby(self.workload.jobs, key=lambda job: job.benchmark):
            jobs = list(group)
            shell = shell_for(jobs, self.workload.spec.shell)
            for index in range(self.workload.design.builds):
                for job in jobs:
                    key = job.benchmark, job.variant, index
                    self.recipes[key] = self._recipe(job, self.builds.site(job, index), shell)
                    built[key] = self.programs(self.recipes[key])
        self._refuse_overwrites(built)
        self._point_out_twins(built)

    def digests(self, *, scripts_only: bool) -> dict[str, str]:
        """One for each variant's programs. Only scripts can be expected to agree across hosts."""
        found: dict[str, set[str]] = {name: set() for name in self.workload.design.variants}
        for recipe in self.recipes.values():
            # A commit pins its checkout, whose builds need not be the same to the byte.
            pinned = recipe.site.root.parent if recipe.site.root else None
            for path, digest in self.programs(recipe).items():
                if pinned not in path.parents and (not scripts_only or _is_script(path)):
                    found[recipe.job.variant].add(digest)
        return {variant: folder_name(*sorted(each)) for variant, each in found.items()}

    def set_up(self) -> None:
        failures: dict[str, str] = {}
        for key, recipe in self.recipes.items():
            job, site = recipe.job, recipe.site
            steps = job.steps["setup"], job.steps["cleanup"]
            if site.failure or not any(steps):
                continue
            filled = [fill_words(step, recipe.values) for kind in steps for step in kind]
            if (name := repr((job.variant, filled, site.folder))) not in failures:
                self._stack.callback(self._clean_up, recipe)
                self.steps.announce(f"setting up {job.variant}")
                failures[name] = self._once("setup", recipe)
            self.recipes[key] = replace(recipe, site=replace(site, failure=failures[name]))

    def programs(self, recipe: Recipe) -> dict[Path, str]:
        words = words_of(fill_words(recipe.job.command, recipe.values))
        return self._digests.of(words, Path(recipe.launch.cwd))

    def _once(self, kind: str, recipe: Recipe) -> str:
        env = {name: fill(value, recipe.values) for name, value in recipe.launch.env.items()}
        return self.steps.run(kind, recipe.job.steps[kind], recipe.values, env, recipe.site.folder)

    def _clean_up(self, recipe: Recipe) -> None:
        if failure := self._once("cleanup", recipe):
            self.caveats.append(
                Caveat("cleanup", f"{recipe.job.variant} was measured, but {failure}")
            )

    def _recipe(self, job: Job, site: Site, shell: list[str]) -> Recipe:
        spec, own = self.workload.spec, self.scratch / folder_name(job.variant)
        values = self.builds.values(job, site) | {"result": f"{own}.result.json"}
        reads = spec.check or job.parse or self.workload.printed_metrics
        stdout = f"{own}.out" if reads else self._pipe() if job.output == "pipe" else os.devnull
        recipe = recipe_for(job, site, values, shell, (stdout, f"{own}.err"), self.environment)
        if not site.root:
            return recipe
        scripts = [w for w in words_of(fill_words(job.command, values)) if w.endswith(".py")]
        if (key := (site.root, repr(scripts))) not in self._imports:
            tree = self.builds.repository.root
            self._imports[key] = import_variables(site.root, tree, scripts, self.environment)
        env = self._imports[key] | dict(recipe.launch.env)
        return replace(recipe, launch=replace(recipe.launch, env=env))

    def _pipe(self) -> str:
        """A pipe that is read and thrown away, for programs that slack when they see /dev/null."""
        path = self.scratch / "pipe"

        def drain(descriptor: int) -> None:
            with suppress(OSError), open(descriptor, "rb", buffering=0) as pipe:
                while pipe.read(2**16):
                    pass

        if not path.exists():
            os.mkfifo(path)
            self._stack.callback(os.close, os.open(path, os.O_RDWR))  # Keeps it open between runs.
            threading.Thread(target=drain, args=(os.open(path, os.O_RDONLY),), daemon=True).start()
        return str(path)

    def _refuse_overwrites(self, built: dict[Key, dict[Path, str]]) -> None:
        for key, programs in built.items():
            now = self.programs(self.recipes[key])
            for path, digest in programs.items():
                if now.get(path) != digest:
                    culprits = (other for other in built if built[other].get(path) == now.get(path))
                    other = next(culprits, key)
                    names = (key[1], other[1]) if key[1] != other[1] else (key[0], other[0])
                    raise UsageError(f"{path.name}: {overwritten(*names)}")

    def _point_out_twins(self, built: dict[Key, dict[Path, str]]) -> None:
        twins: dict[object, list[str]] = defaultdict(list)
        for (benchmark, variant, index), programs in built.items():
            recipe = self.recipes[benchmark, variant, index]
            job = recipe.job
            compiled = [digest for path, digest in programs.items() if not _is_script(path)]
            if compiled and job.steps["build"] and not recipe.site.failure and index == 0:
                twins[benchmark, repr((compiled, job.command, job.env, job.stdin))].append(variant)
        for names in dict.fromkeys(tuple(each) for each in twins.values() if len(each) > 1):
            message = f"The builds of {some(names)} made identical programs, byte for byte."
            self.caveats.append(Caveat("identical", message))


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return b"\0" not in file.read(512)
