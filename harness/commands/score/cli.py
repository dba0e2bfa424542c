"""Error rates, confusion matrices and ROC curves of labelled outcomes.

The table has a row a case: its true label, and each system's predicted label
or score. Every other system is compared with the first, on the same cases.
"""

import argparse
from typing import get_args

from harness.cli.options import add_settings, given, percentage
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_dialect_options, table_options
from harness.model import FailOn

EXAMPLES = """\
examples:
  harness score predictions.csv
  harness score mail.csv --truth kind --positive spam --system old --system new
  harness score logits.csv --threshold 0 --html roc.html
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a table; - is standard input")
    columns = parser.add_argument_group("columns (a COLUMN is a name, or a number from 1)")
    columns.add_argument(
        "--truth", metavar="COLUMN", help="true labels (the column called truth, label, ...)"
    )
    columns.add_argument(
        "--system",
        dest="systems",
        action="append",
        metavar="COLUMN",
        help="a system's labels or scores; repeat it, baseline first (all other columns)",
    )
    columns.add_argument(
        "--positive", metavar="LABEL", help="the class that a high score means (1, true or yes)"
    )
    columns.add_argument(
        "--threshold", type=float, metavar="SCORE", help="lowest positive score (0.5, if 0 to 1)"
    )
    group = parser.add_argument_group("decision")
    add_settings(group, "confidence")
    add_settings(group, "margin")
    group.add_argument(
        "--accuracy",
        type=percentage,
        metavar="PCT",
        help="say how many cases give an error rate to ± this many points (1%%)",
    )
    group.add_argument("--method", help="an error rate's interval: wilson, exact or normal")
    group.add_argument(
        "--fail-on", choices=get_args(FailOn), help="the mildest verdict that fails (inconclusive)"
    )
    add_dialect_options(parser)
    add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    from harness.commands.score.api import score

    check_reports(args)
    options = given(args, "truth", "systems", "positive", "threshold", "confidence", "margin")
    options |= given(args, "accuracy", "method", "fail_on")
    return emit(score(args.file, **options, **table_options(args)), args)
