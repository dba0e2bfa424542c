"""Finish an interrupted experiment or bisection, or add replications to an experiment."""

import argparse
from pathlib import Path

import harness
from harness.cli import measuring, options, output
from harness.errors import UsageError
from harness.files import BISECTION_FILE

EXAMPLES = """\
examples:
  harness resume results/nightly/2027-01-02T030000Z
  harness resume results/nightly --more 97     the newest experiment in this folder
  harness resume results/nightly --budget 10m
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the experiment's folder")
    parser.set_defaults(starts_processes=True)
    add = parser.add_argument
    add("--more", type=options.whole_number(1), metavar="N", help="add exactly N replications")
    add("--budget", metavar="TIME", help="more measuring time, used until the answer is known")
    add("--force", action="store_true", help="go on although a program has changed")
    options.add_decision(parser, "allow_missing", "accept")
    output.add_reports(parser)
    measuring.add_cluster(parser)


def execute(args: argparse.Namespace) -> int:
    from harness.cli.progress import watching

    output.check_reports(args)
    if Path(args.folder, BISECTION_FILE).is_file():
        if args.more or args.cluster or options.settings(args):
            raise UsageError("a bisection goes on as it began; for other settings, start a new one")
        from harness.commands.bisect.api import resume_bisection

        with watching(plan=False) as watcher:
            found = resume_bisection(Path(args.folder), watcher)
        return output.emit(found, args)
    chosen = options.given(args, "more", "force", "cluster", "share_hosts")
    with watching() as watcher:
        result = harness.resume(args.folder, watcher=watcher, **chosen, **options.settings(args))
    return output.emit(result, args)
