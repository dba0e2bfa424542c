"""One good direction for each series, however its nights came to differ."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from harness.commands.history.nights import Key, Record
from harness.direction import meant_by_option
from harness.model import Direction

T = TypeVar("T")


def with_directions(record: Record, better: Direction | None) -> Record:
    """The latest night that knows the direction speaks for all, and `better` for the user."""
    keys = [key for night in record.nights for key in night.values]
    latest = {key[:4]: key for key in keys if key.directed}
    new = {key: latest.get(key[:4], key) for key in set(keys)}
    if better:
        meant = meant_by_option(key.as_metric() for key in new.values())
        new |= {
            old: key._replace(better=better, directed=True)
            for old, key in new.items()
            if key.as_metric() in meant
        }
    if all(old == key for old, key in new.items()):
        return record

    def rekeyed(values: Mapping[Key, T]) -> dict[Key, T]:
        return {new[key]: value for key, value in values.items()}

    nights = [
        replace(n, values=rekeyed(n.values), ratios=rekeyed(n.ratios), margins=rekeyed(n.margins))
        for n in record.nights
    ]
    return replace(record, nights=nights)
