"""Summaries, intervals and checks, one sample at a time.

Leads with the summary that suits the data, and marks every interval whose
assumption failed.
"""

import argparse

from harness.cli.options import add_settings, given, whole_number
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_table_options, table_options
from harness.commands.shared.sample_options import add_figures, add_selection, add_sides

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
    figures = parser.add_argument_group("typed figures")
    figures.add_argument("--n", type=whole_number(1), help="how many values there were")
    add_figures(figures)
    group = parser.add_argument_group("intervals")
    add_settings(group, "confidence")
    add_sides(group)
    group.add_argument(
        "--statistic",
        "--quantile",
        action="append",
        metavar="NAME",
        help="lead with mean, median, a quantile like p99, sd, cov, geometric-mean, harmonic-mean, "
        "gini, lorenz-gap or jain-index; may be repeated",
    )
    group.add_argument(
        "--method",
        help="show t, z, order, bca or percentile; for the next value normal, log or box-cox; "
        "for a proportion wilson, exact or normal",
    )
    group.add_argument(
        "--replicates", type=whole_number(1), metavar="N", help="bootstrap replicates (1999)"
    )
    group.add_argument("--seed", type=whole_number(0), metavar="N", help="the bootstrap's seed (0)")
    add_selection(parser)
    add_table_options(parser)
    add_reports(parser, left_out=["junit"])


def execute(args: argparse.Namespace) -> int:
    from harness.commands.describe.api import describe

    check_reports(args)
    options = given(args, "n", "mean", "sd", "confidence", "sides", "statistic", "method")
    options |= given(args, "replicates", "seed", "only", "metric")
    return emit(describe(*args.sources, **options, **table_options(args)), args)
