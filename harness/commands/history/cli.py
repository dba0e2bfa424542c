"""Show the trends and change points over many nights.

It reads a results folder, a series of other tools' files, asv's results,
github-action-benchmark's data.js, or a table of dates or commits and values.
It exits 1 on a regression that was confirmed in the last few nights, or a
benchmark that fails or has stopped, until that is fixed or accepted.
"""

import argparse
import shlex
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import harness
from harness.cli.options import add_group, given
from harness.cli.output import add_reports, check_reports, emit, repeating_command
from harness.cli.table_options import add_table_options, table_options
from harness.commands.history.options import ALARMS, SOURCES
from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.measure.recording import Watcher

EXAMPLES = """\
examples:
  harness history results/nightly --bisect --site public
  harness history nights/*.json
  harness history .asv/results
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
    group.add_argument("--bisect", action="store_true", help="find the commit behind each")
    group = parser.add_argument_group("a site")
    group.add_argument("--site", metavar="DIR", help="write a static site, from DIR/index.html")
    group.add_argument(
        "--repository", metavar="URL", help="where its commits link to (the git remote)"
    )
    group = add_group(parser, "series and nights", SOURCES)
    group.add_argument("--date-column", metavar="COLUMN", help="holds dates, or a running number")
    group.add_argument("--commit-column", metavar="COLUMN", help="holds commits or versions")
    group.add_argument("--absolute", action="store_true", help="follow values, never ratios")
    add_table_options(parser)
    add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    check_reports(args)
    _check_site(args)
    options = given(args, *ALARMS, "accept", "note", "alarms", "remember", "bisect")
    options |= given(args, *SOURCES, "date_column", "commit_column", "absolute")
    command = shlex.split(repeating_command(args, "--no-remember", "--accept", "--bisect"))
    options |= table_options(args)
    with _progress() if args.bisect else nullcontext() as watcher:
        result = harness.history(*args.sources, command=command, watcher=watcher, **options)
    folders = {args.site: lambda: result.save_site(args.site, args.repository)} if args.site else {}
    return emit(result, args, folders=folders)


def _progress() -> "AbstractContextManager[Watcher]":
    from harness.cli.progress import watching

    return watching(plan=False)


def _check_site(args: argparse.Namespace) -> None:
    if args.site is None and args.repository:
        raise UsageError("--repository goes with --site DIR")
    if args.site in ("", "-"):
        raise UsageError("--site needs the name of a folder")
    if args.site:
        from harness.commands.history.site import folder, links

        folder.check(Path(args.site), list(map(Path, args.sources)))
        if args.repository:
            links.of_repository(args.repository)
