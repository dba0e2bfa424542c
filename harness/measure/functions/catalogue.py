"""The benchmarks that the variants have, by name."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.errors import UsageError, did_you_mean
from harness.measure.functions.interpreter import Failure
from harness.measure.functions.sources import Module, Suite
from harness.measure.functions.workers import Worker, Workers, start_all
from harness.measure.schedule import Slot, derive_seed
from harness.spec.jobs import selected
from harness.spec.workload import Workload

_NONE_FOUND = (
    "there is no benchmark in {0}. Name a function as FILE.py:NAME, or begin its name with bench_,"
    " time_, peakmem_ or track_"
)


@dataclass(frozen=True)
class Case:
    """One variant's copy of a benchmark. Most fields are those of `describe` in worker/suite.py."""

    module: Module
    name: str = ""
    label: str = ""
    place: int = 0  # Among the combinations of its parameters.
    kind: str = ""
    has_setup: bool = False
    cache: str = ""
    timeout: float = 0.0
    cache_timeout: float = 0.0
    unit: str = ""
    better: str = ""
    failure: Failure | None = None  # Of its build, or of importing its module.

    @property
    def key(self) -> tuple[object, ...]:
        return *self.module.key, self.name, self.label, self.place

    @property
    def is_timed(self) -> bool:
        return self.kind in ("time", "bench")


@dataclass
class Benchmark:
    """`entry` is the spec's benchmark whose `python` holds it, and `cases` are by variant."""

    entry: str
    cases: dict[str, Case] = field(default_factory=dict)


class Catalogue:
    def __init__(self, workload: Workload, workers: Workers, hide: Callable[[str], str]) -> None:
        """Starts each worker for the first time."""
        self._workload, self._workers, self._hide = workload, workers, hide
        self._slot = Slot("", -1, "", 0, derive_seed(workload.design.seed, "listing"), 1, 0, True)
        self._own_copies: dict[tuple[str, str], tuple[Worker, dict[str, Case]] | None] = {}
        everyone = [w for w in workers.by_job.values() if not w.invocation.built.failure]
        start_all(dict.fromkeys(everyone, self._slot), first=True)
        self.entries = list(dict.fromkeys(entry for entry, _, _ in workers.by_job))
        self.everything = {
            name: each for entry in self.entries for name, each in self._of(entry).items()
        }
        self.chosen = self._chosen()
        needed = {
            (e.entry, v, c.module.key) for e in self.chosen.values() for v, c in e.cases.items()
        }
        for worker in set(everyone):
            own = [key[:2] for key, each in workers.by_job.items() if each is worker]
            kept = [key for key in worker.modules if any((*job, key) in needed for job in own)]
            worker.modules = {key: worker.modules[key] for key in kept}

    def lacks(self, name: str, variant: str) -> bool:
        """Is the benchmark missing from the revision's own copy of the suite?"""
        own = self.own_copy(self.everything[name].entry, variant)
        # A module that cannot be imported is known by its name alone.
        return own is not None and not any(name == n or name.startswith(f"{n}.") for n in own[1])

    def lost(self) -> Iterator[tuple[str, str]]:
        """Each benchmark of the baseline's own copy that a candidate no longer has, with that."""
        baseline, *candidates = self._workload.design.variants
        broken = [name for name, each in self.everything.items() if _is_broken(each)]
        for entry in self.entries:
            gone = self._own_names(entry, baseline) - self.everything.keys()
            if only := self._workload.spec.only:
                gone &= {
                    name for each in only for name in selected(each, [*self.everything, *gone])
                }
            for name in sorted(gone):
                if not any(name.startswith(f"{module}.") for module in broken):
                    yield from (
                        (name, v) for v in candidates if name not in self._own_names(entry, v)
                    )

    def _own_names(self, entry: str, variant: str) -> set[str]:
        return set(own[1]) if (own := self.own_copy(entry, variant)) else set()

    def own_copy(self, entry: str, variant: str) -> tuple[Worker, dict[str, Case]] | None:
        """The revision's own copy of the suite, unless that is the same as the working tree's."""
        if (entry, variant) not in self._own_copies:
            own = None
            if found := self._workers.for_own_copy((entry, variant, 0)):
                worker, suites = found
                if not worker.invocation.built.failure:
                    start_all({worker: self._slot}, first=True)
                    worker.stop()
                    own = worker, self._cases(entry, worker, suites)
            self._own_copies[entry, variant] = own
        return self._own_copies[entry, variant]

    def _of(self, entry: str) -> dict[str, Benchmark]:
        found: dict[str, Benchmark] = {}
        broken: list[tuple[str, str, Case]] = []
        for variant in self._workload.design.variants:
            key = entry, variant, 0
            cases = self._cases(entry, self._workers.by_job[key], self._workers.suites[key])
            for name, case in cases.items():
                if case.failure:
                    broken.append((name, variant, case))
                else:
                    found.setdefault(name, Benchmark(entry)).cases[variant] = case
        # What another variant has in the module fails with it. So does the module itself otherwise.
        listed = list(found.values())
        for name, variant, case in broken:
            python = self._workers.by_job[entry, variant, 0].invocation.job.python
            alike = [
                each
                for each in listed
                if any(c.module == case.module for c in each.cases.values())
                or (python and python.of_variant and variant not in each.cases)
            ]
            for each in alike or [found.setdefault(name, Benchmark(entry))]:
                each.cases[variant] = case
        self._refuse_empty_targets(entry)
        return found

    def _cases(self, entry: str, worker: Worker, suites: Sequence[Suite]) -> dict[str, Case]:
        python, built = worker.invocation.job.python, worker.invocation.built
        assert python
        lone = len(suites) == 1 and (python.of_variant or (entry and suites[0].target.name))
        found: dict[str, Case] = {}
        for suite in suites:
            for module in suite.modules:
                failure = Failure("failed", built.failure) if built.failure else worker.failure
                failure = failure or worker.broken.get(module.key)
                listing = [] if failure else worker.listings[module.key]
                for case in (
                    [Case(module, failure=failure)] if failure else _listed(module, listing)
                ):
                    # Variants that name their own file or function are matched without that name.
                    within = case.name.removeprefix(module.wanted) if lone else case.name
                    prefix = "" if lone and suite.target.path.is_file() else module.prefix
                    path = ".".join(filter(None, (prefix, within.lstrip("."))))
                    name = self._hide("/".join(filter(None, (entry, path, case.label))))
                    if (known := found.setdefault(name, case)).module.file != module.file:
                        raise UsageError(
                            f"{known.module.file} and {module.file} both have '{name}'; rename one"
                        )
        return found

    def _refuse_empty_targets(self, entry: str) -> None:
        has: dict[Any, bool] = {}
        for variant in self._workload.design.variants:
            worker = self._workers.by_job[entry, variant, 0]
            failed = worker.failure or worker.invocation.built.failure
            for suite in self._workers.suites[entry, variant, 0]:
                keys = [module.key for module in suite.modules]
                some = any(failed or key in worker.broken or worker.listings[key] for key in keys)
                has[suite.target] = has.get(suite.target, False) or bool(some)
        for target in (target for target, some in has.items() if not some):
            if not target.name:
                raise UsageError(_NONE_FOUND.format(target.path))
            hint = did_you_mean(target.name, target.defined_names())
            raise UsageError(f"{target.path.name} has no benchmark '{target.name}'; {hint}")

    def _chosen(self) -> dict[str, Benchmark]:
        commands = [job.benchmark for job in self._workload.jobs if not job.python]
        names, chosen = [*self.everything, *commands], set()
        for wanted in self._workload.spec.only:
            if not (matched := selected(wanted, names)):
                # It may be in a module that cannot be imported.
                matched = [n for n, e in self.everything.items() if _is_broken(e)]
            if not matched:
                problem = f"no benchmark '{wanted}'; {did_you_mean(wanted, names)}"
                raise self._workload.source.error(("only",), problem)
            chosen.update(matched)
        return {n: each for n, each in self.everything.items() if n in chosen or not chosen}


def _is_broken(benchmark: Benchmark) -> bool:
    return all(case.failure for case in benchmark.cases.values())


def _listed(module: Module, listing: Sequence[dict[str, Any]]) -> Iterator[Case]:
    seen: Counter[str] = Counter()
    for fields in listing:
        yield Case(module, **fields, place=seen[fields["name"]])
        seen[fields["name"]] += 1
