"""How many runs it takes, from a pilot or from typed figures.

Gives the total, how many more than were already run, and the time that they
take where run times are known.
"""

import argparse

from harness.cli.options import add_settings, duration, given, percentage, whole_number
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_table_options, table_options
from harness.commands.shared.sample_options import add_figures, add_selection, add_sides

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
    figures = parser.add_argument_group("typed figures")
    add_figures(figures)
    figures.add_argument("--rate", help="a proportion, like 0.5%% or 1/10000")
    figures.add_argument("--rates", nargs=2, metavar="RATE", help="two proportions to tell apart")
    figures.add_argument("--done", type=whole_number(0), metavar="N", help="runs already made")
    figures.add_argument("--run-time", type=duration, metavar="TIME", help="how long a run takes")
    goal = parser.add_argument_group("goal")
    goal.add_argument(
        "--accuracy",
        type=percentage,
        metavar="PCT",
        help="know a mean to ± this share of it, or a rate to ± this many points (1%%)",
    )
    goal.add_argument("--within", metavar="VALUE", help="know a mean to ± this, like 0.5ms")
    goal.add_argument(
        "--change", "--margin", type=percentage, metavar="PCT", help="detect this change (2%%)"
    )
    goal.add_argument("--power", metavar="PCT", help="the chance of detecting it (80%%)")
    goal.add_argument("--quantile", metavar="Q", help="give a quantile, like p99, an interval")
    add_settings(goal, "confidence")
    add_sides(goal)
    goal.add_argument("--method", choices=("z", "t"), help="z for a typed mean, otherwise t")
    pairing = goal.add_mutually_exclusive_group()
    pairing.add_argument(
        "--paired",
        action="store_const",
        const=True,
        help="rows are pairs; a typed --sd is that of their differences",
    )
    pairing.add_argument(
        "--unpaired", dest="paired", action="store_const", const=False, help="they are not"
    )
    add_selection(parser)
    add_table_options(parser)
    add_reports(parser, left_out=["junit", "plots"])


def execute(args: argparse.Namespace) -> int:
    from harness.commands.plan.api import plan

    check_reports(args)
    options = given(args, "mean", "sd", "rate", "rates", "done", "run_time", "accuracy", "within")
    options |= given(args, "change", "power", "quantile", "confidence", "sides", "method")
    options |= given(args, "paired", "only", "metric")
    return emit(plan(*args.pilots, **options, **table_options(args)), args)
