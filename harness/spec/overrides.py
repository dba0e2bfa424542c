"""Options laid over a spec, and the spec that bare commands stand for."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from harness.errors import UsageError
from harness.names import distinct
from harness.spec.jobs import Job
from harness.spec.source import SpecSource
from harness.spec.template import fill_name

_NESTED = ("variants", "benchmarks", "metrics")


def overlaid(source: SpecSource, options: Mapping[str, Any]) -> SpecSource:
    """Each option replaces its key at every level. `git` replaces the variants."""
    data = deepcopy(source.data)
    options = {key: value for key, value in options.items() if value is not None}
    if (paired := options.pop("paired", None)) is not None:
        options["design"] = "paired" if paired else "unpaired"
    if not source.name and any("python" in entry for entry in _entries(data, "variants")):
        options.pop("python", None)  # It has become these variants.
    if revisions := options.pop("git", None):
        _use_revisions(data, [revisions] if isinstance(revisions, str) else revisions, source)
    displaced = set(options) - {"params", "env"}
    if displaced & {"method", "statistic"}:
        displaced |= {"method", "statistic"}
    for section in (data, *(entry for key in _NESTED for entry in _entries(data, key))):
        for key in displaced:
            section.pop(key, None)
    for key, value in options.items():
        merged = isinstance(value, Mapping) and isinstance(data.get(key), dict)
        data[key] = _plain(data[key] | dict(value) if merged else value)
    lines = {where: line for where, line in source.lines.items() if where[0] not in displaced}
    return SpecSource(data, source.name, lines)


def baseline_alone(source: SpecSource, job: Job) -> SpecSource:
    """The spec cut down to the variant and the benchmark of its first job."""
    data = deepcopy(source.data)
    variants = data.get("variants") or {"": {}}
    names = (name for name in variants if job.variant in (name, fill_name(name, job.params)))
    own = variants[next(names, job.variant.rpartition("/")[0])] or {}
    own = own if isinstance(own, dict) else {"command": own}
    data["variants"] = {job.variant: own | {"params": dict(job.params)}}
    for key in ("sweep", "toggles", "build_jobs", "baseline", "builds", "check", "design", "only"):
        data.pop(key, None)
    return SpecSource(data | ({"only": job.benchmark} if job.benchmark else {}), source.name)


def from_commands(commands: Sequence[Any], names: Sequence[str] = ()) -> SpecSource:
    if len(names) > len(commands):
        raise UsageError(f"there are {len(names)} names for {len(commands)} commands")
    texts = [each if isinstance(each, str) else " ".join(map(str, each)) for each in commands]
    labels = distinct([*names, *texts[len(names) :]])
    variants = {label: {"command": each} for label, each in zip(labels, commands, strict=True)}
    return SpecSource(_plain({"variants": variants}))


def from_mapping(data: Mapping[str, Any]) -> SpecSource:
    return SpecSource(_plain(data))


def _use_revisions(data: dict[str, Any], revisions: Sequence[str], source: SpecSource) -> None:
    variants = data.get("variants")
    if variants and not any("git" in entry for entry in _entries(data, "variants")):
        if data.get("benchmarks"):
            problem = "--git makes the revisions the variants; remove these, or give each a `git`"
            raise source.error(("variants",), problem)
        # Each is then compared with itself across the revisions; a lone one needs no name.
        lone = not source.name and len(variants) == 1 and _entries(data, "variants")
        data.update(lone[0] if lone else {"benchmarks": variants})
    data.pop("baseline", None)
    labels = (re.sub(r"^([0-9a-f]{10})[0-9a-f]{30,}$", r"\1", each) for each in revisions)
    names = distinct("working tree" if each == "." else each for each in labels)
    data["variants"] = {name: {"git": each} for name, each in zip(names, revisions, strict=True)}


def _entries(data: dict[str, Any], key: str) -> list[dict[str, Any]]:
    section = data.get(key)
    entries = section.values() if isinstance(section, dict) else ()
    return [entry for entry in entries if isinstance(entry, dict)]


def _plain(value: Any) -> Any:
    """Converts the value to one that JSON can store."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
