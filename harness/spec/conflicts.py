"""Settings that are each valid, and cannot go together."""

import re
from collections import defaultdict

from harness.spec.jobs import Job, is_build_variable
from harness.spec.schema import Spec
from harness.spec.source import SpecSource
from harness.spec.toggles import CONTROL, EVERY_FLAG, flags_in

_READS_NO_FILE = re.compile(r"(true|false|:|sleep|echo|printf|exit)( [^;|&$`<\n]*)?")


def check_conflicts(spec: Spec, jobs: list[Job], source: SpecSource) -> None:
    _check_combinations(spec, jobs, source)
    _check_toggles(spec, jobs, source)
    _check_separate_outputs(jobs, source)


def _check_combinations(spec: Spec, jobs: list[Job], source: SpecSource) -> None:
    captured = (
        spec.check
        or any(job.parse for job in jobs)
        or any((each.regex or each.json_) and not each.file for each in spec.metrics.values())
    )
    seeded = all(job.mentions("build", "build") or job.git for job in jobs)
    clashes = {
        "check": spec.check
        and (spec.setting("design"), spec.setting("warmup")) == ("unpaired", 0)
        and "unpaired runs share a seed only in the warm-up; set `warmup: 1`",
        "builds": spec.builds > 1 and not seeded and "this needs a `build` that writes to {build}",
        "output": captured
        and any(job.output != "null" for job in jobs)
        and "the harness reads the output for metrics or checks; leave this out",
    }
    for key, problem in clashes.items():
        if problem:
            raise source.error((key,), str(problem))


def _check_toggles(spec: Spec, jobs: list[Job], source: SpecSource) -> None:
    if not spec.toggles:
        if spec.build_jobs:
            raise source.error(("build_jobs",), "only the builds of `toggles` run in parallel")
        return
    baseline = jobs[0].variant
    clashes = {
        "sweep": spec.sweep and "this cannot go with `toggles`; make its values toggles too",
        "toggles": any(job.git for job in jobs)
        and "these cannot go with revisions; check out the one to tune",
        "variants": (len(spec.variants) > 1 and "`toggles` makes the variants; keep at most one")
        or (
            (baseline in (CONTROL, EVERY_FLAG) or flags_in(baseline, spec.toggles))
            and f"'{baseline}' is the name of a set of toggles; pick another"
        ),
        "design": spec.setting("design") not in (None, "paired")
        and "a search of `toggles` runs its sets in shuffled rounds; leave this out",
        "params": any("toggles" in each.params for each in (spec, *spec.variants.values()))
        and "the harness fills in {toggles}; give this parameter another name",
    }
    for key, problem in clashes.items():
        if problem:
            raise source.error((key,), str(problem))


def _check_separate_outputs(jobs: list[Job], source: SpecSource) -> None:
    """Runs are interleaved, so the same command cannot stand for two builds."""
    builders: dict[str, dict[str, Job]] = defaultdict(dict)
    for job in jobs:
        places = ("build", "variant", "port")
        apart = any(job.mentions(name) or job.mentions(name, "prepare") for name in places)
        if apart or reads_no_file(job):
            continue
        flags = {
            name: value
            for name, value in job.env.items()
            if job.steps["build"] and is_build_variable(name)
        }
        env = {name: value for name, value in job.env.items() if name not in flags}
        building = job.steps["build"], flags
        # Each distinct build of a revision has a checkout of its own.
        run = (
            job.command,
            job.serve,
            env,
            job.cwd,
            job.stdin,
            job.steps["prepare"],
            job.git and (job.git, building),
        )
        named = any(job.mentions(name, "build", "setup") for name in places)
        builders[repr(run)].setdefault(
            repr((building, job.steps["setup"], named and job.variant)), job
        )
    for first, second, *_ in (found.values() for found in builders.values() if len(found) > 1):
        step = "build" if first.steps["build"] else "setup"
        where = next((where for where in source.lines if where[-1] == step), ())
        raise source.error(where, overwritten(first, second, step))


def reads_no_file(job: Job) -> bool:
    line = job.command if isinstance(job.command, str) else " ".join(job.command)
    return bool(_READS_NO_FILE.fullmatch(line))


def overwritten(one: Job, other: Job, step: str) -> str:
    first, second = (one.variant, other.variant)
    if first == second:
        first, second = one.benchmark, other.benchmark
    return (
        f"'{first}' and '{second}' would use the same file, since the {step} of one overwrites the"
        " other's. Write it to {build}, which is a folder for each, or anew in `prepare` (-p)"
    )
