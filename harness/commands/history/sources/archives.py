"""Reads a history that another tool kept: asv's results, or github-action-benchmark's data.js."""

from dataclasses import replace
from pathlib import Path

from harness.commands.history import dates
from harness.commands.history.nights import Night, NightLog, ReadOptions
from harness.commands.history.sources.files import night_from
from harness.model import Caveat
from harness.names import distinct
from harness.readers.source import Archive, Source

_RETIRED_AFTER = 30  # Days without results, while other machines or suites went on.


def read_archive(archive: Archive, home: Path, how: ReadOptions) -> dict[str, NightLog]:
    """Each machine and environment, or each suite, is a log of its own."""
    logs = {name: _nights(sources, how) for name, sources in archive.logs.items() if sources}
    ends = {name: nights[-1].day or 0 for name, nights in logs.items()}
    newest = max(ends.values(), default=0)
    damaged = NightLog([], [Caveat("damaged", f"left out: {fault}") for fault in archive.damage])
    return {"": damaged} | {
        name or "suite": NightLog(
            nights, (), home, archive.commit_url, is_retired=newest - ends[name] > _RETIRED_AFTER
        )
        for name, nights in logs.items()
    }


def _nights(sources: list[Source], how: ReadOptions) -> list[Night]:
    labels = zip(sources, distinct(map(_label, sources)), strict=True)
    return [replace(night_from(source, "", how), label=label) for source, label in labels]


def _label(source: Source) -> str:
    date = dates.parse_date(source.when or "")
    return dates.label_of(date) if date else source.commit or "undated"
