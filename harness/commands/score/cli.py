"""Give the error rates, confusion matrices and ROC curves of classifiers.

The table has a row for each case: its true label, and each system's label or
score. Every other system is compared with the first, on the same cases.
"""

import argparse

import harness
from harness.cli.options import add_group, given
from harness.cli.output import add_reports, check_reports, emit
from harness.cli.table_options import add_dialect_options, table_options
from harness.commands.score.options import SCORING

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
    add_group(parser, "deciding", SCORING)
    add_dialect_options(parser)
    add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    check_reports(args)
    options = given(args, "truth", "systems", "positive", *SCORING) | table_options(args)
    return emit(harness.score(args.file, **options), args)
