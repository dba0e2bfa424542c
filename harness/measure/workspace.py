"""Getting a machine ready for a workload: builds, setups, and the checks on what was built."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from harness.errors import UsageError
from harness.measure.builds import Builds, Site
from harness.measure.cache import folder_name
from harness.measure.commands import Recipe, recipe_for, shell_for
from harness.measure.file_watch import Accesses, FileWatch, tree
from harness.measure.programs import Inspector, words_of
from harness.measure.provenance import Overwrites, Revisions
from harness.measure.python_paths import import_variables
from harness.measure.services import free_port
from harness.measure.steps import READY_SECONDS, Steps
from harness.model import Caveat
from harness.names import some
from harness.outputs import loss_by_writing
from harness.spec.jobs import SINKS, Job
from harness.spec.template import files_read, fill_words, placeholders, words_in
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
        self.files = FileWatch()
        stack.callback(self.files.close)
        self.overwrites = Overwrites(self.files)
        self.builds = Builds(
            workload,
            commits,
            self.steps,
            environment,
            self.scratch,
            checkouts,
            self.overwrites.noting,
        )
        self.revisions: Revisions | None = None
        self.recipes: dict[Key, Recipe] = {}
        self.caveats: list[Caveat] = []
        self.inspector = Inspector()
        self.server_accesses: dict[str, Accesses] = {}  # What each service opened as it started.
        self._imports: dict[tuple[Path, str], dict[str, str]] = {}
        self._ports: dict[str, int] = {}
        self._setups: dict[str, str] = {}
        self._cleanups: dict[str, list[Recipe]] = {}  # By what their setup did.

    def build(self) -> None:
        jobs = self.workload.jobs
        if len({repr((j.steps["build"], j.steps["setup"], j.env)) for j in jobs}) > 1 or any(
            job.mentions("variant", "build", "setup") for job in jobs
        ):
            self.files.add(tree(self.workload.folder))
            steps = (step for job in jobs for step in (*job.steps["build"], *job.steps["setup"]))
            words = {word for step in set(steps) for word in words_in(step)}
            self.files.add({Path(word).parent for word in words if word.startswith("/")})
        for _, group in groupby(jobs, key=lambda job: job.benchmark):
            alike = list(group)
            shell = shell_for(alike, self.workload.spec.shell)
            for index in range(self.workload.design.builds):
                for job in alike:
                    recipe = self._recipe(job, self.builds.site(job, index), shell)
                    self.recipes[job.benchmark, job.variant, index] = recipe
                    self.inspector.note(recipe)
        self.inspector.refuse_overwrites("build")
        self._refuse_losses()
        self.caveats += self.inspector.twins()
        if names := list(self.builds.reused):
            message = f"The build of {some(names)} is an earlier one, from the cache (--no-cache)."
            self.caveats.append(Caveat("reused", message))
        if any(recipe.site.root for recipe in self.recipes.values()):
            tree_root, folder = self.builds.repository.root, self.workload.folder
            self.revisions = Revisions(self.files, tree_root, folder, self.environment)
            for recipe in self.recipes.values():
                self.revisions.add(recipe)

    def set_up(self) -> None:
        self._stack.callback(self._tear_down)
        failures: dict[str, str] = {}
        for key, recipe in self.recipes.items():
            job, site = recipe.job, recipe.site
            if site.failure:
                continue
            steps = [
                fill_words(s, recipe.values) for k in ("setup", "cleanup") for s in job.steps[k]
            ]
            env = recipe.place("").env
            setup = repr((steps, site.folder, env)) if steps else job.variant
            server = job.serve and repr((job.variant, fill_words(job.serve, recipe.values), env))
            recipe = replace(recipe, setup=setup, server=server or "")
            if (name := repr((job.variant, steps, site.folder))) not in failures:
                failures[name] = self._set_up(recipe) if steps else ""
                self._setups[name] = setup
            recipe = replace(recipe, setup=self._setups[name])
            self.inspector.note(recipe)
            if (started := repr((name, server))) not in failures:
                failures[started] = failures[name] or self._serve(recipe)
            self.recipes[key] = replace(recipe, site=replace(site, failure=failures[started]))
        # One that had no setup may well run what another's made.
        if all(job.steps["setup"] for job in self.workload.jobs):
            self.inspector.refuse_overwrites("setup")

    def _set_up(self, recipe: Recipe) -> str:
        self.steps.announce(f"setting up {recipe.job.variant}")
        job, alike = recipe.job, self._cleanups.setdefault(recipe.setup, [])
        with self.overwrites.noting(job, "setup", recipe.setup):
            failure = self.steps.run("setup", job.steps["setup"], recipe.place(recipe.setup))
            if failure and alike:
                # In hyperfine, a setup such as `mkdir d` never meets what the same one has left.
                self._clean_up([alike.pop()])
                failure = self.steps.run("setup", job.steps["setup"], recipe.place(recipe.setup))
        shared = recipe.setup in self.server_accesses
        alike.append(recipe)
        self.server_accesses[recipe.setup] = Accesses()
        if service := self.steps.services.get(recipe.setup):
            service.shared = shared
            self.server_accesses[recipe.setup] = self.overwrites.latest
        return failure

    def _serve(self, recipe: Recipe) -> str:
        job, server = recipe.job, None
        if not (job.serve or job.steps["ready"]):
            return ""
        self.files.take()
        place = replace(recipe.place(recipe.server), folder=recipe.launch.cwd)
        if job.serve:
            self.steps.announce(f"starting the server of {job.variant}")
            server = self.steps.services.get(recipe.server) or self.steps.serve(job.serve, place)
        told = any("port" in placeholders(each) for each in (job.serve or "", *job.env.values()))
        port = recipe.values["port"] if told else None
        seconds = max(READY_SECONDS, job.timeout or 0)
        place = replace(place, owner=recipe.setup)
        failure = self.steps.await_ready(job.steps["ready"], place, server, port, seconds)
        self.server_accesses.setdefault(recipe.server, self.files.take())
        return failure

    def _tear_down(self) -> None:
        for service in self.steps.services.values():
            service.stop()
        for alike in reversed(self._cleanups.values()):
            self._clean_up(alike)

    def _clean_up(self, alike: list[Recipe]) -> None:
        """The same cleanup again may well find nothing left to do."""
        failures = [
            self.steps.run("cleanup", each.job.steps["cleanup"], each.place(each.setup))
            for each in alike
        ]
        if all(failures):
            message = f"{alike[0].job.variant} was measured, but {failures[0]}"
            self.caveats.append(Caveat("cleanup", message))

    def _refuse_losses(self) -> None:
        written = {
            each.launch.stdout for each in self.recipes.values() if each.job.output not in SINKS
        }
        if not written:
            return
        inputs = [Path(self.workload.source.name)]
        for recipe in self.recipes.values():
            inputs.append(Path(recipe.launch.stdin))
            inputs += (Path(recipe.launch.cwd, name) for name in files_read(words_of(recipe)))
        for target in written:
            if loss := loss_by_writing(Path(target), inputs):
                raise UsageError(f"output: {os.path.relpath(target)}: {loss}")

    def _recipe(self, job: Job, site: Site, shell: list[str]) -> Recipe:
        spec, own = self.workload.spec, self.scratch / folder_name(job.variant)
        values = self.builds.values(job, site) | {"result": f"{own}.result.json"}
        if "port" in placeholders(repr(job)):
            server = repr((job.variant, job.serve, dict(job.env), site.build))
            if server not in self._ports:
                self._ports[server] = free_port(self._ports.values())
            values["port"] = str(self._ports[server])
        reads = spec.check or job.parse or self.workload.printed_metrics
        stdout = f"{own}.out" if reads else self._pipe() if job.output == "pipe" else os.devnull
        recipe = recipe_for(job, site, values, shell, (stdout, f"{own}.err"), self.environment)
        if not site.root:
            return recipe
        scripts = [w for w in words_of(recipe) if w.endswith(".py")]
        if (key := (site.root, repr(scripts))) not in self._imports:
            working_tree = self.builds.repository.root
            self._imports[key] = import_variables(
                site.root, working_tree, scripts, self.environment
            )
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
