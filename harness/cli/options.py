"""Options that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any, TypeVar

from harness import units
from harness.errors import UsageError

T = TypeVar("T")


def typed(parse: Callable[[str], T]) -> Callable[[str], T]:
    """An argparse type that keeps the parser's own message."""

    def convert(text: str) -> T:
        try:
            return parse(text)
        except UsageError as error:
            raise argparse.ArgumentTypeError(str(error)) from error

    return convert


def whole_number(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and int(text) >= least):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return convert


percentage = typed(units.parse_percentage)
duration = typed(units.parse_duration)


def add_margin(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--margin", type=percentage, metavar="PCT", help="smallest change that matters (2%%)"
    )


def add_confidence(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--confidence",
        type=typed(units.parse_confidence),
        metavar="LEVEL",
        help="confidence level (95%%)",
    )


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user gave, so that defaults live in the Python calls."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}
