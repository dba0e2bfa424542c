"""These command-line options say how to read a table."""

import argparse
from dataclasses import fields
from typing import Any

from harness.cli.options import given, whole_number
from harness.readers.options import TableOptions

# Keeps these apart from a command's own options, such as `--variant` or `--unit`.
_PREFIX = "table_"


def add_table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("tables (a COLUMN is a name, or a number from 1)")
    for name, action, meaning in (
        ("value", "append", "holds the measurements; repeat it for several"),
        ("variant", "store", "names each row's variant"),
        ("benchmark", "append", "names each row's benchmark; repeat it for several"),
        ("pair", "store", "tells which rows belong together, such as a seed"),
    ):
        group.add_argument(
            f"--{name}-column", dest=_PREFIX + name, action=action, metavar="COLUMN", help=meaning
        )
    group.add_argument(
        "--unit", dest=_PREFIX + "unit", metavar="UNIT", help="unit of bare numbers, such as ms"
    )
    group.add_argument(
        "--better",
        dest=_PREFIX + "better",
        choices=("lower", "higher"),
        help="the good direction, where the name and unit do not say",
    )
    _add_dialect(group)


def add_dialect_options(parser: argparse.ArgumentParser) -> None:
    """Add only the options on how the file is written, for a command with its own column roles."""
    _add_dialect(parser.add_argument_group("tables"))


def _add_dialect(group: argparse._ActionsContainer) -> None:
    group.add_argument("--decimal", dest=_PREFIX + "decimal", metavar="MARK", help="point or comma")
    group.add_argument(
        "--delimiter",
        dest=_PREFIX + "delimiter",
        metavar="CHAR",
        help="what separates the columns: a character, tab or space",
    )
    group.add_argument(
        "--header",
        dest=_PREFIX + "header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns",
    )
    group.add_argument(
        "--skip-lines",
        dest=_PREFIX + "skip_lines",
        type=whole_number(0),
        metavar="N",
        help="lines to pass over above the table",
    )


def table_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `TableOptions` that the user set."""
    chosen = given(args, *(_PREFIX + field.name for field in fields(TableOptions)))
    return {name.removeprefix(_PREFIX): value for name, value in chosen.items()}
