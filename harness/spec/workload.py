"""A checked spec: its design, and the jobs that carry it out."""

import hashlib
import json
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.errors import UsageError, did_you_mean
from harness.model import BUILT_IN_METRICS, Decision, Design, Direction, Metric
from harness.spec.jobs import Job, is_build_variable, jobs_of
from harness.spec.schema import SECTIONS, MetricSource, Spec
from harness.spec.source import SpecSource
from harness.units import BYTES, SECONDS, base_unit

_DECISION_KEYS = tuple(field.name for field in fields(Decision))
_PLANNING_KEYS = ("replications", "min_replications", "max_replications", "budget", "description")
_HIGHER_IS_BETTER = re.compile(
    r"throughput|bandwidth|speed|score|accuracy|(?<![a-z])(i?ops|[qrtf]ps|flops)(?![a-z])"
    r"|/s(ec)?\b|per.?s(ec(ond)?)?\b",
    re.IGNORECASE,
)
_LOWER_IS_BETTER = re.compile(r"latency|time|duration|elapsed|took|error|cost", re.IGNORECASE)
_SYNONYMS = {
    "runs": "replications",
    "repeat": "replications",
    "iterations": "replications",
    "cmd": "command",
    "run": "command",
    "threshold": "margin",
    "environment": "env",
    "teardown": "cleanup",
    "input": "stdin",
    "direction": "better",
    "parameters": "params",
}
_MOST_MISTAKES = 5


@dataclass(frozen=True)
class Workload:
    spec: Spec
    source: SpecSource
    folder: Path  # The spec's, as an absolute path.
    jobs: list[Job]
    design: Design

    @property
    def printed_metrics(self) -> dict[str, MetricSource]:
        built_in = {metric.name for metric in BUILT_IN_METRICS}
        return {name: each for name, each in self.spec.metrics.items() if name not in built_in}


def check_spec(source: SpecSource, folder: Path) -> Workload:
    try:
        spec = Spec.model_validate(source.data)
    except ValidationError as error:
        mistakes = [_mistake(source, each) for each in error.errors()[:_MOST_MISTAKES]]
        raise UsageError("\n".join(mistakes)) from error
    jobs = jobs_of(spec, source)
    _check_combinations(spec, jobs, source)
    _check_separate_outputs(jobs, source)
    return Workload(spec, source, folder.resolve(), jobs, _design(spec, jobs, source))


def measuring_digest(data: dict[str, Any]) -> str:
    """Changes when the spec would measure something else, not when it would decide otherwise."""
    kept = {key: value for key, value in data.items() if key not in _DECISION_KEYS + _PLANNING_KEYS}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()[:16]


def _mistake(source: SpecSource, error: Any) -> str:
    where = tuple(error["loc"])
    if error["type"] == "extra_forbidden":
        section = next((SECTIONS[key] for key in where[-2::-1] if key in SECTIONS), Spec)
        keys = [field.alias or name for name, field in section.model_fields.items()]
        key = str(where[-1])
        if key in Spec.model_fields:
            hint = "it belongs at the top level"
        else:
            hint = did_you_mean(_SYNONYMS.get(key, key).lower().replace("-", "_"), keys)
        return source.locate(where, f"unknown key; {hint}")
    problem = {
        "dict_type": "write `name: value` lines here, not a list or a single value",
        "bool_parsing": "write true or false",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return source.locate(where, problem)


def _metric(name: str, declared: MetricSource, source: SpecSource) -> Metric:
    where = ("metrics", name)
    sources = sum(each is not None for each in (declared.regex, declared.json_))
    for built_in in BUILT_IN_METRICS:
        if name == built_in.name:
            if sources:
                raise source.error(where, "this name is built in; give yours another")
            return Metric(name, built_in.unit, declared.better or "lower", declared.margin)
    if sources != 1:
        hint = did_you_mean(name, (metric.name for metric in BUILT_IN_METRICS))
        raise source.error(where, f"give one of `regex` and `json`; for a built-in metric, {hint}")
    better = declared.better or _likely_direction(name, declared)
    return Metric(name, base_unit(declared.unit)[1], better, declared.margin)


def _likely_direction(name: str, declared: MetricSource) -> Direction:
    """The unit tells most, then the name, and the text around the number least."""
    if base_unit(declared.unit)[1] in (SECONDS, BYTES):
        return "lower"
    for hint in (declared.unit, name, declared.regex or declared.json_ or ""):
        if _LOWER_IS_BETTER.search(hint):
            return "lower"
        if _HIGHER_IS_BETTER.search(hint):
            return "higher"
    return "lower"


def _design(spec: Spec, jobs: list[Job], source: SpecSource) -> Design:
    metrics = {metric.name: metric for metric in BUILT_IN_METRICS}
    metrics |= {name: _metric(name, each, source) for name, each in spec.metrics.items()}
    parsed = any(job.parse for job in jobs)
    for name in spec.decide_on:
        if name not in metrics and not parsed:
            problem = f"there is no metric '{name}'; {did_you_mean(name, metrics)}"
            raise source.error(("decide_on",), problem)
    chosen = {key: value for key in _DECISION_KEYS if (value := getattr(spec, key)) is not None}
    try:
        decision = Decision(**chosen)
    except UsageError as error:
        raise source.error(("method",), str(error)) from error
    return Design(
        tuple(dict.fromkeys(job.variant for job in jobs)),
        secrets.randbits(31) if spec.seed is None else spec.seed,
        tuple(dict.fromkeys(job.benchmark for job in jobs)),
        tuple(metrics.values()),
        spec.decide_on or tuple(spec.metrics) or (() if parsed else ("wall",)),
        decision,
        {job.benchmark: job.margin for job in jobs if job.margin},
        paired=spec.design == "paired",
        replications=spec.replications,
        min_replications=spec.min_replications,
        max_replications=spec.max_replications,
        budget=spec.budget,
        warmup=spec.warmup,
        builds=spec.builds,
        ranked=bool(spec.sweep) if spec.rank is None else spec.rank,
    )


def _check_combinations(spec: Spec, jobs: list[Job], source: SpecSource) -> None:
    unpaired, most = spec.design == "unpaired", spec.replications or spec.max_replications
    captured = (
        spec.check
        or any(job.parse for job in jobs)
        or any((each.regex or each.json_) and not each.file for each in spec.metrics.values())
    )
    seeded = all(job.mentions("build", "build") or job.git for job in jobs)
    clashes = {
        "statistic": spec.statistic == "typical"
        and (unpaired or spec.builds > 1)
        and "`typical` needs paired runs of one build; use `median`",
        "check": spec.check
        and unpaired
        and not spec.warmup
        and "unpaired runs share a seed only in the warm-up; set `warmup: 1`",
        "builds": spec.builds > 1
        and (not seeded or (most or spec.builds) < spec.builds)
        and "this needs a `build` that writes to {build}, and as many replications as builds",
        "min_replications": spec.min_replications > (spec.max_replications or spec.min_replications)
        and "this is above `max_replications`",
        "output": captured
        and any(job.output != "null" for job in jobs)
        and "the harness reads the output for metrics or checks; leave this out",
    }
    for key, problem in clashes.items():
        if problem:
            raise source.error((key,), str(problem))


def _check_separate_outputs(jobs: list[Job], source: SpecSource) -> None:
    """Runs are interleaved, so the same command cannot stand for two builds."""
    builders: dict[str, dict[str, Job]] = defaultdict(dict)
    for job in jobs:
        places = ("build", "variant")
        if any(job.mentions(name) or job.mentions(name, "prepare") for name in places):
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


def overwritten(one: Job, other: Job, step: str) -> str:
    first, second = (one.variant, other.variant)
    if first == second:
        first, second = one.benchmark, other.benchmark
    return (
        f"'{first}' and '{second}' would run the same program, since the {step} of one overwrites"
        " the other's. Write it to {build}, which is a folder for each, and run {build}/NAME"
    )
