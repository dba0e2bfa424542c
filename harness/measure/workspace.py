"""Getting a machine ready for a workload: builds, setups, and the checks on what was built."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from harness.measure.builds import Builds, Site
from harness.measure.cache import folder_name
from harness.measure.commands import Recipe, recipe_for, shell_for
from harness.measure.programs import Inspector, words_of
from harness.measure.python_paths import import_variables
from harness.measure.steps import Steps
from harness.model import Caveat
from harness.spec.jobs import Job
from harness.spec.template import fill, fill_words
from harness.spec.workload import Workload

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
        self.inspector = Inspector()
        self._imports: dict[tuple[Path, str], dict[str, str]] = {}

    def build(self) -> None:
        for _, group in groupby(self.workload.jobs, key=lambda job: job.benchmark):
            jobs = list(group)
            shell = shell_for(jobs, self.workload.spec.shell)
            for index in range(self.workload.design.builds):
                for job in jobs:
                    recipe = self._recipe(job, self.builds.site(job, index), shell)
                    self.recipes[job.benchmark, job.variant, index] = recipe
                    self.inspector.note(recipe)
        self.inspector.refuse_overwrites("build")
        self.caveats += self.inspector.twins()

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
            self.inspector.note(recipe)
        # One that had no setup may well run what another's made.
        if all(job.steps["setup"] for job in self.workload.jobs):
            self.inspector.refuse_overwrites("setup")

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
        self.inspector.refuse_working_tree(recipe, self.builds.repository.root)
        scripts = [w for w in words_of(recipe) if w.endswith(".py")]
        if (key := (site.root, repr(scripts))) not in self._imports:
            tree = self.builds.repository.root
            self._imports[key] = import_variables(site.root, tree, scripts, self.environment)
        ours, env = self._imports[key], dict(recipe.launch.env)
        if "PYTHONPATH" in env and "PYTHONPATH" in ours:
            env["PYTHONPATH"] += os.pathsep + ours["PYTHONPATH"]
        env = ours | env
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
