"""Options that several commands share."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any

from harness.settings import SETTINGS, Setting


def whole_number(least: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (text.isdecimal() and int(text) >= least):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return convert


def add_group(
    parser: argparse.ArgumentParser, title: str, table: Mapping[str, Setting]
) -> argparse._ArgumentGroup:
    """Add a command's own table of settings, which its Python call checks with `settings.take`."""
    add_settings(group := parser.add_argument_group(title), *table, table=table)
    return group


def add_settings(
    group: argparse._ActionsContainer, *keys: str, table: Mapping[str, Setting] = SETTINGS
) -> None:
    for key in keys:
        each = table[key]
        more: dict[str, Any] = {"action": "append"} if each.many else {}
        more |= {"nargs": "?", "const": "*"} if key == "allow_missing" else {}
        flags = sorted(["--" + key.replace("_", "-"), *each.flags], key=lambda f: f[1] == "-")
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
