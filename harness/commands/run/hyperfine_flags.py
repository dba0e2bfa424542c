"""hyperfine's flags, as keys of a spec."""

import argparse
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from itertools import product
from typing import Any

from harness.cli import options
from harness.errors import UsageError

EXPORTS = ("json", "csv", "markdown")
_HOOKS = {"prepare": "-p", "conclude": "-C", "setup": "-s", "cleanup": "-c"}
_PER_COMMAND = {**_HOOKS, "output": "--output"}
COLOURS = {"basic": False, "nocolor": False, "full": True, "color": True}
_IGNORED_CODES = "--ignore-exit-codes"
_SHIELD = "\0"  # No argument can hold it. In front of a value, it hides a dash from argparse.
_MOST_VALUES = 20_000


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("as in hyperfine")
    parser.set_defaults(rewrite=_unambiguous)
    options.add_settings(group, "min_replications", "max_replications")
    add = group.add_argument
    whens = "before each run", "after each run", "once, first", "once, last"
    for (name, short), when in zip(_HOOKS.items(), whens, strict=True):
        add(short, f"--{name}", action="append", metavar="CMD", help=f"untimed, {when}")
    scan = "VAR", "MIN", "MAX"
    add("-P", "--parameter-scan", nargs=3, action="append", metavar=scan, help="values for {VAR}")
    add("-D", "--parameter-step-size", metavar="DELTA", help="the step of -P (1)")
    add("-L", "--parameter-list", nargs=2, action="append", metavar=("VAR", "A,B"), help="the same")
    add("-n", "--command-name", action="append", metavar="NAME", help="one for each command")
    add("-S", "--shell", metavar="SHELL", help="always use this shell")
    add("-N", dest="shell", action="store_const", const="none", help="never use a shell")
    add(
        "-i",
        "--ignore-failure",
        action="store_const",
        const=True,
        help="time failed runs too; or, with =1,2, those with these exit codes",
    )
    add(_IGNORED_CODES, dest="ignore_failure", help=argparse.SUPPRESS)
    add("--reference", metavar="CMD", help="a further command, as the baseline")
    add("--reference-name", metavar="NAME", help="its name")
    add(
        "-u",
        "--time-unit",
        choices=("microsecond", "millisecond", "second"),
        help="of the Markdown export",
    )
    add("--sort", choices=("auto", "command", "mean-time"), help="the Markdown export's rows")
    add("--style", choices=("auto", *COLOURS, "none"), help="of the terminal's output")
    add("--input", dest="stdin", metavar="FILE", help="standard input (null)")
    add("--output", action="append", metavar="WHERE", help="null, pipe, inherit or a file (null)")
    add(
        "--show-output",
        dest="output",
        action="append_const",
        const="inherit",
        help="the same as inherit",
    )
    for form in EXPORTS:
        add(f"--export-{form}", metavar="FILE", help="the times, in hyperfine's own layout")


def _unambiguous(words: Sequence[str]) -> list[str]:
    """The arguments, with the two forms rewritten that argparse reads otherwise than hyperfine."""
    return [
        _SHIELD + word
        if index > 1 and words[index - 2] in ("-L", "--parameter-list")
        else re.sub(r"^(?:-i|--ignore-failure)=", f"{_IGNORED_CODES}=", word)
        for index, word in enumerate(words)
    ]


def spec_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that hold for every command."""
    names = "shell", "ignore_failure", "stdin"
    once = {name: given[0] for name in _PER_COMMAND if len(given := getattr(args, name) or []) == 1}
    return options.given(args, *names) | once


def shapes_commands(args: argparse.Namespace) -> bool:
    several = any(len(getattr(args, name) or ()) > 1 for name in _PER_COMMAND)
    return bool(several or args.command_name or args.reference or _parameters(args))


def spec_of(args: argparse.Namespace) -> dict[str, Any]:
    """The spec for bare commands with names, parameters or hooks of their own."""
    from harness.spec.overrides import from_commands
    from harness.spec.template import fill

    commands, axes, names = list(args.targets), _parameters(args), args.command_name or []
    own = {name: given for name in _PER_COMMAND if len(given := getattr(args, name) or []) > 1}
    params: list[dict[str, str]] = [{}] * len(commands)
    if axes and (args.reference or max(map(len, (names, *own.values()))) > len(commands)):
        # Each command at each value is then a variant, in hyperfine's order.
        points = product(*reversed(axes.values()))
        grid = [(dict(zip(reversed(axes), p, strict=True)), c) for p in points for c in commands]
        params, commands, axes = [point for point, _ in grid], [c for _, c in grid], {}
        labels = names * len(grid) if len(names) == 1 else [*names, *commands[len(names) :]]
        names = [*map(fill, labels, params), *names[len(grid) :]]
    if args.reference:
        commands, params = [args.reference, *commands], [{}, *params]
        names = [args.reference_name or args.reference, *names]
    spec = from_commands(commands, names).data
    variants = list(spec["variants"].values())
    for variant, point in zip(variants, params, strict=True):
        variant.update({"params": point} if point else {})
    for name, given in own.items():
        if len(given) != len(commands):
            option = _PER_COMMAND[name]
            raise UsageError(
                f"give {option} once, or once for each of the {len(commands)} commands"
            )
        for variant, value in zip(variants, given, strict=True):
            variant[name] = value
    if len(commands) > 1 or args.git:
        return spec | {"matrix": axes}  # The commands are compared at each value.
    return spec | {"sweep": axes, "rank": False}  # The values are compared.


def _parameters(args: argparse.Namespace) -> dict[str, list[str]]:
    if args.parameter_step_size and not args.parameter_scan:
        raise UsageError("-D is the step of -P, which is missing")
    axes = [
        (name, _listed(values.removeprefix(_SHIELD))) for name, values in args.parameter_list or ()
    ]
    step = args.parameter_step_size or "1"
    axes += [(name, _scanned(first, last, step)) for name, first, last in args.parameter_scan or ()]
    if len(dict(axes)) < len(axes):
        raise UsageError("-L and -P name one parameter twice; give all its values at once")
    return dict(axes)


def _listed(values: str) -> list[str]:
    """Splits at commas. A backslash keeps a comma or another backslash as it is."""
    items = [""]
    for token in re.findall(r"\\[,\\]|.", values, re.DOTALL):
        if token == ",":
            items.append("")
        else:
            items[-1] += token[-1]
    return items


def _scanned(start: str, end: str, size: str) -> list[str]:
    try:
        first, last, step = map(Decimal, (start, end, size))
        count = int((last - first) / step) + 1 if step > 0 and last >= first else 0
    except (InvalidOperation, ArithmeticError, ValueError) as error:
        raise UsageError("-P takes a name and two numbers, and -D a number") from error
    if not 0 < count <= _MOST_VALUES:
        raise UsageError(f"-P must count upwards, within the limit of {_MOST_VALUES:,} values")
    return [f"{first + index * step:f}" if index else start for index in range(count)]
