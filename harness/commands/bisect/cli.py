"""Find the commit that brought a slowdown. Your checkout is left alone.

It confirms that the two ends differ, halves the range with paired comparisons, skips commits
that do not build, and confirms the culprit against its parent. The same command again resumes.
"""

import argparse

import harness
from harness.cli import measuring, options, output
from harness.commands.explain.cli import add_explaining

EXAMPLES = """\
examples:
  harness bisect --good v1.0 --bad main spec.yaml
  harness bisect --good HEAD~50 --build make ./bench
  harness bisect --good v1.0 spec.yaml --metric instructions --margin 0.2% --explain
  harness bisect --good v1.0 --python benchmarks/
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="SPEC|CMD", help="a YAML spec, or a command")
    parser.add_argument("--good", required=True, metavar="REV", help="a revision from before")
    parser.add_argument("--bad", metavar="REV", help="a revision with the slowdown (HEAD)")
    group = parser.add_argument_group("measuring, for each step")
    measuring.add_python(group)
    measuring.add_building(group)
    measuring.add_planning(parser, group)
    measuring.add_together(group)
    options.add_decision(parser).add_argument(
        "--metric", dest="decide_on", action="append", metavar="NAME", help="what decides (wall)"
    )
    add_explaining(parser, "end by profiling the culprit against its parent")
    output.add_reports(parser, left_out=["junit", "plots"])


def execute(args: argparse.Namespace) -> int:
    from harness.cli.progress import watching

    read = options.given(args, "build", "python") | {"git": [args.good]}
    output.check_reports(args, inputs=measuring.inputs_of(args.targets, read))
    chosen = options.given(args, "good", "bad", "out", "decide_on", "explain", "profiler")
    chosen |= measuring.spec_options(args)
    with watching(plan=False) as watcher:
        result = harness.bisect(*args.targets, watcher=watcher, **chosen)
    return output.emit(result, args)
