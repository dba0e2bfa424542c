"""A history from other tools' files, one for each night."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from harness.commands.history import dates
from harness.commands.history.nights import Key, Night, Record
from harness.commands.history.sources.workers import read_each
from harness.errors import UsageError
from harness.model import Caveat, Metric
from harness.names import distinct, some
from harness.readers import detect
from harness.readers.options import TableOptions
from harness.stats.change_points.shifts import median

_DATE_IN_NAME = re.compile(
    r"(?<![^\W_])((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)"
    r"(?:[T_ -]?([0-2]\d)[-:.]?([0-5]\d)(?:[-:.]?([0-5]\d))?Z?)?(?![^\W_])"
)
_DAY_IN_NAME = re.compile(r"(?<!\d)\d\d?[-.]\d\d?[-.](?:19|20)\d\d(?!\d)")
_HASH_IN_NAME = re.compile(r"(?<![^\W_])(?=\d*[a-f])[0-9a-f]{7,40}(?![^\W_])")


def is_wanted(metric: Metric, decides: bool, wanted: Sequence[str]) -> bool:
    return metric.name in wanted if wanted else decides


def read(
    paths: Sequence[Path],
    options: TableOptions,
    metrics: Sequence[str],
    order: dates.DateOrder | None,
    *,
    is_ordered: bool,
) -> Record:
    """With `is_ordered`, the paths' own order stands where nothing else gives one."""
    found, caveats = read_each(partial(_read_one, options=options, metrics=metrics), paths)
    names = [path.name for path in found]
    if len({path.parent for path in found}) > 1:
        names = [f"{path.parent.name}/{path.name}" for path in found]
    stamps = [when for _, when, _ in found.values()]
    times = _dates_in(names, order) or (stamps if all(stamps) else None) or _numbers_in(names)
    if times is None and not is_ordered and len(names) > 1:
        raise UsageError(
            f"cannot tell the order of {some(names, 3)}: put a date such as 2024-01-31 or a number "
            "in each name, or list the files in order on the command line"
        )
    nights = [
        replace(night, label=label, values=_within(subject, night.values))
        for label, subject, (night, _, _) in zip(
            distinct(names), _subjects(names), found.values(), strict=True
        )
    ]
    if times:
        nights = [nights[i] for i in sorted(range(len(nights)), key=lambda i: (times[i], names[i]))]
    left_out = {caveat.code: caveat for _, _, own in found.values() for caveat in own}
    return Record(nights, [*caveats, *left_out.values()])


def _read_one(
    path: Path, options: TableOptions, metrics: Sequence[str]
) -> tuple[Night, datetime | None, Sequence[Caveat]]:
    source = detect.read(path, options)
    values = {
        Key.of(s.benchmark, "" if s.variant == str(path) else s.variant, s.metric): (
            s.summary.mean if s.summary else median(s.values)
        )
        for s in source.samples
        if s.n and is_wanted(s.metric, s.decides, metrics)
    }
    in_name = _HASH_IN_NAME.search(path.name)
    night = Night("", values, source.commit or (in_name[0] if in_name else None))
    return night, dates.parse_date(source.when or ""), source.caveats


def _subjects(names: Sequence[str]) -> list[str]:
    """Where a night has several files, such as parse-DATE and build-DATE, what each is about."""
    stamp = re.compile(f"{_DATE_IN_NAME.pattern}|{_DAY_IN_NAME.pattern}")
    if not all(map(stamp.search, names)):
        stamp = re.compile(r"\d+(?=\D*$)")
    plain = [_HASH_IN_NAME.sub("", name.rpartition(".")[0] or name) for name in names]
    subjects = [stamp.sub("", name).strip("-_./ ") for name in plain]
    days = {found[0] for name in plain if (found := stamp.search(name))}
    is_several = len(days) > 1 and len(set(subjects)) > 1 and 3 * len(days) <= 2 * len(names)
    return subjects if is_several and 2 * len(set(subjects)) <= len(names) else [""] * len(names)


def _within(subject: str, values: Mapping[Key, float]) -> Mapping[Key, float]:
    return {key.within(subject): value for key, value in values.items()} if subject else values


def _dates_in(names: Sequence[str], order: dates.DateOrder | None) -> list[Any] | None:
    if all(stamps := [_DATE_IN_NAME.search(name) for name in names]):
        return [(stamp.groups(""), _figures(stamp.string)) for stamp in stamps if stamp]
    if all(days := [_DAY_IN_NAME.search(name) for name in names]):
        return dates.read_dates([day[0] for day in days if day], order, names.__getitem__)
    return None


def _figures(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", _HASH_IN_NAME.sub("", name))]


def _numbers_in(names: Sequence[str]) -> list[Any] | None:
    """Such as night-9 and night-10, where the names differ in nothing but numbers and hashes."""
    patterns = {re.sub(r"\d+", "0", _HASH_IN_NAME.sub("0", name)) for name in names}
    numbers = [tuple(_figures(name)) for name in names]
    return (
        numbers if len(patterns) == 1 and all(numbers) and len(set(numbers)) == len(names) else None
    )
