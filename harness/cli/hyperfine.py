"""hyperfine's flags, as keys of a spec."""

import argparse
import re
from decimal import Decimal, InvalidOperation
from typing import Any

from harness.cli import options
from harness.errors import UsageError

EXPORTS = ("json", "csv", "markdown")
_HOOKS = {"prepare": "-p", "conclude": "-C", "setup": "-s", "cleanup": "-c"}
_MOST_VALUES = 20_000


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("as in hyperfine")
    add = group.add_argument
    add(
        "-m",
        "--min-runs",
        "--min-replications",
        dest="min_replications",
        metavar="N",
        help="at least",
    )
    add(
        "-M",
        "--max-runs",
        "--max-replications",
        dest="max_replications",
        metavar="N",
        help="at most",
    )
    whens = "before each run", "after each run", "once, first", "once, last"
    for (name, short), when in zip(_HOOKS.items(), whens, strict=True):
        add(short, f"--{name}", action="append", metavar="CMD", help=f"untimed, {when}")
    add("-P", "--parameter-scan", nargs=3, metavar=("VAR", "MIN", "MAX"), help="values for {VAR}")
    add("-D", "--parameter-step-size", metavar="DELTA", help="the step of -P (1)")
    add("-L", "--parameter-list", nargs=2, action="append", metavar=("VAR", "A,B"), help="the same")
    add("-n", "--command-name", action="append", metavar="NAME", help="one for each command")
    add("-S", "--shell", metavar="SHELL", help="always use this shell")
    add("-N", dest="shell", action="store_const", const="none", help="never use a shell")
    add("-i", "--ignore-failure", action="store_const", const=True, help="time failed runs too")
    add("--input", dest="stdin", metavar="FILE", help="standard input (null)")
    add("--output", metavar="WHERE", help="null, pipe, inherit or a file (null)")
    add(
        "--show-output",
        dest="output",
        action="store_const",
        const="inherit",
        help="the same as inherit",
    )
    for form in EXPORTS:
        add(f"--export-{form}", metavar="FILE", help="the times, in hyperfine's own layout")


def spec_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that hold for every command."""
    names = "min_replications", "max_replications", "shell", "ignore_failure", "stdin", "output"
    hooks = {name: given[0] for name in _HOOKS if len(given := getattr(args, name) or []) == 1}
    return options.given(args, *names) | hooks


def shapes_commands(args: argparse.Namespace) -> bool:
    several = any(len(getattr(args, name) or ()) > 1 for name in _HOOKS)
    return bool(several or args.command_name or _parameters(args))


def spec_of(args: argparse.Namespace) -> dict[str, Any]:
    """The spec for bare commands with names, parameters or hooks of their own."""
    from harness.spec.overrides import from_commands

    commands, axes, names = args.targets, _parameters(args), args.command_name or []
    spec = from_commands(commands, names).data
    for name, short in _HOOKS.items():
        given = getattr(args, name) or ()
        if len(given) not in (0, 1, len(commands)):
            raise UsageError(f"give {short} once, or once for each of the {len(commands)} commands")
        for variant, hook in zip(
            spec["variants"].values(), given[:] * (len(given) > 1), strict=False
        ):
            variant[name] = hook
    if len(commands) > 1 or args.git:
        return spec | {"matrix": axes}  # The commands are compared at each value.
    return spec | {"sweep": axes, "rank": False}  # The values are compared.


def _parameters(args: argparse.Namespace) -> dict[str, list[str]]:
    axes = {
        name: [value.replace("\\,", ",") for value in re.split(r"(?<!\\),", values)]
        for name, values in args.parameter_list or ()
    }
    if args.parameter_step_size and not args.parameter_scan:
        raise UsageError("-D is the step of -P, which is missing")
    if args.parameter_scan:
        name, *ends = args.parameter_scan
        try:
            first, last, step = map(Decimal, (*ends, args.parameter_step_size or "1"))
            count = int((last - first) / step) + 1 if step > 0 and last >= first else 0
        except (InvalidOperation, ArithmeticError, ValueError) as error:
            raise UsageError("-P takes a name and two numbers, and -D a number") from error
        if not 0 < count <= _MOST_VALUES:
            raise UsageError(f"-P must count upwards, within the limit of {_MOST_VALUES:,} values")
        axes[name] = [f"{first + index * step:f}" if index else ends[0] for index in range(count)]
    return axes
