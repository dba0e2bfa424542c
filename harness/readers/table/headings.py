"""This module reads what a column's name says: its unit, and what it measures."""

import re
import unicodedata

from harness.direction import words
from harness.units import BYTES, SECONDS, base_unit

_MEASURES = {
    "time": "time times duration elapsed latency runtime wall walltime real",
    "cpu": "cpu user sys system",
    "memory": "memory mem rss maxrss heap allocs allocations",
    "rate": "throughput bandwidth speed ops rps qps tps fps iops flops gflops mbps",
    "score": "score accuracy precision recall f1 auc",
    "other": "value result measurement energy power cycles instructions cost loss",
}
_KINDS = {word: kind for kind, words in _MEASURES.items() for word in words.split()}
_OTHER_UNITS = {"%", "j", "mj", "kj", "w", "hz", "cycles", "ops", "fps", "rps", "qps", "tps"}
# At the end of a name these are more often a label or a minimum than a unit.
_DOUBTFUL = {"b", "h", "min", "day", "days", "ps", "tb"}
_BRACKETED = re.compile(r"(.*?)[(\[](?:in )?([^()\[\]]+)[)\]]")
_SUFFIXED = re.compile(r"(?:(.*?)(?:[ _,./-]+(?:in[ _])?|(?<=[a-z])(?=[A-Z])))?([^\W\d_]+)")
_RATE = re.compile(r"(?:(.*)[ _])?([^\W\d_]+)(?:/|[ _]per[ _])([^\W\d_]+)", re.IGNORECASE)


def plain(name: str) -> str:
    """Return one spelling, `exit code`, for all of `Exit Code`, `exit_code` and `exitCode`."""
    return " ".join(words(name))


def plain_without_unit(heading: str) -> str:
    return plain(split_unit(heading)[0])


def kinds(name: str) -> frozenset[str]:
    """Return what the name says is measured: time, cpu, memory, rate, score or other."""
    return frozenset(_KINDS[word] for word in words(name) if word in _KINDS)


def is_measure(name: str) -> bool:
    """Tell whether the name is that of a metric alone, as `wall time` is and `old time` is not."""
    return all(word in _KINDS or word in ("peak", "max", "total") for word in words(name))


def is_unit(text: str) -> bool:
    top, slash, bottom = base_unit(text)[1].partition("/")
    if slash:
        return bottom in (SECONDS, "op") or top in (SECONDS, BYTES)
    return top in (SECONDS, BYTES) or top.casefold() in _OTHER_UNITS


def split_unit(heading: str) -> tuple[str, str]:
    """Return the name and the unit, which are `time` and `ms` for `time (ms)` or `time_ms`."""
    text = unicodedata.normalize("NFKC", heading)
    if len(text) > 200:  # This is no heading, and the patterns below would be slow on it.
        return heading, ""
    if (match := _BRACKETED.fullmatch(text)) and is_unit(match[2]):
        is_label = match[2] in "bB" and "memory" not in kinds(text) and "size" not in words(text)
        unit = _in_bytes(match[2]) if "memory" in kinds(text) else match[2]
        return (heading, "") if is_label else (match[1].strip(" _"), unit.strip())
    if (match := _RATE.fullmatch(text)) and "time" not in kinds(match[2]):
        top = match[2] if "/" in text else _in_bytes(match[2])
        is_scaled = base_unit(top) != (1.0, top)  # Then its case matters, as in Mb and MB.
        unit = f"{top if is_scaled or top == BYTES else top.casefold()}/{match[3].casefold()}"
        if is_unit(unit):
            return match[1] or "", unit
    match = _SUFFIXED.fullmatch(f" {text}" if is_unit(text) else text)
    if match and base_unit(match[2])[1] in (SECONDS, BYTES):
        name, unit = match[1] or "", match[2]
        if unit.casefold() not in _DOUBTFUL and (name or len(unit) > 1):
            return name, _in_bytes(unit)
    return heading, ""


def _in_bytes(unit: str) -> str:
    """Take the small b in `heapMb` or `kb_per_sec` for bytes, as it is just the name's style."""
    return re.sub(r"^([kKMGT]i?)b$", r"\1B", unit)
