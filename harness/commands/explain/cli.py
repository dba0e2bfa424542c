"""Say which functions account for a change in a stored experiment.

It profiles both variants in extra, shuffled runs, which never enter the verdict. The profiles are
stored with the experiment, so the same command again only writes the report.
"""

import argparse

import harness
from harness.cli import options, output

EXAMPLES = """\
examples:
  harness explain results/nightly --html why.html
  harness explain results/nightly --only parse --profiler callgrind
  harness explain results/app --profiler 'my-profiler --folded {stacks} {command}'
"""


def add_explaining(parser: argparse.ArgumentParser, purpose: str) -> None:
    """Adds the options of a command that can end with an explanation."""
    group = parser.add_argument_group("explaining")
    group.add_argument("--explain", action="store_const", const=True, help=purpose)
    _add_profiler(group)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the experiment's folder")
    parser.set_defaults(starts_processes=True)
    _add_profiler(parser)
    add = parser.add_argument
    add("--only", action="append", metavar="NAME", help="just these benchmarks or candidates")
    add("--budget", metavar="TIME", help="the profiling time for each comparison (12s)")
    add("--again", action="store_true", help="profile anew, although profiles are stored")
    add("--force", action="store_true", help="go on although a program has changed")
    output.add_reports(parser, left_out=["junit", "plots"])


def execute(args: argparse.Namespace) -> int:
    from harness.cli.progress import watching

    output.check_reports(args)
    chosen = options.given(args, "profiler", "only", "budget", "again", "force")
    with watching() as watcher:
        result = harness.explain(args.folder, watcher=watcher, **chosen)
    return output.emit(result, args)


def _add_profiler(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--profiler",
        metavar="NAME|CMD",
        help="perf, callgrind, py-spy, cProfile, or a command that writes folded stacks",
    )
