"""The options of the commands that measure."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from harness.cli import options


def add_planning(parser: argparse.ArgumentParser, group: argparse._ActionsContainer) -> None:
    parser.set_defaults(starts_processes=True)
    options.add_settings(group, "replications", "seed", "budget", "warmup")
    group.add_argument("--timeout", metavar="TIME", help="a run that takes longer fails")
    group.add_argument(
        "--only", action="append", metavar="NAME", help="just these benchmarks; * is a wildcard"
    )
    group.add_argument("--out", metavar="DIR", help="the experiment's own folder")


def add_building(group: argparse._ActionsContainer) -> None:
    group.add_argument("--build", metavar="CMD", help="builds each variant, before any run")
    group.add_argument(
        "--no-cache", dest="cache", action="store_const", const=False, help="build revisions anew"
    )


def add_python(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--python",
        action="append",
        metavar="TARGET",
        help="time Python functions: FILE.py, FILE.py:NAME, or a folder such as an asv suite",
    )
    group.add_argument("--interpreter", metavar="PATH", help="their Python (the project's own)")


def add_together(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--together",
        dest="design",
        action="store_const",
        const="together",
        help="a pair shares one core at once, and CPU time decides; for changes under 1%%",
    )


def add_cluster(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("many machines")
    group.add_argument(
        "--cluster", metavar="ADDRESS", help="a dask scheduler, whose workers measure"
    )
    group.add_argument(
        "--share-hosts", action="store_true", help="let several workers on one host measure at once"
    )


def inputs_of(targets: Sequence[Any], overrides: dict[str, Any]) -> Callable[[], Iterable[Path]]:
    def inputs() -> Iterable[Path]:
        from harness.spec.input import SpecInput

        return SpecInput.of(targets, overrides).workload(overrides).inputs()

    return inputs


def spec_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that override a key of the spec."""
    keys = "timeout", "only", "build", "cache", "python", "interpreter"
    return options.settings(args) | options.given(args, *keys)
