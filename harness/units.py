"""Quantities as people type and read them. Inside, times are seconds and sizes are bytes."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from harness.errors import UsageError, did_you_mean

SECONDS = "s"
BYTES = "B"
MAX_COUNT = 10_000_000  # A larger count is a slip of the finger.
_ON, _OFF = ("true", "yes", "on", "y", "t", "1"), ("false", "no", "off", "n", "f", "0")
_COMPARED = ("typical", "mean", "geometric", "median")  # The statistics that can decide a verdict.
_SYNONYMS = (("geometric", "geometric_mean", "geomean"), ("jain_index", "jain"), ("cov", "cv"))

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
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_PREFIXES |= {"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30, "ti": 2.0**40}
_SECONDS_IN = {name: factor for factor, names in _TIMES.items() for name in names.split()}
_SIZE = re.compile(r"((?:[kmgt]i?)?)(b|bytes?|bits?)", re.IGNORECASE)
_SIZE_A_SECOND = re.compile(r"((?:[kmgt]i?)?b)ps", re.IGNORECASE)
# A small m is left out: it can be milli, minutes or metres.
_MULTIPLE = r"[kKMGT]i?"
# Only these take a prefix, or `Transactions` would be a trillion `ransactions`.
_COUNTED = r"(?i:(?:op|flop|iop|req|msg|elem|item|row|tok|token|event|key|hash)s?|[qrtfp]ps|hz)"
_COUNT = re.compile(rf"({_MULTIPLE})??({_COUNTED})?")

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_LONGEST = 400  # Characters. The largest float has 309 digits.
_UNIT = r"%|[^\W\d_]+(?:[-/][^\W\d_]+)*|/[^\W\d_]+"
_GROUPING = " '\u2019_"
_QUANTITIES = {
    mark: re.compile(
        rf"([-+]?(?:(?:[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        rf"(?:[eE][-+]?\d+)?)(?: ?({_MULTIPLE})(?= ))?(?: ?({_UNIT}))?"
    )
    for mark, other in ((".", ","), (",", "."))
}
_TO_PLAIN = {
    ".": str.maketrans("", "", "," + _GROUPING),
    ",": str.maketrans(",", ".", "." + _GROUPING),
}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_PARTS = {"d|days?": 86400.0, "h|hrs?|hours?": 3600.0, "m|mins?|minutes?": 60.0}
_PARTS |= {"s|secs?|seconds?": 1.0, "ms": 1e-3, "[uµμ]s": 1e-6, "ns": 1e-9}
# Each part is in a smaller unit than the one before, and only the last has decimals.
_COMPOUND = re.compile(
    r"(?=\d+ ?[^\W\d_]+ ?\d)"
    + "".join(
        rf"(?: ?(\d+(?:[.,]\d+(?! ?[^\W\d_]+ ?\d))?) ?(?:{names})(?![^\W\d]))?" for names in _PARTS
    )
)
_DURATION_PART = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*([a-zµμ]*)\s*")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{1,2}(?!\d))")
_DIGITS = re.compile(r"[-+]?\.?\d+(?:[.,:_'\u2019\u00a0\u202f]\d+)*(?:[eE][-+]?\d+)?")
_SUFFIX = re.compile(rf"([ \t]*)((?!%)(?>{_UNIT}))(?![\w=:])")


@lru_cache(maxsize=256)
def base_unit(unit: str) -> tuple[float, str]:
    """The factor to the base unit, and its name: `MB/s` gives (1e6, "B/s"). Unknown units stay."""
    if match := _SIZE_A_SECOND.fullmatch(unit := unit.strip()):
        unit = match[1] + ("it/s" if match[1].endswith("b") else "/s")
    top, slash, bottom = unit.partition("/")
    bottom_factor, bottom_base = _simple_unit(bottom)
    if top in ("b", "kb") and bottom_base == SECONDS:  # As links and codecs are rated.
        top += "it"
    top_factor, top_base = _simple_unit(top)
    return top_factor / bottom_factor, top_base + slash + bottom_base


def _simple_unit(unit: str) -> tuple[float, str]:
    if unit.lower() in _SECONDS_IN:
        return _SECONDS_IN[unit.lower()], SECONDS
    if match := _SIZE.fullmatch(unit):
        # In `Mb` the small b is meant. In `mb` the case says nothing, and sizes are in bytes.
        is_bits = match[2].lower().startswith("bit") or (match[2] == "b" and not unit.islower())
        return _PREFIXES[match[1].lower()] / (8 if is_bits else 1), BYTES
    if match := _COUNT.fullmatch(unit):
        return _PREFIXES[(match[1] or "").lower()], match[2] or ""
    return 1.0, unit


def quantity(text: str, mark: str = ".") -> tuple[float, str] | None:
    """A number in base units and its unit, which may be empty. `mark` is the decimal mark."""
    if len(text) > _LONGEST:
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if match := _QUANTITIES[mark].fullmatch(text):
        factor, unit = base_unit(match[3] or "")
        factor *= _PREFIXES[(match[2] or "").lower()]
        return float(match[1].translate(_TO_PLAIN[mark])) * factor, unit
    for pattern, sizes in ((_CLOCK, (3600.0, 60.0, 1.0)), (_COMPOUND, _PARTS.values())):
        if (match := pattern.fullmatch(text)) and not set(text) & {".", ","} - {mark}:
            parts = (float(part.replace(",", ".")) for part in match.groups("0"))
            return sum(part * size for part, size in zip(parts, sizes, strict=True)), SECONDS
    return None


def quantity_end(text: str, start: int) -> int:
    """Where the number that starts here ends in running text, with its suffix and its unit."""
    compound = _COMPOUND.match(text, start)
    if compound and sum(map(bool, compound.groups())) > 1:
        return compound.end()
    digits = _DIGITS.match(text, start)
    end = digits.end() if digits else start
    while digits and (suffix := _SUFFIX.match(text, end)):
        gap, word = suffix.groups()
        if not (_is_unit(word) or (len(word) == 1 and not gap)):
            break
        end = suffix.end()
        if base_unit(word)[1]:  # Only a bare multiple, as in `1.2k req/s`, has a unit to come.
            break
    return end


def _is_unit(word: str) -> bool:
    """As opposed to a word of the text. A plain noun is none: `1 row` goes with `2 rows`."""
    factor, base = base_unit(word)
    top, _, bottom = base.partition("/")
    is_count = _COUNT.fullmatch(top) and (factor != 1 or top.lower().endswith(("ps", "hz")))
    return top in (SECONDS, BYTES) or bottom == SECONDS or bool(is_count)


def parse_quantity(text: str) -> tuple[float, str]:
    """A finite number with an optional unit, in base units: `980 us` gives (0.00098, "s")."""
    found = quantity(" ".join(text.split()))
    if found is None:
        hint = " (a comma can only part thousands; write decimals with a point)" * ("," in text)
        raise UsageError(f"'{text[:60]}' is not a number{hint}")
    if not math.isfinite(found[0]):
        raise UsageError(f"'{text[:60]}' is too large")
    return found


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


def parse_statistic(value: str | float, supported: Sequence[str] = _COMPARED) -> str:
    """Read any spelling of a `supported` statistic, or of a quantile: `p99`, `99%` or `0.99`."""
    name = re.sub(r"[- ]", "_", str(value).strip().lower())
    if match := re.fullmatch(r"(p?)(\d*\.?\d+)(%?)", name):
        percent = float(match[2]) * (1 if match[1] or match[3] else 100)
        if not 1e-4 <= percent <= 100 - 1e-4:
            raise UsageError(f"'{value}' is no quantile; write one like p99, 99% or 0.99")
        return f"p{percent:.10g}"
    for spelling in next((group for group in _SYNONYMS if name in group), [name]):
        if spelling in supported:
            return spelling
    raise UsageError(f"'{value}' is no statistic here; {did_you_mean(name, [*supported, 'p95'])}")


def format_quantity(value: float, unit: str = "", digits: int = 4) -> str:
    """A value in base units, with the prefix that reads best: `16.3 ms`."""
    if not math.isfinite(value):
        return "?"
    top, slash, bottom = unit.partition("/")
    scales = {
        SECONDS: ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")),
        BYTES: ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1.0, "B")),
    }.get(top, ((1.0, top),))
    rounded = abs(float(f"{value:.{digits}g}"))
    factor, name = next((s for s in scales if rounded >= s[0]), scales[-1])
    scaled = value / factor
    is_whole = 10**digits - 0.5 <= abs(scaled) < 1e12
    number = f"{scaled:,.0f}" if is_whole else f"{scaled:.{digits}g}"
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
