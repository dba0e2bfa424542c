"""Decide from a stored experiment, from other tools' result files, or from tables of numbers.

With several files, the first is the baseline. The format is recognised by itself.
"""

import argparse

import harness
from harness.cli import options, output
from harness.cli.table_options import add_table_options, table_options

EXAMPLES = """\
examples:
  harness compare results/example --margin 1%
  harness compare old.txt new.txt          go test -bench output, or columns of numbers
  harness compare hyperfine.json           the commands within one file
  harness compare times.csv --against 20ms
  harness compare 10/1000 25/1000          two failure rates
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a folder, a file, - or counts like 10/1000"
    )
    group = options.add_decision(parser, "allow_missing", "accept", "baseline")
    options.add_pairing(group)
    group.add_argument(
        "--metric", action="append", metavar="NAME", help="what decides; repeat it for several"
    )
    group.add_argument("--against", metavar="VALUE", help="compare with a stated value")
    group.add_argument("--rates", action="store_true", help="values are 0/1 outcomes")
    group.add_argument(
        "--seed",
        dest="unused_seed",
        type=options.whole_number(0),
        metavar="N",
        help="accepted as for run; the same values always give the same report",
    )
    add_table_options(parser)
    output.add_reports(parser)


def execute(args: argparse.Namespace) -> int:
    output.check_reports(args)
    result = harness.compare(
        *args.sources,
        **options.given(args, "paired", "metric", "against", "rates"),
        **options.settings(args),
        **table_options(args),
    )
    return output.emit(result, args)
