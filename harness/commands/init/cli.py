"""Write a commented starter spec, which runs as it is."""

import argparse
import shlex
from importlib.resources import files
from pathlib import Path

from harness.errors import UsageError
from harness.report.plain import one_line

EXAMPLES = """\
examples:
  harness init              writes harness.yaml
  harness init bench.yaml
  harness init --nightly    writes nightly.yaml, with this commit as the pinned baseline
  harness init -            prints it
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE")
    parser.add_argument(
        "--nightly", action="store_true", help="for a nightly job (the default for nightly*.yaml)"
    )


def execute(args: argparse.Namespace) -> int:
    if args.file is None:
        args.file = "nightly.yaml" if args.nightly else "harness.yaml"
    is_nightly = args.nightly or Path(args.file).name.lower().startswith("nightly")
    starter = _text("nightly.yaml").replace("PIN", _pin()) if is_nightly else _text("starter.yaml")
    if args.file == "-":
        print(starter, end="")
        return 0
    try:
        with Path(args.file).open("x", encoding="utf-8") as file:
            file.write(starter)
    except OSError as error:
        raise UsageError(f"{args.file}: {error.strerror}; name another file") from error
    command = shlex.join(["harness", "run", args.file])
    print(one_line(f"Wrote {args.file}. Put your commands in it, then: {command}"))
    return 0


def _text(name: str) -> str:
    return files("harness.commands.init").joinpath(name).read_text(encoding="utf-8")


def _pin() -> str:
    """Return the present commit. Unlike a branch, it stays where it is."""
    from harness.measure.builds.git import Repository

    if not (commit := Repository(Path()).ask("rev-parse", "--verify", "HEAD")):
        raise UsageError("a nightly spec pins a commit, so run this in a git repository with one")
    return commit
