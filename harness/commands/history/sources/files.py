"""Reads a history from other tools' files, with one file for each night."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from harness.commands.history import dates
from harness.commands.history.nights import Key, Night, NightLog, ReadOptions, is_wanted
from harness.commands.history.sources.workers import read_each
from harness.errors import UsageError
from harness.model import Caveat
from harness.names import distinct, some
from harness.readers import detect
from harness.stats.change_points.shifts import median

_DATE_IN_NAME = re.compile(
    r"(?<![^\W_])((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)"
    r"(?:[T_ -]?([0-2]\d)[-:.]?([0-5]\d)(?:[-:.]?([0-5]\d))?Z?)?(?![^\W_])"
)
_DAY_IN_NAME = re.compile(r"(?<!\d)\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?!\d)")
_HASH_IN_NAME = re.compile(r"(?<![^\W_])(?=\d*[a-f])[0-9a-f]{7,40}(?![^\W_])")


def read_files(paths: Sequence[Path], how: ReadOptions, *, is_ordered: bool) -> NightLog:
    """With `is_ordered`, the paths' own order stands where nothing else gives one."""
    found, caveats = read_each(partial(_read_one, how=how), paths)
    names = [path.name for path in found]
    if len({path.parent for path in found}) > 1:
        names = [f"{path.parent.name}/{path.name}" for path in found]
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
    left_out = {caveat.code: caveat for _, _, own in found.values() for caveat in own}
    return NightLog(nights, [*caveats, *left_out.values()])


def _read_one(path: Path, how: ReadOptions) -> tuple[Night, datetime | None, Sequence[Caveat]]:
    source = detect.read(path, how.table)
    values = {
        Key.of(s.benchmark, "" if s.variant == str(path) else s.variant, s.metric): (
            s.summary.mean if s.summary else median(s.values)
        )
        for s in source.samples
        if s.n and is_wanted(s.metric, s.decides, how.metric)
    }
    in_name = _HASH_IN_NAME.search(path.name)
    night = Night("", values, source.commit or (in_name[0] if in_name else None))
    return night, dates.parse_date(source.when or ""), source.caveats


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


def _dates_in(names: Sequence[str], order: dates.DateOrder | None) -> list[Any] | None:
    if all(stamps := [_DATE_IN_NAME.search(name) for name in names]):
        return [(stamp.groups(""), _figures(stamp.string)) for stamp in stamps if stamp]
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
