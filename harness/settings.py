"""The keys that shape a `Design`. Every entry point reads and checks them here."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple, get_args

from harness import units
from harness.errors import SettingError, UsageError, did_you_mean
from harness.model import Alternative, Decision, Design, FailOn, Method
from harness.names import one_of, refers_to


def _replications(value: str) -> int | None:
    if value.strip().lower() == "auto":
        return None
    if not value[:1].isdigit():
        raise UsageError(f"'{value}' is neither a number nor auto; did you mean 'auto'?")
    return units.parse_count(value, least=1)


def _names(value: Any) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list | tuple | set) else [value])]


def _allow_missing(value: Any) -> tuple[str, ...]:
    with suppress(UsageError):
        return ("*",) * units.parse_switch(str(value))
    return tuple(_names(value))


def _accept(value: Any) -> dict[str, float | None]:
    """A benchmark's own name may hold `=`, so in one word only a percentage is a size."""
    if not isinstance(value, Mapping):
        matches = (
            re.fullmatch(r"(.*?)(?:= *\+?([^=]*%))?", each, re.DOTALL) for each in _names(value)
        )
        value = {match[1] or "*": match[2] for match in matches if match}
    return {
        str(name): None if size in (None, "", True, "true") else units.parse_percentage(size)
        for name, size in value.items()
    }


class Setting(NamedTuple):
    """A key of a spec, a keyword of the Python calls, and the option `--KEY` of the commands.

    `read` takes one value as text, so that all three mean the same; or, if `many`, whatever it got.
    """

    read: Callable[[Any], Any]
    help: str = ""
    metavar: str | None = None
    flags: tuple[str, ...] = ()  # Further names of the option.
    choices: tuple[str, ...] | None = None
    many: bool = False


def choice(choices: tuple[str, ...], help_text: str = "") -> Setting:
    return Setting(
        lambda v: one_of(v.strip().lower(), choices, "value"), help_text, choices=choices
    )


SETTINGS = {
    "margin": Setting(units.parse_percentage, "the smallest change that matters (2%%)", "PCT"),
    "confidence": Setting(units.parse_confidence, "the confidence level (95%%)", "PCT"),
    "alternative": choice(get_args(Alternative), "ask a one-sided question"),
    "statistic": Setting(
        units.parse_statistic, "typical, mean, geometric, median, or p95 and the like", "NAME"
    ),
    "method": choice(get_args(Method), "force one kind of interval"),
    "fail_on": choice(get_args(FailOn), "what exits with 1 or 3 (inconclusive)"),
    "precision": Setting(units.parse_percentage, "go on until the interval is this narrow", "PCT"),
    "allow_missing": Setting(
        _allow_missing, "this benchmark, or any, was removed on purpose", "NAME", many=True
    ),
    "accept": Setting(
        _accept,
        "a slowdown of this benchmark is meant, up to a size such as 10%%",
        "NAME[=PCT]",
        many=True,
    ),
    "baseline": Setting(str, "the variant to compare with", "NAME"),
    "design": choice(("paired", "unpaired", "together")),
    "rank": Setting(units.parse_switch),
    "replications": Setting(
        _replications, "exactly this many, or auto (auto)", "N", ("-r", "--runs")
    ),
    "min_replications": Setting(units.parse_count, "at least", "N", ("-m", "--min-runs")),
    "max_replications": Setting(
        partial(units.parse_count, least=1), "at most", "N", ("-M", "--max-runs")
    ),
    "budget": Setting(units.parse_duration, "the most measuring time, such as 5m", "TIME"),
    "warmup": Setting(units.parse_count, "runs to discard first (1)", "N", ("-w",)),
    "seed": Setting(partial(units.parse_count, most=2**64), "fixes the order and the seeds", "N"),
}
DECIDING = tuple(field.name for field in fields(Decision))


def read(key: str, value: Any, table: Mapping[str, Setting] = SETTINGS) -> Any:
    if not (setting := table[key]).many and isinstance(value, Mapping | list | tuple):
        raise UsageError("this must be one value")
    return setting.read(value if setting.many else str(value))


def take(options: dict[str, Any], keys: Iterable[str] = SETTINGS) -> dict[str, Any]:
    """Remove these keys from `options`, and return the values of those that were set.

    `keys` names keys of `SETTINGS`, or is a command's own table of settings.
    """
    table, keys = keys if isinstance(keys, Mapping) else SETTINGS, list(keys)
    if "design" in keys and (paired := options.pop("paired", None)) is not None:
        options["design"] = "paired" if units.parse_switch(str(paired)) else "unpaired"
    found = {}
    for key in keys:
        if (value := options.pop(key, None)) is not None:
            try:
                found[key] = read(key, value, table)
            except UsageError as error:
                raise SettingError(key, str(error)) from error
    return found


def refuse_others(options: Mapping[str, Any], known: Iterable[str]) -> None:
    known = list(known)
    for key in options:
        if key in SETTINGS and key not in known:
            raise SettingError(key, "this shapes the measuring; give it to `run` or `sample`")
        if key not in known:
            raise UsageError(f"unknown keyword '{key}'; {did_you_mean(key, known)}")


def applied(design: Design, settings: dict[str, Any]) -> Design:
    """The design with these settings in place of its own, which must go together."""
    changes = dict(settings)
    decision = {key: changes.pop(key) for key in DECIDING if key in changes}
    if decision.keys() & {"method", "statistic"}:  # A new one also replaces the other.
        decision = {"method": "auto", "statistic": None} | decision
    if "design" in changes:
        kind = changes.pop("design")
        changes |= {"paired": kind != "unpaired", "together": kind == "together"}
    if "rank" in changes:
        changes["ranked"] = changes.pop("rank")
    if "baseline" in changes:
        first = one_of(changes.pop("baseline"), design.variants, "variant")
        changes["variants"] = (first, *(name for name in design.variants if name != first))
    design = replace(design, decision=replace(design.decision, **decision), **changes)
    if settings:
        _check(design)
    return design


def redecided(design: Design, settings: dict[str, Any]) -> Design:
    """For stored runs. A new margin also replaces those of single benchmarks and metrics."""
    if "margin" in settings:
        metrics = tuple(replace(metric, margin=None) for metric in design.metrics)
        design = replace(design, metrics=metrics, benchmark_margins={})
    return applied(design, settings)


def check_accepted(decision: Decision, names: Sequence[str]) -> None:
    for pattern in decision.accept:
        if not any(refers_to(pattern, name) for name in names):
            hint = did_you_mean(pattern, filter(None, names))
            raise SettingError("accept", f"there is no benchmark '{pattern}'; {hint}")


def _check(design: Design) -> None:
    if design.decision.statistic == "typical" and (not design.paired or design.builds > 1):
        problem = "`typical` needs shuffled pairs of runs, and one build of each; use `median`"
        raise SettingError("statistic", problem)
    if design.min_replications > (design.max_replications or design.min_replications):
        raise SettingError("min_replications", "this is above `max_replications`")
    if (design.replications or design.max_replications or design.builds) < design.builds:
        raise SettingError("builds", "this needs as many replications as builds")
