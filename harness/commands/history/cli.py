"""Trends and change points over many nights.

Reads a results folder, a series of other tools' files, or a table of dates or
commits and values. Exits 1 on a regression that was confirmed in the last few
nights, and goes on doing so until it is fixed or accepted.
"""

import argparse
import shlex

from harness.cli.options import add_settings, given, whole_number
from harness.cli.output import add_reports, check_reports, emit, repeating_command
from harness.cli.table_options import add_table_options, table_options

EXAMPLES = """\
examples:
  harness history results/nightly --html history.html
  harness history nights/*.json
  harness history timings.csv --margin 5%
  harness history results/nightly --accept --only parse --note 'checks UTF-8 now'

exit codes: 0 no open regression, 1 a regression, 2 bad usage
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a folder, a file for each night, or one table (- is standard input)",
    )
    group = parser.add_argument_group("regressions")
    add_settings(group, "margin")
    add_settings(group, "confidence")
    group.add_argument(
        "--recent",
        type=lambda text: text if text == "all" else whole_number(1)(text),
        metavar="N",
        help="raise what was confirmed in the last N nights (7), or in all",
    )
    group.add_argument("--accept", action="store_true", help="accept the regressions that stand")
    group.add_argument("--note", metavar="TEXT", help="why they are accepted")
    group.add_argument(
        "--alarms", metavar="FILE", help="holds what was raised and accepted (beside the data)"
    )
    group.add_argument(
        "--no-remember", dest="remember", action="store_false", help="do not write that file"
    )
    series = parser.add_argument_group("series")
    series.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="a benchmark or variant, or a pattern with *",
    )
    series.add_argument(
        "--metric", action="append", metavar="NAME", help="this metric, not the deciding ones"
    )
    series.add_argument(
        "--baseline", metavar="NAME", help="in tables and files, follow the ratio to this variant"
    )
    series.add_argument("--absolute", action="store_true", help="follow values, never ratios")
    nights = parser.add_argument_group("nights")
    nights.add_argument("--date-column", metavar="COLUMN", help="holds dates, or a running number")
    nights.add_argument("--commit-column", metavar="COLUMN", help="holds commits or versions")
    nights.add_argument(
        "--date-order", choices=("dmy", "mdy", "ymd"), help="how to read dates like 01/02/24"
    )
    add_table_options(parser)
    add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    from harness.commands.history.api import history

    check_reports(args)
    options = given(args, "margin", "confidence", "recent", "accept", "note", "alarms", "remember")
    options |= given(args, "only", "metric", "baseline", "absolute")
    options |= given(args, "date_column", "commit_column", "date_order")
    command = shlex.split(repeating_command(args, "--no-remember", "--accept"))
    return emit(history(*args.sources, command=command, **options, **table_options(args)), args)
