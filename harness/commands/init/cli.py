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
  harness init -            prints it
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="harness.yaml", metavar="FILE")


def execute(args: argparse.Namespace) -> int:
    starter = files("harness.commands.init").joinpath("starter.yaml").read_text(encoding="utf-8")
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
