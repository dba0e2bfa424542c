"""Options that `describe` and `plan` share."""

import argparse


def add_figures(group: argparse._ActionsContainer) -> None:
    group.add_argument("--mean", metavar="VALUE", help="the mean, like 20 or 20ms")
    group.add_argument("--sd", metavar="VALUE", help="the standard deviation")


def add_sides(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--sides", choices=("both", "lower", "upper"), help="which bounds an interval has (both)"
    )


def add_selection(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing samples")
    group.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="a benchmark or variant, or a pattern with *; may be repeated",
    )
    group.add_argument("--metric", metavar="NAME", help="this metric, not the deciding ones")
