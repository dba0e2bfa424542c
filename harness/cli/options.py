"""Options that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any, TypeVar

from harness import units
from harness.errors import UsageError
from harness.settings import SETTINGS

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


def add_settings(group: argparse._ActionsContainer, *keys: str) -> None:
    for key in keys:
        each = SETTINGS[key]
        more: dict[str, Any] = {"action": "append"} if each.many else {}
        more |= {"nargs": "?", "const": "*"} if key == "allow_missing" else {}
        flags = sorted([*each.flags, "--" + key.replace("_", "-")], key=lambda f: f[1] == "-")
        group.add_argument(
            *flags, dest=key, metavar=each.metavar, choices=each.choices, help=each.help, **more
        )


def add_decision(parser: argparse.ArgumentParser, *more: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("deciding")
    add_settings(
        group, "margin", "confidence", "statistic", "method", "alternative", "fail_on", *more
    )
    return group


def add_pairing(group: argparse._ActionsContainer) -> None:
    for flag, meaning in (("paired", "runs come in pairs"), ("unpaired", "runs are independent")):
        group.add_argument(
            f"--{flag}", dest="paired", action="store_const", const=flag == "paired", help=meaning
        )


def settings(args: argparse.Namespace) -> dict[str, Any]:
    return given(args, *SETTINGS)


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user gave, so that defaults live in the Python calls."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}
