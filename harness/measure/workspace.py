"""Getting a machine ready for a workload: builds, setups, and the checks on what was built."""

import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

from harness.errors import UsageError
from harness.measure.builds.builder import Build, Builder
from harness.measure.builds.cache import folder_name
from harness.measure.builds.parallel import ParallelBuilds
from harness.measure.builds.products import built_by
from harness.measure.builds.python_paths import import_variables
from harness.measure.checks.file_watch import (
    Accesses,
    FileWatch,
    is_installed,
    nearest_folders,
    tree,
)
from harness.measure.checks.overwrites import Overwrites, shared_folders
from harness.measure.checks.programs import ProgramDigests, is_code, words_of
from harness.measure.checks.provenance import Revisions
from harness.measure.invocation import Invocation, invocation_for, shell_for
from harness.measure.schedule import Replication, Slot
from harness.measure.services import free_port
from harness.measure.steps import READY_SECONDS, Steps
from harness.model import Built, Caveat
from harness.names import some
from harness.outputs import loss_by_writing
from harness.spec.jobs import SINKS, Job
from harness.spec.template import fill_words, placeholders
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
        self.builder = Builder(
            workload,
            commits,
            self.steps,
            environment,
            self.scratch,
            checkouts,
            self._building,
        )
        self.revisions: Revisions | None = None
        self.invocations: dict[Key, Invocation] = {}
        self.caveats: list[Caveat] = []
        self.digests = ProgramDigests()
        self.server_accesses: dict[str, Accesses] = {}  # What each service opened as it started.
        self._imports: dict[tuple[Path, str], dict[str, str]] = {}
        self._ports: dict[str, int] = {}
        self._setups: dict[str, str] = {}
        self._cleanups: dict[str, list[Invocation]] = {}  # By what their setup did.
        self._outcomes: dict[str, str] = {}  # Why each setup or server failed, if it did.
        self._products: dict[tuple[str, int], Built | None] = {}
        self._parallel = ParallelBuilds(
            workload.spec.build_jobs, self._shared_folders, environment, self.scratch, announce
        )

    def build(self) -> None:
        jobs = self.workload.jobs
        if len({repr((j.steps["build"], j.steps["setup"], j.env)) for j in jobs}) > 1 or any(
            job.mentions("variant", "build", "setup") for job in jobs
        ):
            self.files.add(tree(self.workload.folder))
            self.files.add(shared_folders(jobs, self.environment))
        if any(job.git for job in jobs):
            self.files.add(shared_folders(jobs, self.environment))
            tree_root, folder = self.builder.repository.root, self.workload.folder
            self.revisions = Revisions(self.files, tree_root, folder, self.environment)
        for _, group in groupby(jobs, key=lambda job: job.benchmark):
            alike = list(group)
            shell = shell_for(alike, self.workload.spec.shell)
            for index in range(1 if self.workload.design.toggles else self.workload.design.builds):
                for job in alike:
                    invocation = self._invocation(job, self.builder.of(job, index), shell)
                    self.invocations[job.benchmark, job.variant, index] = invocation
                    self.digests.note(invocation)
        self.digests.refuse_overwrites("build")
        self._refuse_losses()
        self._note_products(self.invocations)
        self.caveats += [] if self.workload.design.toggles else self.digests.twins()
        if names := list(self.builder.reused):
            message = f"The build of {some(names)} is an earlier one, from the cache (--no-cache)."
            self.caveats.append(Caveat("reused", message))
        if self.revisions:
            for invocation in self.invocations.values():
                self.revisions.add(invocation)
        else:  # For the code that may read the seed, and for files that two runs would write.
            for folder in {Path(each.launch.cwd) for each in self.invocations.values()}:
                self.files.add(nearest_folders(folder))

    def provide(self, replication: Replication) -> set[Key]:
        """Builds and sets up the sets of toggles that are new. It returns their invocations."""
        new = {(s.variant, s.build): None for s in replication}
        if not (wanted := [each for each in new if each not in self._products]):
            return set()
        jobs = {name: self.workload.jobs_for(name) for name, _ in wanted}

        def build(name: str, index: int, steps: Steps) -> bool:
            return not any([self.builder.of(job, index, steps).failure for job in jobs[name]])  # noqa: C419

        self._parallel.run([partial(build, *each) for each in wanted])
        if why := self._parallel.obstacle:
            message = f"The builds ran one at a time, since {why} (see `build_jobs`)."
            self.caveats.append(Caveat("serial", message))
        self.files.complete, keys = False, []  # The watch ends with the first sets' first runs.
        for name, index in wanted:
            for job in jobs[name]:
                alike = [each for each in self.workload.jobs if each.benchmark == job.benchmark]
                shell = shell_for(alike, self.workload.spec.shell)
                keys.append(key := (job.benchmark, name, index))
                self.invocations[key] = self._invocation(job, self.builder.of(job, index), shell)
        self._note_products(keys)
        self._set_up_each(keys)
        return set(keys)

    def built(self, slot: Slot) -> Built | None:
        """What is stored with the first runs of a build."""
        design = self.workload.design
        is_early = slot.replication < design.builds or (slot.stage and not design.warmup)
        return self._products.get((slot.variant, slot.build)) if is_early else None

    def _note_products(self, keys: Iterable[Key]) -> None:
        design, builds = self.workload.design, defaultdict(list)
        for key in keys:
            builds[key[1:]].append(self.invocations[key])
        for build, invocations in builds.items():
            compared = bool(design.toggles or design.sweep)
            self._products[build] = built_by(invocations, compared=compared)

    def _shared_folders(self) -> Iterator[Path]:
        yield from tree(self.workload.folder, is_installed)
        yield from shared_folders(self.workload.jobs, self.environment)

    def _building(self, job: Job, built: Build, steps: Callable[[], str]) -> Build:
        if self.revisions and built.root:
            self.revisions.watch_checkout(built.root)
        with self.overwrites.noting(job, "build", built.identity):
            failure = steps()
        seen = self.overwrites.latest
        if self.revisions and built.root:
            self.revisions.refuse_build(job, built.root, seen)
        outside = (each for each in seen.written if built.output.parent not in each.parents)
        return replace(built, failure=failure, installs=any(map(is_code, outside)))

    def set_up(self) -> None:
        self._stack.callback(self._tear_down)
        self._set_up_each(list(self.invocations))
        # One that had no setup may well run what another's made.
        if all(job.steps["setup"] for job in self.workload.jobs):
            self.digests.refuse_overwrites("setup")

    def _set_up_each(self, keys: Sequence[Key]) -> None:
        failures = self._outcomes
        for key in keys:
            invocation = self.invocations[key]
            job, built = invocation.job, invocation.built
            if built.failure:
                continue
            steps = [
                fill_words(s, invocation.values) for k in ("setup", "cleanup") for s in job.steps[k]
            ]
            env = invocation.place("").env
            setup = repr((steps, built.folder, env)) if steps else job.variant
            server = job.serve and repr(
                (job.variant, fill_words(job.serve, invocation.values), env)
            )
            invocation = replace(invocation, setup=setup, server=server or "")
            if (name := repr((job.variant, steps, built.folder))) not in failures:
                failures[name] = self._set_up(invocation) if steps else ""
                self._setups[name] = setup
            invocation = replace(invocation, setup=self._setups[name])
            self.digests.note(invocation)
            if (started := repr((name, server))) not in failures:
                failures[started] = failures[name] or self._serve(invocation)
            self.invocations[key] = replace(
                invocation, built=replace(built, failure=failures[started])
            )

    def _set_up(self, invocation: Invocation) -> str:
        self.steps.announce(f"setting up {invocation.job.variant}")
        job, alike = invocation.job, self._cleanups.setdefault(invocation.setup, [])
        with self.overwrites.noting(job, "setup", invocation.setup):
            failure = self.steps.run(
                "setup", job.steps["setup"], invocation.place(invocation.setup)
            )
            if failure and alike:
                # In hyperfine, a setup such as `mkdir d` never meets what the same one has left.
                self._clean_up([alike.pop()])
                failure = self.steps.run(
                    "setup", job.steps["setup"], invocation.place(invocation.setup)
                )
        shared = invocation.setup in self.server_accesses
        alike.append(invocation)
        self.server_accesses[invocation.setup] = Accesses()
        if service := self.steps.services.get(invocation.setup):
            service.shared = shared
            self.server_accesses[invocation.setup] = self.overwrites.latest
        return failure

    def _serve(self, invocation: Invocation) -> str:
        job, server = invocation.job, None
        if not (job.serve or job.steps["ready"]):
            return ""
        self.files.take()
        place = replace(invocation.place(invocation.server), folder=invocation.launch.cwd)
        if job.serve:
            self.steps.announce(f"starting the server of {job.variant}")
            server = self.steps.services.get(invocation.server) or self.steps.serve(
                job.serve, place
            )
        told = any("port" in placeholders(each) for each in (job.serve or "", *job.env.values()))
        port = invocation.values["port"] if told else None
        seconds = max(READY_SECONDS, job.timeout or 0)
        place = replace(place, owner=invocation.setup)
        failure = self.steps.await_ready(job.steps["ready"], place, server, port, seconds)
        self.server_accesses.setdefault(invocation.server, self.files.take())
        return failure

    def _tear_down(self) -> None:
        for service in self.steps.services.values():
            service.stop()
        for alike in reversed(self._cleanups.values()):
            self._clean_up(alike)

    def _clean_up(self, alike: list[Invocation]) -> None:
        """Runs equal cleanups. One success is enough, as the next may find nothing left to do."""
        failures = [
            self.steps.run("cleanup", each.job.steps["cleanup"], each.place(each.setup))
            for each in alike
        ]
        if all(failures):
            message = f"{alike[0].job.variant} was measured, but {failures[0]}"
            self.caveats.append(Caveat("cleanup", message))

    def _refuse_losses(self) -> None:
        written = {
            each.launch.stdout for each in self.invocations.values() if each.job.output not in SINKS
        }
        if not written:
            return
        inputs = [Path(self.workload.source.name)]
        for invocation in self.invocations.values():
            inputs.append(Path(invocation.launch.stdin))
            names = invocation.job.files_read(invocation.values)
            inputs += (Path(invocation.launch.cwd, name) for name in names)
        for target in written:
            if loss := loss_by_writing(Path(target), inputs):
                raise UsageError(f"output: {os.path.relpath(target)}: {loss}")

    def _invocation(self, job: Job, built: Build, shell: list[str]) -> Invocation:
        spec, own = self.workload.spec, self.scratch / folder_name(job.variant)
        values = self.builder.values(job, built) | {"result": f"{own}.result.json"}
        if "port" in placeholders(repr(job)):
            server = repr((job.variant, job.serve, dict(job.env), built.output))
            if server not in self._ports:
                self._ports[server] = free_port(self._ports.values())
            values["port"] = str(self._ports[server])
        reads = spec.check or job.parse or self.workload.printed_metrics
        stdout = f"{own}.out" if reads else self._pipe() if job.output == "pipe" else os.devnull
        invocation = invocation_for(
            job, built, values, shell, (stdout, f"{own}.err"), self.environment
        )
        if not built.root:
            return invocation
        scripts = [w for w in words_of(invocation) if w.endswith(".py")]
        if (key := (built.root, repr(scripts))) not in self._imports:
            working_tree = self.builder.repository.root
            self._imports[key] = import_variables(
                built.root, working_tree, scripts, self.environment
            )
        ours, env = self._imports[key], dict(invocation.launch.env)
        if "PYTHONPATH" in env and "PYTHONPATH" in ours:
            env["PYTHONPATH"] += os.pathsep + ours["PYTHONPATH"]
        env = ours | env
        return replace(invocation, launch=replace(invocation.launch, env=env))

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
