"""Measure variants in shuffled replications, store the runs, and say which is better.

It stops as soon as the answer is known. An option overrides the spec.
"""

import argparse
from functools import partial

import harness
from harness.cli import measuring, options, output
from harness.commands.explain.cli import add_explaining
from harness.commands.run import hyperfine_flags
from harness.errors import UsageError

EXAMPLES = """\
examples:
  harness run configs/compiler-flags.yaml
  harness run 'gzip -c data.txt' 'gzip -1 -c data.txt'
  harness run --git main --git . spec.yaml --alternative worse
  harness run --git main --git . --build make ./bench
  harness run --git main... --git . --python benchmarks/
  harness run -L level 1,6,9 'gzip -{level} -c data.txt'
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="SPEC|CMD", help="a YAML spec, or commands, each in quotes"
    )
    group = parser.add_argument_group("measuring")
    group.add_argument(
        "--git",
        action="append",
        metavar="REV",
        help="a revision as a variant: . is the working tree, main... the merge base",
    )
    measuring.add_python(group)
    measuring.add_building(group)
    options.add_settings(group, "precision")
    measuring.add_planning(parser, group)
    options.add_pairing(group)
    measuring.add_together(group)
    group.add_argument("--cpus", metavar="LIST", help="pin runs to these CPUs, such as 2-3")
    group.add_argument("--check", metavar="CHECK", help="same-output: all must print the same")
    group.add_argument(
        "--parse", action="store_const", const=True, help="read a benchmark tool's own results"
    )
    group.add_argument("--dry-run", action="store_true", help="print the commands and stop")
    group = options.add_decision(parser, "allow_missing", "accept", "baseline")
    group.add_argument(
        "--metric", dest="decide_on", action="append", metavar="NAME", help="what decides (wall)"
    )
    add_explaining(parser, "then profile whatever is not equivalent")
    output.add_reports(parser)
    hyperfine_flags.add_flags(parser)
    measuring.add_cluster(parser)


def execute(args: argparse.Namespace) -> int:
    from harness.cli.progress import watching
    from harness.commands.run.hyperfine_export import export
    from harness.spec import input as specs

    overrides = options.given(args, "git", "paired", "cpus", "check", "parse", "decide_on")
    overrides |= measuring.spec_options(args) | hyperfine_flags.spec_options(args)
    targets = args.targets
    if hyperfine_flags.shapes_commands(args):
        if args.python or any(map(specs.is_spec_file, targets)):
            raise UsageError(
                "-n, -P, -L, --reference and repeated hooks go with bare commands, not with a spec"
                " or --python"
            )
        targets = [hyperfine_flags.spec_of(args)]
    if args.dry_run:
        from harness.commands.run.dry_run import script

        print(script(specs.SpecInput.of(targets, overrides).workload(overrides)))
        return 0
    exports = {
        form: to for form in hyperfine_flags.EXPORTS if (to := getattr(args, f"export_{form}"))
    }
    output.check_reports(args, list(exports.values()), measuring.inputs_of(targets, overrides))
    if "inherit" in (args.output or ()) and "-" in (*vars(args).values(), *exports.values()):
        raise UsageError("the commands' output would mix with the report; write that to a file")
    args.colour, args.quiet = hyperfine_flags.COLOURS.get(args.style), args.style == "none"
    with watching(quiet=args.quiet) as watcher:
        result = harness.run(
            *targets,
            **options.given(args, "out", "cluster", "share_hosts", "explain", "profiler"),
            watcher=watcher,
            command_line=output.repeating_command(args),
            **overrides,
        )
    assert result.folder is not None
    extra = {
        to: partial(export, form, result.folder, args.time_unit, args.sort)
        for form, to in exports.items()
    }
    return output.emit(result, args, extra=extra)
