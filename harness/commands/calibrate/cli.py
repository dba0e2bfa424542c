"""Find the smallest slowdown that this machine can show.

It runs the baseline against itself for ten seconds, then replays that noise with planted
slowdowns through the real stopping rule. --budget is what the gate may spend on one benchmark.
"""

import argparse

import harness
from harness.cli import measuring, options, output

EXAMPLES = """\
examples:
  harness calibrate 'gzip -c data.txt'
  harness calibrate spec.yaml --margin 1% --budget 30s --html calibration.html
  harness calibrate results/calibrate-commands --margin 5%    the last recording again
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="SPEC|CMD|DIR", help="its first variant and benchmark")
    group = parser.add_argument_group("measuring")
    measuring.add_planning(parser, group)
    group.add_argument("--trials", type=int, metavar="N", help="replays of each slowdown (100)")
    options.add_decision(parser)
    output.add_reports(parser, left_out=["junit"])


def execute(args: argparse.Namespace) -> int:
    from harness.cli.progress import watching

    output.check_reports(args)
    chosen = options.given(args, "trials", "out") | measuring.spec_options(args)
    with watching(plan=False) as watcher:
        result = harness.calibrate(args.target, watcher=watcher, **chosen)
    return output.emit(result, args)
