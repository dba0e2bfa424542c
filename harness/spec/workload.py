"""A checked spec: its design, and the jobs that carry it out."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness import settings
from harness.errors import SettingError, did_you_mean
from harness.masking import Secrets
from harness.model import BUILT_IN_METRICS, INSTRUCTIONS, Design, Metric
from harness.spec.conflicts import check_conflicts
from harness.spec.jobs import Job, jobs_of, swept_values, toggled_jobs
from harness.spec.metrics import counter_of, metric_of
from harness.spec.mistakes import validated
from harness.spec.python import FIRST_CALL, PEAK_MEMORY, VALUE, check_functions, for_functions
from harness.spec.schema import MetricSource, OutputCheck, Spec
from harness.spec.source import SpecSource
from harness.spec.toggles import flags_in, name_of

_PLANNING_KEYS = (
    "replications",
    "min_replications",
    "max_replications",
    "budget",
    "description",
    "build_jobs",
)
_SEARCH_NOISE = 0.25  # Of the margin. Beside the usual luck of a binary, less would hardly help.


@dataclass(frozen=True)
class Workload:
    spec: Spec
    source: SpecSource
    folder: Path  # The spec's, as an absolute path.
    jobs: list[Job]
    design: Design

    def __post_init__(self) -> None:
        """The jobs go by the design's names, in which secrets may be hidden."""
        shown, toggles = self.design.variants, self.design.toggles
        shown += (name_of(toggles, toggles, ""),) if toggles else ()
        variants, benchmarks = (
            dict(zip(dict.fromkeys(getattr(job, key) for job in self.jobs), names, strict=False))
            for key, names in (
                ("variant", shown),
                ("benchmark", self.design.benchmarks),
            )
        )
        if any(name != new for name, new in (*variants.items(), *benchmarks.items())):
            jobs = [
                replace(j, variant=variants[j.variant], benchmark=benchmarks[j.benchmark])
                for j in self.jobs
            ]
            object.__setattr__(self, "jobs", jobs)

    def hiding(self, found: Secrets) -> "Workload":
        design = replace(
            self.design,
            variants=tuple(map(found.hide, self.design.variants)),
            benchmarks=tuple(map(found.hide, self.design.benchmarks)),
            benchmark_margins=found.hide_in(self.design.benchmark_margins),
            sweep=found.hide_in(self.design.sweep),
            toggles=tuple(map(found.hide, self.design.toggles)),
        )
        return replace(self, design=design)

    def jobs_for(self, variant: str) -> list[Job]:
        """The jobs of a set of toggles."""
        real = dict(zip(self.design.toggles, self.spec.toggles, strict=True))
        flags = [real[each] for each in flags_in(variant, self.design.toggles)]
        jobs = zip(
            toggled_jobs(self.spec, self.source, variant, flags),
            self.design.benchmarks,
            strict=True,
        )
        return [replace(job, benchmark=name) for job, name in jobs]

    def inputs(self) -> Iterator[Path]:
        """The files that its commands and steps may read, as far as their words tell."""
        for job in self.jobs:
            names = [job.stdin, *job.files_read({})]
            home = self.folder / job.cwd
            yield from (home / name.replace("{spec_dir}", str(self.folder)) for name in names)

    @property
    def printed_metrics(self) -> dict[str, MetricSource]:
        metrics = self.spec.metrics.items()
        return {name: m for name, m in metrics if m.regex is not None or m.json_ is not None}


def check_spec(source: SpecSource, folder: Path) -> Workload:
    spec = validated(source)
    jobs = jobs_of(spec, source)
    check_conflicts(spec, jobs, source)
    check_functions(spec, jobs, source)
    design = _design(spec, jobs, source)
    # A search must not recommend a flag that makes the program wrong, so it checks unasked.
    prints_json = any(m.json_ for m in spec.metrics.values() if not m.file)
    is_plain = not prints_json and all(not j.parse and j.output == "null" for j in jobs)
    if spec.toggles and is_plain and "check" not in spec.model_fields_set:
        spec = spec.model_copy(update={"check": OutputCheck()})
    return Workload(spec, source, folder.resolve(), jobs, design)


def measuring_digest(data: dict[str, Any]) -> str:
    """Changes when the spec would measure something else, not when it would decide otherwise."""
    left_out = (*settings.DECIDING, *_PLANNING_KEYS, "profiler")
    kept = {key: value for key, value in data.items() if key not in left_out}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()[:16]


def _design(spec: Spec, jobs: list[Job], source: SpecSource) -> Design:
    metrics = {metric.name: metric for metric in BUILT_IN_METRICS}
    parsed, functions = any(job.parse for job in jobs), any(job.python for job in jobs)
    if counter := counter_of(spec, parsed=parsed):
        metrics[INSTRUCTIONS] = Metric(INSTRUCTIONS)
    metrics |= {name: metric_of(name, m, source, parsed=parsed) for name, m in spec.metrics.items()}
    known = [*metrics, INSTRUCTIONS, *(FIRST_CALL.name, PEAK_MEMORY.name, VALUE) * functions]
    for name in spec.decide_on:
        if name not in known and not parsed:
            problem = f"there is no metric '{name}'; {did_you_mean(name, known)}"
            raise source.error(("decide_on",), problem)
    design = Design(
        tuple(dict.fromkeys(job.variant for job in jobs[: 1 if spec.toggles else None])),
        secrets.randbits(31),
        tuple(dict.fromkeys(job.benchmark for job in jobs)),
        tuple(metrics.values()),
        spec.decide_on or tuple(spec.metrics) or (() if parsed else ("wall",)),
        benchmark_margins={job.benchmark: job.margin for job in jobs if job.margin},
        counter=counter,
        builds=spec.builds,
        prebuilt=any(job.steps["build"] or job.steps["setup"] for job in jobs),
        of_revisions=any(job.git for job in jobs),
        ranked=bool(spec.sweep),
        sweep=swept_values(spec, source),
        toggles=spec.toggles,
        output_must_match=bool(spec.toggles and spec.check),
    )
    design = for_functions(design, jobs) if functions else design
    chosen = {key: value for key in settings.SETTINGS if (value := spec.setting(key)) is not None}
    try:
        design = settings.applied(design, chosen)
        if spec.toggles:
            design = replace(design, search_noise=design.decision.margin * _SEARCH_NOISE)
        if not (parsed or functions or spec.only):  # Or else the names are not all known yet.
            names = [*design.benchmarks] if any(design.benchmarks) else ["", *design.variants]
            settings.check_accepted(design.decision, [*names, *design.decide_on])
        return design
    except SettingError as error:
        raise source.error((error.key,), error.problem) from error
