"""A spec spelled out: one job for each variant on each benchmark."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from harness.errors import UsageError, did_you_mean
from harness.spec import template
from harness.spec.fields import Command
from harness.spec.python import Functions, functions_of
from harness.spec.schema import Benchmark, Parse, RunSettings, Spec, Variant
from harness.spec.source import SpecSource, Where
from harness.spec.toggles import BASELINE, name_of

MAX_JOBS = 20_000  # At 30 runs each, this many already take days.
SINKS = ("null", "pipe", "inherit")  # The values of `output` that are no file.
STEPS = ("build", "setup", "cleanup", "prepare", "conclude", "ready")


@dataclass(frozen=True)
class Job:
    """Parameters are filled in. The harness's own names, such as `{build}`, are not yet."""

    benchmark: str
    variant: str
    command: Command
    env: Mapping[str, str]
    cwd: str
    stdin: str
    output: str
    timeout: float | None
    cpus: tuple[int, ...]
    steps: Mapping[str, tuple[Command, ...]]
    params: Mapping[str, str]
    git: str | None
    parse: Parse | None
    margin: float | None
    serve: Command | None
    python: Functions | None = None

    def mentions(self, name: str, *steps: str) -> bool:
        """Is `{name}` in these steps, or with none given, in how a run starts?"""
        parts = [step for key in steps for step in self.steps[key]]
        parts = parts if steps else [self.command, self.stdin, self.serve or ""]
        parts += [self.cwd, *self.env.values()]
        return any(name in template.placeholders(part) for part in parts)

    def files_read(self, values: Mapping[str, str]) -> list[str]:
        """The words that may name an input, in all that comes before a run's output."""
        steps = (step for key in ("build", "setup", "prepare") for step in self.steps[key])
        commands = (
            template.fill_words(c, values) for c in (self.command, self.serve or "", *steps)
        )
        reading = (words for words in map(template.words_in, commands) if words[:1] != ["rm"])
        return [name for words in reading for name in template.files_read(words)]


@dataclass(frozen=True)
class _Entry:
    name: str
    settings: Any
    params: dict[str, str]
    where: Where


def is_build_variable(name: str) -> bool:
    """Do build tools read it without being told to?"""
    return name.endswith("FLAGS") or name in ("CC", "CXX", "FC", "JAVA_HOME", "CMAKE_BUILD_TYPE")


def jobs_of(spec: Spec, source: SpecSource) -> list[Job]:
    """Expands the spec into jobs, by benchmark and with the baseline first."""
    variant_count = max(len(spec.variants), 1) * _size(spec.sweep)
    benchmark_count = sum(
        _size(spec.matrix | each.matrix) for each in spec.benchmarks.values() or [Benchmark()]
    )
    if variant_count * benchmark_count > MAX_JOBS:
        key = next((key for key in ("matrix", "sweep") if getattr(spec, key)), "benchmarks")
        problem = f"variants times benchmarks is over the limit of {MAX_JOBS:,}; use fewer values"
        raise source.error((key,), problem)
    variants, benchmarks = _variants(spec, source), _benchmarks(spec, source)
    declared = {name for each in (*variants, *benchmarks) for name in each.params} | {*spec.params}
    used: set[str] = set()
    jobs = [_Layers(spec, b, v, source, declared, used).job() for b in benchmarks for v in variants]
    used.update(template.placeholders(tuple(each.file or "" for each in spec.metrics.values())))
    _check_spelling(jobs, declared - used, source)
    for name in sorted(declared - used) if source.name or spec.toggles else ():
        if len({each.params.get(name) for each in variants}) > 1:
            problem = (
                f"the variants differ in this, but nothing uses it; write {{{name}}} somewhere"
            )
            raise source.error(_place_of(source, name), problem)
    return jobs


def toggled_jobs(spec: Spec, source: SpecSource, name: str, flags: Sequence[str]) -> list[Job]:
    """One set of toggles, on each benchmark."""
    variant, benchmarks = _toggled(spec, name, flags), _benchmarks(spec, source)
    return [_Layers(spec, each, variant, source, set(), set()).job() for each in benchmarks]


def swept_values(spec: Spec, source: SpecSource) -> dict[str, dict[str, str]]:
    """Each variant's value of each parameter. Several named variants are one more parameter."""
    values = {}
    for entry in _variants(spec, source) if spec.sweep else ():
        named = {"variant": str(entry.where[-1])} if len(spec.variants) > 1 else {}
        values[entry.name] = named | {name: entry.params[name] for name in spec.sweep}
    return values


def _toggled(spec: Spec, name: str, flags: Sequence[str]) -> _Entry:
    own, settings = next(iter(spec.variants.items()), ("", Variant()))
    params = settings.params | {"toggles": " ".join(flags)}
    return _Entry(name, settings, params, ("variants", own) if own else ())


def _size(axes: Mapping[str, tuple[str, ...]]) -> int:
    return math.prod(map(len, axes.values()))


def _points(axes: Mapping[str, tuple[str, ...]]) -> Iterator[dict[str, str]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _crossed(name: str, settings: RunSettings, axes: Any, where: Where) -> Iterator[_Entry]:
    for point in _points(axes):
        label = ",".join(f"{key}={value}" for key, value in point.items())
        full = (template.fill if "benchmarks" in where[:1] else template.fill_name)(name, point)
        full = full if full != name else "/".join(filter(None, (name, label)))
        yield _Entry(full, settings, settings.params | point, where)


def _variants(spec: Spec, source: SpecSource) -> list[_Entry]:
    if (
        not spec.variants
        and not spec.sweep
        and not (spec.command or spec.python or spec.benchmarks)
    ):
        raise source.error((), "there is nothing to run; add `variants`, each with a command")
    if spec.toggles:  # The search makes the others as it goes. These two show what can go wrong.
        baseline = next(iter(spec.variants), BASELINE)
        everything = name_of(spec.toggles, spec.toggles, baseline)
        return [_toggled(spec, baseline, ()), _toggled(spec, everything, spec.toggles)]
    named = spec.variants or {"" if spec.sweep else spec.name or "default": Variant()}
    found = [
        entry
        for name, settings in named.items()
        for entry in _crossed(
            name, settings, spec.sweep, ("variants", name) if spec.variants else ()
        )
    ]
    names = _unique(found, "variants", source)
    if (baseline := spec.setting("baseline")) is not None and baseline not in names:
        problem = f"there is no variant '{baseline}'; {did_you_mean(baseline, names)}"
        raise source.error(("baseline",), problem)
    return sorted(found, key=lambda entry: entry.name != baseline)


def _benchmarks(spec: Spec, source: SpecSource) -> list[_Entry]:
    found = [
        entry
        for name, settings in (spec.benchmarks or {"": Benchmark()}).items()
        for entry in _crossed(name, settings, spec.matrix | settings.matrix, ("benchmarks", name))
    ]
    names = _unique(found, "benchmarks", source)
    chosen = set() if spec.only else set(names)
    # The names of Python functions are known only once they are imported.
    inherited = spec.python or any(each.python for each in spec.variants.values())
    functions = {
        e.name for e in found if e.settings.python or (inherited and not e.settings.command)
    }
    for wanted in spec.only:
        if not (matched := [*selected(wanted, names), *functions]):
            raise source.error(("only",), f"no benchmark '{wanted}'; {did_you_mean(wanted, names)}")
        chosen.update(matched)
    return [entry for entry in found if entry.name in chosen]


def selected(wanted: str, names: list[str]) -> list[str]:
    """The benchmarks that one value of `only` stands for."""
    whole = [n for n in names if fnmatchcase(n, wanted) or wanted in (n, *re.split("[/,]", n))]
    return whole or [name for name in names if wanted in name]


def _unique(entries: list[_Entry], key: str, source: SpecSource) -> list[str]:
    names = [entry.name for entry in entries]
    if len(set(names)) < len(names):
        raise source.error((key,), "two of them end up with the same name; rename one")
    return names


@dataclass
class _Layers:
    """The three levels of settings for one job. It adds each name that it fills in to `used`."""

    spec: Spec
    benchmark: _Entry
    variant: _Entry
    source: SpecSource
    declared: set[str]
    used: set[str]

    def __post_init__(self) -> None:
        entries = self.variant, self.benchmark
        self._layers = [*((each.settings, each.where) for each in entries), (self.spec, ())]
        self._params = self.spec.params | self.benchmark.params | self.variant.params

    def job(self) -> Job:
        if clash := self._params.keys() & set(template.BUILT_IN):
            where = _place_of(self.source, min(clash))
            raise self.source.error(where, "the harness fills in this name; pick another")
        self.used.update(template.placeholders(tuple(self._params.values())))
        serve, where = self._setting("serve")
        own, revision = self.benchmark.settings, self.variant.settings.git
        python = functions_of(self._layers, self.source, self._filled)
        return Job(
            self.benchmark.name,
            self.variant.name,
            python.command if python else self._command(),
            self._environment(),
            self._text("cwd"),
            self._text("stdin"),
            self._text("output") or "null",
            self._setting("timeout")[0],
            self._setting("cpus")[0] or (),
            {key: self._filled(*self._setting(key)) for key in STEPS},
            self._params,
            revision and self._filled(revision, (*self.variant.where, "git")),
            own.parse if "parse" in own.model_fields_set else self.spec.parse,
            own.margin,
            self._filled(serve, where) if serve else None,
            python,
        )

    def _command(self) -> Command:
        command, where = self._setting("command")
        if not command:
            raise self.source.error(self.variant.where, "there is no command here or at the top")
        if self.variant.settings.command and self.benchmark.settings.command:
            problem = (
                f"benchmark '{self.benchmark.name}' has a command too; keep one, with `params`"
            )
            raise self.source.error(where, problem)
        filled: Command = self._filled(command, where)
        try:
            if isinstance(filled, str):
                template.needs_shell(filled)
        except UsageError as error:
            raise self.source.error(where, f"{error}; close the quote") from error
        return filled

    def _environment(self) -> dict[str, str]:
        env = {}
        for settings, where in reversed(self._layers):
            for name, value in settings.env.items():
                if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                    raise self.source.error((*where, "env", name), "use letters, digits and _")
                env[name] = self._filled(value, (*where, "env", name))
        return env

    def _setting(self, key: str) -> tuple[Any, Where]:
        for settings, where in self._layers:
            if key in settings.model_fields_set:
                return getattr(settings, key), (*where, key)
        return getattr(self.spec, key), (key,)

    def _text(self, key: str) -> str:
        value, where = self._setting(key)
        return str(self._filled(value or "", where))

    def _filled(self, value: Any, where: Where) -> Any:
        if not isinstance(value, str):
            return tuple(self._filled(part, where) for part in value)
        self.used.update(template.placeholders(value))
        try:
            text = template.fill_params(value, self._params)
        except UsageError as error:
            raise self.source.error(where, str(error)) from error
        for name in template.placeholders(text):
            if name in self.declared and name not in self._params:
                owner = ", ".join(filter(None, (self.variant.name, self.benchmark.name)))
                problem = f"{{{name}}} has no value for {owner}; add it to `params`"
                raise self.source.error(where, problem)
        return text


def _check_spelling(jobs: list[Job], unused: set[str], source: SpecSource) -> None:
    """Other braces pass through, unless they look like a parameter that nothing else uses."""
    parts = {part for job in jobs for part in (job.command, *job.steps["build"])} if unused else ()
    for name in sorted({name for part in parts for name in template.placeholders(part)}):
        if name not in (*template.BUILT_IN, "port") and (
            near := get_close_matches(name, unused, 1, 0.7)
        ):
            where = next(_places_with(source.data, f"{{{name}}}", ()), ())
            raise source.error(where, f"{{{name}}} is no parameter; did you mean '{{{near[0]}}}'?")


def _places_with(data: Any, text: str, where: Where) -> Iterator[Where]:
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _places_with(value, text, (*where, key))
    elif text in str(data):
        yield where


def _place_of(source: SpecSource, parameter: str) -> Where:
    places = (
        w
        for w in source.lines
        if w[-1] == parameter and w[-2:-1] in (("params",), ("matrix",), ("sweep",))
    )
    return next(places, ("toggles",) if parameter == "toggles" else ("params", parameter))
