"""Benchmarks that a revision does not have yet, or no longer has."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError
from harness.measure.checks.programs import words_of
from harness.measure.invocation import Invocation
from harness.measure.schedule import Slot
from harness.measure.workspace import Workspace
from harness.model import Run
from harness.names import refers_to
from harness.spec.jobs import jobs_of
from harness.spec.mistakes import validated
from harness.spec.source import read_spec


def absent_benchmarks(space: Workspace, run: Callable[[Slot], Run]) -> tuple[tuple[str, str], ...]:
    """Returns each benchmark that a variant does not have, with that variant."""
    design, spec_name = space.workload.design, space.workload.source.name
    baseline, *candidates = design.variants

    def fails(benchmark: str, variant: str) -> bool:
        built = space.invocations[benchmark, variant, 0].built
        slot = Slot(benchmark, -1, variant, 0, 0, 1, 0, warmup=True)
        return bool(built.root) and not built.failure and run(slot).status == "failed"

    absent = []
    for benchmark in design.benchmarks if candidates else ():
        old, *news = (space.invocations[benchmark, name, 0] for name in design.variants)
        if _looks_absent(old, news[-1], spec_name) and fails(benchmark, baseline):
            absent.append((benchmark, baseline))
        elif design.decision.may_lack(benchmark):
            # A mere --allow-missing must not excuse a crash.
            named = any(
                "*" not in p and refers_to(p, benchmark) for p in design.decision.allow_missing
            )
            absent += [
                (benchmark, name)
                for name, new in zip(candidates, news, strict=True)
                if (named or _looks_absent(new, old, spec_name)) and fails(benchmark, name)
            ]
    old, *news = (space.invocations[design.benchmarks[0], name, 0] for name in design.variants)
    if not space.workload.spec.only:
        had = _benchmarks_in_spec(old, spec_name) or ()
        for new in news:
            has = {*design.benchmarks, *(_benchmarks_in_spec(new, spec_name) or ())}
            absent += [(name, new.job.variant) for name in had if name not in has]
    return tuple(absent)


def _looks_absent(one: Invocation, other: Invocation, spec_name: str) -> bool:
    """Tells from a revision's files and its copy of the spec whether it lacks the benchmark."""
    names, name = _benchmarks_in_spec(one, spec_name), one.job.benchmark
    return (names is not None and name not in names) or _lacks_a_file(one, other)


def _lacks_a_file(old: Invocation, new: Invocation) -> bool:
    def present(invocation: Invocation) -> list[bool]:
        words = words_of(invocation)
        modules = [word.replace(".", "/") + ".py" for word in words]  # As after `python -m`.
        names = [*(word.partition("::")[0] for word in words), *modules, invocation.launch.stdin]
        return [os.path.exists(Path(invocation.launch.cwd, name)) for name in names]  # noqa: PTH110

    return any(has > had for had, has in zip(present(old), present(new), strict=False))


def _benchmarks_in_spec(invocation: Invocation, spec_name: str) -> list[str] | None:
    with suppress(UsageError):
        if invocation.built.root and spec_name:
            source = read_spec(invocation.built.folder / Path(spec_name).name)
            if source.data.keys() & {"benchmarks", "matrix"}:
                jobs = jobs_of(validated(source), source)
                return list(dict.fromkeys(job.benchmark for job in jobs))
    return None
