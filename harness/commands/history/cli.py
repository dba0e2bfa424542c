"""Show the trends and change points over many nights.

It reads a results folder, a series of other tools' files, or a table of dates or
commits and values. It exits 1 on a regression that was confirmed in the last
few nights, and goes on doing so until it is fixed or accepted.
"""

import argparse
import shlex

import harness
from harness.cli.options import add_group, given
from harness.cli.output import add_reports, check_reports, emit, repeating_command
from harness.cli.table_options import add_table_options, table_options
from harness.commands.history.options import ALARMS, SOURCES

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
    group = add_group(parser, "regressions", ALARMS)
    group.add_argument("--accept", action="store_true", help="accept the regressions that stand")
    group.add_argument("--note", metavar="TEXT", help="why they are accepted")
    group.add_argument(
        "--alarms", metavar="FILE", help="holds what was raised and accepted (beside the data)"
    )
    group.add_argument(
        "--no-remember", dest="remember", action="store_false", help="do not write that file"
    )
    group = add_group(parser, "series and nights", SOURCES)
    group.add_argument("--date-column", metavar="COLUMN", help="holds dates, or a running number")
    group.add_argument("--commit-column", metavar="COLUMN", help="holds commits or versions")
    group.add_argument("--absolute", action="store_true", help="follow values, never ratios")
    add_table_options(parser)
    add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    check_reports(args)
    options = given(args, *ALARMS, "accept", "note", "alarms", "remember")
    options |= given(args, *SOURCES, "date_column", "commit_column", "absolute")
    command = shlex.split(repeating_command(args, "--no-remember", "--accept"))
    options |= table_options(args)
    return emit(harness.history(*args.sources, command=command, **options), args)
