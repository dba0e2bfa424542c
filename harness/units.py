"""Quantities as people type and read them. Inside, times are seconds and sizes are bytes."""

import math
import re

from harness.errors import UsageError, did_you_mean

SECONDS = "s"
BYTES = "B"
MAX_COUNT = 10_000_000
_ON, _OFF = ("true", "yes", "on", "y", "t", "1"), ("false", "no", "off", "n", "f", "0")

_TIMES = {
    1e-12: "ps",
    1e-9: "ns nsec nanos nanosecond nanoseconds",
    1e-6: "us µs μs usec micros microsecond microseconds",
    1e-3: "ms msec msecs millis millisecond milliseconds",
    1.0: "s sec secs second seconds",
    60.0: "min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    86400.0: "day days",
}
_SIZES = {
    1.0: "b byte bytes",
    1e3: "kb",
    1e6: "mb",
    1e9: "gb",
    1e12: "tb",
    2.0**10: "kib",
    2.0**20: "mib",
    2.0**30: "gib",
    2.0**40: "tib",
}
_KNOWN = {
    name: (factor, base)
    for base, table in ((SECONDS, _TIMES), (BYTES, _SIZES))
    for factor, names in table.items()
    for name in names.split()
}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"({_NUMBER})\s*([^\d\s.,+-]\S*)?")
_DURATION_PART = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-zµμ]*)\s*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:(?:,\d{3}){2,}(?:\.\d+)?|,\d{3}\.\d+)(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{1,2}(?!\d))")


def base_unit(unit: str) -> tuple[float, str]:
    """The factor to the base unit, and its name: `MB/s` gives (1e6, "B/s"). Unknown units stay."""
    top, slash, bottom = unit.strip().partition("/")
    top_factor, top_base = _KNOWN.get(top.lower(), (1.0, top))
    bottom_factor, bottom_base = _KNOWN.get(bottom.lower(), (1.0, bottom))
    return top_factor / bottom_factor, top_base + slash + bottom_base


def parse_quantity(text: str) -> tuple[float, str]:
    """A finite number with an optional unit, in base units: `980 us` gives (0.00098, "s")."""
    plain = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), text.strip())
    match = _QUANTITY.fullmatch(plain)
    if match is None:
        hint = " (a comma can mean thousands or decimals; leave it out)" if "," in text else ""
        raise UsageError(f"'{text[:60]}' is not a number{hint}")
    factor, unit = base_unit(match[2] or "")
    if not math.isfinite(value := float(match[1]) * factor):
        raise UsageError(f"'{text[:60]}' is too large")
    return value, unit


def parse_duration(value: str | float) -> float:
    """Seconds, from `90`, `1.5 min`, `1h30m`, `250ms` or `1:30:00`."""
    text = _DECIMAL_COMMA.sub(".", str(value).strip().lower())
    if re.fullmatch(r"\d{1,6}:\d\d:\d\d", text):
        text = "{}h{}m{}s".format(*text.split(":"))
    parts = _DURATION_PART.findall(text) if len(text) < 60 else []
    aliases = {"m": "min", "d": "day"} | ({"": "s"} if len(parts) == 1 else {})
    units = [base_unit(aliases.get(unit, unit)) for _, unit in parts]
    if parts and not _DURATION_PART.sub("", text) and all(u == SECONDS for _, u in units):
        seconds = sum(float(part[0]) * unit[0] for part, unit in zip(parts, units, strict=True))
        if 0 < seconds < 1e9:
            return seconds
    raise UsageError(f"'{value}' is not a duration; write one above zero, like 500ms, 30s or 1h30m")


def _fraction(value: str | float, example: str) -> tuple[float, bool]:
    text = str(value).strip().lower().removeprefix("±").replace(",", ".")
    match = re.fullmatch(rf"({_NUMBER})\s*(%|percent|pct)?", text)
    if match is None or not math.isfinite(float(match[1])):
        raise UsageError(f"'{value}' is not a percentage; write it like {example}")
    return float(match[1]) / (100 if match[2] else 1), bool(match[2])


def parse_percentage(value: str | float) -> float:
    """A fraction above zero, from `2%` or `0.02`."""
    fraction, has_percent_sign = _fraction(value, "2% or 0.02")
    if fraction >= 1 and not has_percent_sign:
        raise UsageError(f"'{value}' would mean {fraction * 100:g}%; did you mean {value}%?")
    if fraction <= 0:
        raise UsageError(f"'{value}' must be above zero")
    return fraction


def parse_confidence(value: str | float) -> float:
    """A confidence level, from `95%`, `0.95` or `95`."""
    level, has_percent_sign = _fraction(value, "95% or 0.95")
    if level >= 50 and not has_percent_sign:
        level /= 100
    if not 0.5 < level <= 0.999999:
        raise UsageError(f"'{value}' is no confidence level; write one between 50% and 100%")
    return level


def parse_count(value: str, least: int = 0, most: int = MAX_COUNT) -> int:
    digits = re.sub(r"(?<=\d)[,_ ](?=\d{3}\b)|\.0$", "", value.strip())
    if not (digits.isdecimal() and len(digits) < 30 and least <= int(digits) <= most):
        raise UsageError(f"'{value}' is not a whole number from {least} to the limit of {most:,}")
    return int(digits)


def parse_switch(value: str) -> bool:
    word = value.strip().lower()
    if word not in (*_ON, *_OFF):
        raise UsageError("write true or false")
    return word in _ON


def quantile_of(statistic: str) -> float | None:
    """0.5 for `median`, 0.95 for `p95`, and None for a statistic that is no quantile."""
    if statistic == "median":
        return 0.5
    match = re.fullmatch(r"p(\d\d?(?:\.\d+)?)", statistic)
    return float(match[1]) / 100 if match and float(match[1]) else None


def parse_statistic(value: str) -> str:
    name, names = str(value).strip().lower(), ("typical", "mean", "geometric", "median", "p95")
    if name not in names and not quantile_of(name):
        raise UsageError(f"'{value}' is no statistic; {did_you_mean(name, names)}")
    return name


def format_quantity(value: float, unit: str = "", digits: int = 4) -> str:
    """A value in base units, with the prefix that reads best: `16.3 ms`."""
    if not math.isfinite(value):
        return "?"
    top, slash, bottom = unit.partition("/")
    scales = {
        SECONDS: ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
        BYTES: ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")),
    }.get(top, ((1.0, top),))
    factor, name = next((s for s in scales if abs(value) >= s[0]), scales[-1])
    scaled = value / factor
    number = f"{scaled:,.0f}" if 10**digits <= abs(scaled) < 1e12 else f"{scaled:.{digits}g}"
    return f"{number} {name}{slash}{bottom}".strip()


def format_duration(seconds: float) -> str:
    """A rough waiting time."""
    for limit, size, name in ((100, 1, "s"), (6000, 60, "min"), (172_800, 3600, "h")):
        if seconds < limit:
            return f"{max(1, round(seconds / size))} {name}"
    return f"{seconds / 86400:,.0f} days"


def format_percent(
    fraction: float, *, signed: bool = False, apart_from: float | None = None
) -> str:
    """With `apart_from`, it is not rounded onto that size or onto zero."""
    if not math.isfinite(fraction):
        return "?"
    percent = 100 * fraction + 0.0
    decimals = 0 if abs(percent) >= 100 or percent == 0 else 2 if abs(percent) < 0.1 else 1
    edges = () if apart_from is None else (0.0, round(100 * apart_from, 9))
    while round(abs(percent), decimals) in edges and round(abs(percent), 6) not in edges:
        decimals += 1
    sign = "+" if signed and percent else ""
    return f"{percent:{sign}.3g}%" if abs(percent) > 1e9 else f"{percent:{sign},.{decimals}f}%"


def format_setting(fraction: float) -> str:
    """A margin or a level, with no more digits than were typed."""
    return f"{100 * fraction:.6g}%"
