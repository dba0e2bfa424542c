"""Which interpreter serves which job, and what each is told to import from where."""

import marshal
import os
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from harness.errors import UsageError
from harness.measure.functions import sources
from harness.measure.functions.interpreter import SCRIPT, Failure, Interpreter
from harness.measure.functions.sources import Module, Suite
from harness.measure.invocation import Invocation
from harness.measure.launcher.client import Launch
from harness.measure.schedule import Slot, derive_seed
from harness.measure.workspace import Key, Workspace
from harness.spec.python import Target

TIMEOUT = 60.0  # Seconds, as in asv.
_SHORTEST_IMPORT = 10.0  # Seconds that an import may always take. The first one compiles.
_MOST_AHEAD = 4  # Interpreters of one variant at a time, each with the memory of its imports.
_COMPILED = (
    "{0} would import {1}, which was not built from its revision. Give a `build`, such as"
    " --build 'python -m pip install --no-deps --target {{build}} .'"
)
_STRAY = (
    "{0} imported {1}, and not its own revision's. A .pth file or sitecustomize may load it as"
    " Python starts; use an environment in which the project is not installed"
)


@dataclass(eq=False)
class Worker:
    """Starts interpreters for one variant, and knows what the first has found in the modules."""

    invocation: Invocation
    argv: list[str]
    search_path: str
    task: dict[str, Any]
    folder: Path
    new_interpreter: Callable[[], Interpreter]
    modules: dict[tuple[str, str], Module] = field(default_factory=dict)
    listings: dict[tuple[str, str], list[dict[str, Any]]] = field(default_factory=dict)
    broken: dict[tuple[str, str], Failure] = field(default_factory=dict)
    caches: dict[str, Failure | None] = field(default_factory=dict)  # Each `setup_cache` so far.
    failure: Failure | None = None  # Of the latest start.

    def __post_init__(self) -> None:
        self._interpreters = deque([self.new_interpreter()])

    @property
    def interpreter(self) -> Interpreter:
        """The one in use. The others have been started ahead."""
        return self._interpreters[0]

    def retire(self) -> None:
        self.interpreter.stop()
        self._interpreters.rotate(-1)

    def stop(self) -> None:
        for each in self._interpreters:
            each.stop()

    def launch_for(self, slot: Slot, name: str, **more: object) -> Launch:
        """The command for the task with `more` keys, which it writes to the file `name`."""
        modules = [key for key in self.modules if key not in self.broken]
        (file := self.folder / name).write_bytes(
            marshal.dumps(self.task | {"modules": modules} | more)
        )
        launch = self.invocation.launch_for(slot)
        env = {**launch.env, "PYTHONPATH": self.search_path}
        if os.environ.get("PYTHONHASHSEED", "random") == "random":
            env.setdefault("PYTHONHASHSEED", str(slot.seed))
        if self.invocation.built.root:  # Or a child process would compile the checkout every time.
            env["PYTHONDONTWRITEBYTECODE"] = ""
        return replace(launch, argv=[*self.argv, SCRIPT, str(file)], env=env, timeout=None)

    def start(self, slot: Slot, count: int) -> None:
        """Starts up to `count`. One with threads of its own must not idle beside the runs."""
        self.stop()
        count = count if self.interpreter.forks else 1
        self._interpreters += [
            self.new_interpreter() for _ in range(len(self._interpreters), count)
        ]
        self._slot = slot
        for place, each in enumerate(islice(self._interpreters, count)):
            own = replace(slot, seed=derive_seed(slot.seed, place)) if place else slot
            each.start(self.launch_for(own, f"task-{place}", **each.pipes))

    def started(self, *, first: bool) -> None:
        """Waits for the imports. The `first` time, a module that fails is left out from then on."""
        self.failure = None
        try:
            for each in [each for each in self._interpreters if each.is_running]:
                while not self._imported(each, first=first):
                    self.start(self._slot, 1)
        except Failure as failure:
            self.stop()
            self.failure = failure

    def _imported(self, interpreter: Interpreter, *, first: bool) -> bool:
        """False if a module has taken the interpreter down."""
        seconds = max(self.invocation.job.timeout or TIMEOUT, _SHORTEST_IMPORT)
        executable = interpreter.receive(seconds)
        if "shims" in Path(self.argv[0]).parts:  # pyenv's take longer than Python's own start.
            self.argv[0] = executable
        for key in [key for key in self.modules if key not in self.broken]:
            try:
                listing = interpreter.receive(seconds)
                self.listings.setdefault(key, listing)
            except Failure as failure:
                if not first:
                    raise
                self.broken[key] = failure
                if not interpreter.is_running:
                    return False
        interpreter.forks, strays = interpreter.receive(seconds)
        self.refuse(strays)
        return True

    def refuse(self, strays: Sequence[str]) -> None:
        for file in strays:
            message = _STRAY if file.endswith(".py") else _COMPILED
            raise UsageError(message.format(self.invocation.job.variant, file))


class Workers:
    """Jobs of one variant that start alike share an interpreter, and so its imports."""

    def __init__(self, space: Workspace, stack: ExitStack) -> None:
        self._space, self._stack, self._numbers = space, stack, count()
        self._project = space.workload.folder
        self._tree = space.builder.repository.root if space.revisions else self._project
        jobs = {key: each for key, each in space.invocations.items() if each.job.python}
        known: dict[tuple[str, ...], list[Suite]] = {}
        self.suites: dict[Key, list[Suite]] = {}
        for key, invocation in jobs.items():
            assert invocation.job.python
            if (targets := invocation.job.python.targets) not in known:
                found = (Target.of(each, self._project) for each in targets)
                known[targets] = [Suite.of(each, self._project) for each in found]
            self.suites[key] = known[targets]
        argvs = {
            key: sources.interpreter_of(each, self._project, space.environment)
            for key, each in jobs.items()
        }
        # Variants that are environments have each their own copy of the project, installed.
        homes = {(key[0], argv[0]) for key, argv in argvs.items()}
        self._is_installed = len(homes) > len({key[0] for key in argvs})
        self._names = {
            name
            for key, each in jobs.items()
            if each.built.root
            for name in sources.top_level_names(self._folders(each, self.suites[key], argvs[key]))
        }
        self.by_job: dict[Key, Worker] = {}
        shared: dict[str, list[Worker]] = {}
        for key, each in jobs.items():
            launch = replace(each.launch, argv=argvs[key])
            alike = shared.setdefault(
                repr((key[1:], launch, each.built, each.setup, each.server)), []
            )
            task = self._task(each, self.suites[key], argvs[key])
            worker = next((w for w in alike if _merge(w.task, task)), None)
            if not worker:
                alike.append(worker := self._worker(each, argvs[key], task))
            worker.modules |= {m.key: m for suite in self.suites[key] for m in suite.modules}
            self.by_job[key] = worker

    def for_own_copy(self, key: Key) -> tuple[Worker, list[Suite]] | None:
        """A worker for the revision's own copy of the suites, if that is not the working tree's."""
        like = self.by_job[key]
        root, suites = like.invocation.built.root, []
        for suite in self.suites[key]:
            if not root or not suite.target.path.is_relative_to(self._tree):
                suites.append(suite)
            elif (path := root / suite.target.path.relative_to(self._tree)).exists():
                own = suite.target._replace(path=path)
                suites.append(Suite.of(own, like.invocation.built.folder))
        if _contents(suites) == _contents(self.suites[key]):
            return None
        task = self._task(like.invocation, suites, like.argv)
        worker = self._worker(like.invocation, like.argv, task)
        worker.modules = {m.key: m for suite in suites for m in suite.modules}
        return worker, suites

    def _worker(self, invocation: Invocation, argv: list[str], task: dict[str, Any]) -> Worker:
        space = self._space

        def new_folder() -> Path:
            (folder := space.scratch / f"worker-{next(self._numbers):04}").mkdir()
            return folder

        def new_interpreter() -> Interpreter:
            return Interpreter(new_folder(), space.environment, self._stack)

        inherited = invocation.launch.env.get("PYTHONPATH", space.environment.get("PYTHONPATH", ""))
        rest = [each for each in inherited.split(os.pathsep) if each]
        if not task["paths"] and (root := invocation.built.root):
            rest = [each for each in rest if not Path(each).is_relative_to(root)]
        paths = [*task["paths"], *(str(Path(invocation.launch.cwd, each)) for each in rest)]
        search_path = os.pathsep.join(dict.fromkeys(paths))
        return Worker(invocation, argv, search_path, task, new_folder(), new_interpreter)

    def _folders(self, invocation: Invocation, suites: list[Suite], argv: list[str]) -> list[Path]:
        """None where the build has made an environment, and installed the revision in that."""
        if Path(argv[0]).is_relative_to(invocation.built.output):
            return []
        return sources.own_folders(invocation, suites, self._tree)

    def _task(self, invocation: Invocation, suites: list[Suite], argv: list[str]) -> dict[str, Any]:
        root, job = invocation.built.root, invocation.job
        places: dict[str, Path] = {}
        for name, place in (item for suite in suites for item in suite.places.items()):
            if places.setdefault(name, place) != place:
                raise UsageError(
                    f"{place} and {places[name]} would both be imported as '{name}'; rename one, or"
                    " give each its own entry under `benchmarks`"
                )
        own = self._folders(invocation, suites, argv)
        last = [folder for suite in suites for folder in suite.helpers]
        last += (p.parent for p in places.values() if not p.is_relative_to(self._tree))
        if self._is_installed and not root and not job.cwd:
            own, last = own[:1], last + own[1:]
        given = invocation.launch.env["PYTHONPATH"] if "PYTHONPATH" in job.env else ""
        first = given.split(os.pathsep)[: job.env.get("PYTHONPATH", "").count(os.pathsep) + 1]
        own = [*(Path(invocation.launch.cwd, each) for each in first if each), *own]
        return {
            "suites": {name: str(place) for name, place in places.items()},
            "paths": [*dict.fromkeys(map(str, own))],  # They come first on Python's path.
            "last": [*dict.fromkeys(map(str, last))],
            # Top-level modules of any revision. No other copy of one may be imported.
            "names": sorted(self._names) if root and own else [],
            "tree": str(self._tree),
            "checkout": str(root or ""),
            "home": str(root.parent if root else ""),  # It holds the build too.
            "lent": sources.lent_packages(),
            "bytecode": str(self._space.scratch / "bytecode"),
            "cpus": job.cpus,
        }


def start_all(slots: Mapping[Worker, Slot], *, first: bool = False, ahead: bool = False) -> None:
    """Imports take long, so they go on side by side, while nothing is timed.

    With `ahead`, cores that would be idle start the interpreters of the next replications.
    """
    waiting, cores = list(slots), os.cpu_count() or 1
    while waiting:
        some, waiting = waiting[:cores], waiting[cores:]
        for worker in some:
            worker.start(slots[worker], min(cores // len(some), _MOST_AHEAD) if ahead else 1)
        for worker in some:
            worker.started(first=first)


def _merge(task: dict[str, Any], other: dict[str, Any]) -> bool:
    """Adds the other's suites to a task, unless the two could not share a process."""
    clashes = any(task["suites"].get(name, at) != at for name, at in other["suites"].items())
    if clashes or any(task[key] != other[key] for key in ("paths", "last")):
        return False
    task["suites"] |= other["suites"]
    return True


def _contents(suites: Iterable[Suite]) -> list[tuple[str, bytes]]:
    return [(m.name, m.file.read_bytes()) for suite in suites for m in suite.modules]
