"""Say how many runs it takes, from a few trial runs (a pilot) or from typed figures.

The report gives the total, how many are still to be run and, if run times are
known, how long they take.
"""

import argparse

import harness
from harness.cli.options import add_group, add_pairing, given
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_table_options, table_options
from harness.commands.plan.options import FIGURES, GOAL
from harness.commands.shared.sample_options import SELECTION

EXAMPLES = """\
examples:
  harness plan --mean 20 --sd 5 --accuracy 5% --done 30
  harness plan results/gzip --change 1% --power 90%
  harness plan --rate 1/10000 --accuracy 0.000001
  harness plan --rates 0.5% 0.6%
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pilots",
        nargs="*",
        metavar="PILOT",
        help="a stored experiment, files, or counts like 10/1000",
    )
    figures = add_group(parser, "typed figures (if --paired, --sd is of the differences)", FIGURES)
    figures.add_argument("--rates", nargs=2, metavar="RATE", help="two proportions to tell apart")
    add_pairing(add_group(parser, "goal", GOAL).add_mutually_exclusive_group())
    add_group(parser, "choosing samples", SELECTION)
    add_table_options(parser)
    add_reports(parser, left_out=["junit", "plots"])


def execute(args: argparse.Namespace) -> int:
    check_reports(args)
    options = given(args, "rates", "paired", *FIGURES, *GOAL, *SELECTION) | table_options(args)
    return emit(harness.plan(*args.pilots, **options), args)
