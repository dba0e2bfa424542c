"""The options that say how to decide."""

import argparse
from typing import Any, get_args

from harness.cli import options
from harness.model import Alternative, FailOn, Method


def add_decision(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("deciding")
    options.add_margin(group)
    options.add_confidence(group)
    group.add_argument(
        "--statistic", metavar="NAME", help="typical, mean, geometric, median, or p95 and the like"
    )
    group.add_argument("--method", choices=get_args(Method), help="force one kind of interval")
    group.add_argument(
        "--alternative", choices=get_args(Alternative), help="ask a one-sided question"
    )
    group.add_argument(
        "--fail-on", choices=get_args(FailOn), help="what exits with 1 or 3 (inconclusive)"
    )
    return group


def add_waivers(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--allow-missing",
        action="append",
        nargs="?",
        const="*",
        metavar="NAME",
        help="this benchmark, or any, was removed on purpose",
    )
    group.add_argument(
        "--accept",
        action="append",
        metavar="NAME[=PCT]",
        help="a slowdown of this benchmark, up to a size such as 10%%, is meant",
    )


def add_pairing(group: argparse._ArgumentGroup) -> None:
    group.add_argument("--paired", action="store_const", const=True, help="runs come in pairs")
    group.add_argument(
        "--unpaired", dest="paired", action="store_const", const=False, help="runs are independent"
    )


def decision(args: argparse.Namespace) -> dict[str, Any]:
    names = "margin", "confidence", "statistic", "method", "alternative", "fail_on"
    return options.given(args, *names, "allow_missing", "accept")
