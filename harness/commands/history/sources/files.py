"""Reads a history from other tools' files, with one file for each night."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from harness.commands.history import dates
from harness.commands.history.nights import (
    Key,
    Night,
    NightLog,
    ReadOptions,
    is_wanted,
    median_range,
)
from harness.commands.history.sources.workers import read_each
from harness.errors import UsageError
from harness.model import Caveat
from harness.names import distinct, some
from harness.readers import detect
from harness.readers.source import ONE_VALUE, Source
from harness.stats.change_points.shifts import median
from harness.stats.classical.means import mean_interval

_FOR_COMPARISONS = (ONE_VALUE, "no-samples")  # A history needs only one value a night.
_DATE_IN_NAME = re.compile(
    r"(?<![^\W_])((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)"
    r"(?:[T_ -]?([0-2]\d)[-:.]?([0-5]\d)(?:[-:.]?([0-5]\d))?Z?)?(?![^\W_])"
)
_DAY_IN_NAME = re.compile(r"(?<!\d)\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?!\d)")
_HASH_IN_NAME = re.compile(r"(?<![^\W_])(?=\d*[a-f])[0-9a-f]{7,40}(?![^\W_])")


def read_files(paths: Sequence[Path], how: ReadOptions, *, is_ordered: bool) -> NightLog:
    """With `is_ordered`, the paths' own order stands where nothing else gives one."""
    found, caveats = read_each(partial(_read_one, how=how), paths)
    is_nested = len({path.parent for path in found}) > 1
    name_of = {
        path: f"{path.parent.name}/{path.name}" if is_nested else path.name for path in paths
    }
    names = [name_of[path] for path in found]
    unnamed = [night for night, _, _ in found.values()]
    stamps = [when for _, when, _ in found.values()]
    stated = stamps if all(stamps) else None
    times = _dates_in(names, how.date_order) or stated or _numbers_in(names)
    if times is None and not is_ordered and len(names) > 1:
        raise UsageError(
            f"cannot tell the order of {some(names, 3)}: put a date such as 2024-01-31 or a number "
            "in each name, or list the files in order on the command line"
        )
    nights = [
        replace(night.rekeyed(partial(Key.within, group=subject)) if subject else night, label=name)
        for name, subject, night in zip(distinct(names), _subjects(names), unnamed, strict=True)
    ]
    if times:
        nights = [nights[i] for i in sorted(range(len(nights)), key=lambda i: (times[i], names[i]))]
    nights += _lost_at_the_end(names, [name_of[path] for path in paths if path not in found])
    home = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    left_out = {caveat.code: caveat for _, _, own in found.values() for caveat in own}
    return NightLog(nights, [*caveats, *left_out.values()], home)


def _read_one(path: Path, how: ReadOptions) -> tuple[Night, datetime | None, Sequence[Caveat]]:
    source = detect.read(path, how.table)
    night = night_from(source, str(path), how)
    if not night.commit and (in_name := _HASH_IN_NAME.search(path.name)):
        night = replace(night, commit=in_name[0])
    caveats = [caveat for caveat in source.caveats if caveat.code not in _FOR_COMPARISONS]
    return night, dates.parse_date(source.when or ""), caveats


def night_from(source: Source, unnamed: str, how: ReadOptions) -> Night:
    """`unnamed` is the variant that the samples have where the file names none."""
    values, ranges, failed, versions = {}, {}, {}, {}
    for s in source.samples:
        key = Key.of(s.benchmark, "" if s.variant == unnamed else s.variant, s.metric)
        if s.failures and not s.n:
            failed[key._replace(metric="")] = s.failure_message
        elif s.n and is_wanted(s.metric, s.decides, how.metric):
            values[key] = s.summary.mean if s.summary else median(s.values)
            if s.summary:
                mean = mean_interval(s.summary, 0.95)
                ranges[key] = mean.low, mean.high
            elif ends := median_range(s.values.tolist()):
                ranges[key] = ends
            if s.benchmark in source.versions:
                versions[key] = source.versions[s.benchmark]
    # A CI runner has a new name every night, so the name counts only where nothing else is known.
    facts = source.environment
    host = " × ".join(filter(None, (facts.get("CPU") or facts.get("host"), facts.get("cores"))))
    return Night(
        "", values, source.commit, host or None, ranges=ranges, failed=failed, versions=versions
    )


def _lost_at_the_end(names: Sequence[str], damaged: Sequence[str]) -> list[Night]:
    """Return an empty night for each damaged file whose name puts it after all the good ones."""
    everything = [*names, *damaged]
    times = _dates_in_iso(everything) or _numbers_in(everything) if names and damaged else None
    newest = max(times[: len(names)]) if times else None
    lost = zip(damaged, times[len(names) :], strict=True) if times else ()
    return [Night(name, {}) for name, time in lost if time > newest]


def _subjects(names: Sequence[str]) -> list[str]:
    """Say what each file is about, if a night has several, such as parse-DATE and build-DATE."""
    stamp = re.compile(f"{_DATE_IN_NAME.pattern}|{_DAY_IN_NAME.pattern}")
    if not all(map(stamp.search, names)):
        stamp = re.compile(r"\d+(?=\D*$)")
    plain = [_HASH_IN_NAME.sub("", name.rpartition(".")[0] or name) for name in names]
    subjects = [stamp.sub("", name).strip("-_./ ") for name in plain]
    days = {found[0] for name in plain if (found := stamp.search(name))}
    is_several = len(days) > 1 and len(set(subjects)) > 1 and 3 * len(days) <= 2 * len(names)
    return subjects if is_several and 2 * len(set(subjects)) <= len(names) else [""] * len(names)


def _dates_in_iso(names: Sequence[str]) -> list[Any] | None:
    if all(stamps := [_DATE_IN_NAME.search(name) for name in names]):
        return [(stamp.groups(""), _figures(stamp.string)) for stamp in stamps if stamp]
    return None


def _dates_in(names: Sequence[str], order: dates.DateOrder | None) -> list[Any] | None:
    if found := _dates_in_iso(names):
        return found
    if all(days := [_DAY_IN_NAME.search(name) for name in names]):
        return dates.read_dates([day[0] for day in days if day], order, names.__getitem__)
    return None


def _figures(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", _HASH_IN_NAME.sub("", name))]


def _numbers_in(names: Sequence[str]) -> list[Any] | None:
    """Order names like night-9 and night-10, which differ in nothing but numbers and hashes."""
    patterns = {re.sub(r"\d+", "0", _HASH_IN_NAME.sub("0", name)) for name in names}
    numbers = [tuple(_figures(name)) for name in names]
    is_numbered = len(patterns) == 1 and all(numbers) and len(set(numbers)) == len(names)
    return numbers if is_numbered else None
