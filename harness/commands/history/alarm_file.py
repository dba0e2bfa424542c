"""Keeps the regressions that were raised or accepted, in a file beside the data."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from harness.commands.history.nights import Night
from harness.commands.history.timelines import Timeline
from harness.errors import UsageError
from harness.files import decode, read_bytes, replace_file
from harness.model import Caveat

ENDING = ".alarms.json"
_HIGHEST = 5  # No folder farther above the nights is searched deeply enough to find them.


@dataclass(frozen=True)
class Alarm:
    """The change lay between the nights `since` and `until`. The latest night then was `seen`.

    `culprits` and `finding` are what a bisection found. `file` is where the alarm is kept, if that
    is not the file of the present command. A closed alarm is kept, since a look with other options,
    such as a wider margin, may be what closed it.
    """

    benchmark: str
    variant: str
    metric: str
    state: Literal["raised", "accepted", "closed"]
    since: str
    until: str
    seen: str
    note: str = ""
    kind: Literal["change", "outage"] = "change"
    culprits: tuple[str, ...] = ()
    finding: str = ""
    file: Path | None = None


_ALARMS = TypeAdapter(list[Alarm])


def beside(paths: Sequence[Path]) -> Path | None:
    """Name the file for these data. Numbers in memory and standard input have none."""
    if len(paths) > 1:
        folders = {path.parent for path in paths}
        shared = os.path.commonpath([folder.absolute() for folder in folders])
        return Path(shared if len(folders) > 1 else folders.pop(), f"history{ENDING}")
    if paths and paths[0].is_dir():
        return paths[0] / f"history{ENDING}"
    return Path(f"{paths[0]}{ENDING}") if paths and paths[0].is_file() else None


class Unclaimed:
    """Hands each stored alarm to its series, whichever folder `history` was given at the time."""

    def __init__(self, alarms: Sequence[Alarm], homes: Mapping[str, Path | None]) -> None:
        self._files = {name: {None, *around(home)} for name, home in homes.items() if alarms}
        self._alarms = defaultdict(list)
        for alarm in alarms:
            self._alarms[alarm.benchmark, alarm.variant, alarm.metric].append(alarm)

    def take(self, line: Timeline, nights: Sequence[Night]) -> list[Alarm]:
        """An alarm from another file, or under another name, must name one of the nights."""

        def is_own(alarm: Alarm) -> bool:
            if alarm.file is None and alarm.benchmark == line.key.benchmark:
                return True
            has_night = any(night.label in (alarm.until, alarm.seen) for night in nights)
            return has_night and alarm.file in self._files[line.log]

        own: list[Alarm] = []
        for name in dict.fromkeys([line.source_key[:3], line.source_key.within(line.log)[:3]]):
            own += filter(is_own, self._alarms[name])
            self._alarms[name] = [alarm for alarm in self._alarms[name] if alarm not in own]
        return own

    def rest(self) -> list[Alarm]:
        return [alarm for alarms in self._alarms.values() for alarm in alarms]


def around(home: Path | None) -> list[Path]:
    """Name every file in which a command that was given these nights may have kept alarms."""
    if home is None:
        return []
    home = home.resolve()
    folders = [*home.parents[:_HIGHEST], *([home] if home.is_dir() else [])]
    return [Path(f"{home}{ENDING}"), *(folder / f"history{ENDING}" for folder in folders)]


def load(path: Path | None, others: Iterable[Path] = ()) -> list[Alarm]:
    found = _load(path, None) if path else []
    for other in dict.fromkeys(others):
        found += _load(other, other) if not path or other != path.resolve() else []
    return found


def _load(path: Path, file: Path | None) -> list[Alarm]:
    if not os.path.exists(path):  # noqa: PTH110 (a folder above the data may be closed to us)
        return []
    try:
        alarms = _ALARMS.validate_json(decode(read_bytes(path), str(path)))
    except ValidationError as error:
        first = error.errors()[0]
        fault = " ".join([*map(str, first["loc"][1:]), first["msg"]])
        raise UsageError(
            f"{path} is damaged: {fault}; mend it, or delete it to forget what was accepted"
        ) from error
    return [replace(alarm, file=file) for alarm in alarms]


def save(path: Path, before: list[Alarm], after: list[Alarm], accepting: bool) -> list[Caveat]:
    """Write the files that changed, and return what to tell the user.

    Only a lost acceptance is an error. It is written first, so that no alarm is dropped for it.
    """
    caveats = []
    for file in sorted({alarm.file for alarm in set(before) ^ set(after)}, key=bool):
        own = [alarm for alarm in after if alarm.file == file]
        data = _ALARMS.dump_json(own, indent=2, exclude={"__all__": {"file"}}) + b"\n"
        try:
            replace_file(file or path, data)
        except OSError as error:
            fault = f"cannot write {file or path}: {error.strerror}"
            if accepting:
                raise UsageError(f"{fault}; name another place with --alarms") from error
            message = f"{fault}. So a regression lapses once it is not recent; see --alarms"
            caveats.append(Caveat("not-remembered", message))
    return caveats + [Caveat("accepted", f"the acceptance is stored in {path}")] * accepting
