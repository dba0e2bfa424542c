"""Summarise each sample, with intervals and checks.

The report leads with the summary that suits the data, and marks every interval
whose assumption failed.
"""

import argparse

import harness
from harness.cli.options import add_group, given
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_table_options, table_options
from harness.commands.describe.options import FIGURES, INTERVALS
from harness.commands.shared.sample_options import SELECTION

EXAMPLES = """\
examples:
  harness describe times.csv
  harness describe results/gzip --statistic p99
  harness describe 1.5 2.6 -1.8 1.3 -0.5 1.7 2.4 --confidence 99%
  harness describe --n 32 --mean 3.90 --sd 0.95
  harness describe 10/1000
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="stored experiments, files (- is standard input), numbers, or counts like 10/1000",
    )
    add_group(parser, "typed figures", FIGURES)
    add_group(parser, "intervals", INTERVALS)
    add_group(parser, "choosing samples", SELECTION)
    add_table_options(parser)
    add_reports(parser, left_out=["junit"])


def execute(args: argparse.Namespace) -> int:
    check_reports(args)
    options = given(args, *FIGURES, *INTERVALS, *SELECTION) | table_options(args)
    return emit(harness.describe(*args.sources, **options), args)
