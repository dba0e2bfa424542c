"""The options of the commands that measure."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from harness.cli import options


def add_planning(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "-r", "--replications", "--runs", metavar="N", help="exactly this many, or auto (auto)"
    )
    group.add_argument(
        "--seed", type=options.whole_number(0), metavar="N", help="fixes the order and the seeds"
    )
    group.add_argument("--budget", metavar="TIME", help="the most measuring time, such as 5m")
    group.add_argument("--timeout", metavar="TIME", help="a run that takes longer fails")
    group.add_argument("-w", "--warmup", metavar="N", help="runs to discard first (1)")
    group.add_argument(
        "--only", action="append", metavar="NAME", help="just these benchmarks; * is a wildcard"
    )
    group.add_argument("--out", metavar="DIR", help="the experiment's own folder")


def add_building(group: argparse._ActionsContainer) -> None:
    group.add_argument("--build", metavar="CMD", help="builds each variant, before any run")
    group.add_argument(
        "--no-cache", dest="cache", action="store_const", const=False, help="build revisions anew"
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
        from harness.api.specs import Given

        return Given.of(targets).workload(overrides).inputs()

    return inputs


def spec_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those of the options above that override a key of the spec."""
    return options.given(
        args, "replications", "seed", "budget", "timeout", "warmup", "only", "build", "cache"
    )
