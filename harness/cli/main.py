"""The `harness` command: picks the subcommand, and turns errors into exit codes."""

import argparse
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

import harness
from harness.commands import COMMANDS
from harness.errors import INTERRUPTED, HarnessError, did_you_mean
from harness.report.plain import printable

EXAMPLES = """\
examples:
  harness run 'gzip -c data.txt' 'gzip -1 -c data.txt'
  harness run --git main --git . spec.yaml
  harness compare old.json new.json

exit codes: 0 no regression, 1 worse, 2 bad usage, 3 inconclusive, 4 failed
"""


def configure(parser: argparse.ArgumentParser, name: str) -> None:
    command = import_module(f"harness.commands.{name}.cli")
    parser.description = command.__doc__
    parser.epilog = command.EXAMPLES
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.allow_abbrev = False
    # A command may ask for POSIX, and may rewrite arguments that argparse would misread.
    parser.set_defaults(execute=command.execute, starts_processes=False, rewrite=list)
    command.configure(parser)


def top_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The parser that lists the commands, and theirs, still without options."""
    parser = argparse.ArgumentParser(
        prog="harness",
        description="Compare variants of a program; get a verdict that holds on a noisy machine.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"harness {harness.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    return parser, {name: commands.add_parser(name, help=job) for name, job in COMMANDS.items()}


def _dispatch(arguments: Sequence[str]) -> int:
    parser, commands = top_parser()
    name = arguments[0] if arguments else "--help"
    if name not in commands:
        if name.startswith("-"):
            parser.parse_args([name])
        parser.error(f"unknown command '{printable(name)}'; {did_you_mean(name, commands)}")
    configure(command := commands[name], name)
    if command.get_default("starts_processes") and os.name != "posix":
        parser.error(f"'{name}' starts processes, which needs Linux or macOS; WSL will do")
    args = command.parse_intermixed_args(
        _unambiguous(command.get_default("rewrite")(arguments[1:]))
    )
    args.argv = list(arguments)
    code = int(args.execute(args))
    sys.stdout.flush()
    return code


def _unambiguous(words: Sequence[str]) -> list[str]:
    """A file that follows `--allow-missing` is a source or a spec, and no benchmark's name."""
    return [
        f"{word}=*" if word == "--allow-missing" and os.path.exists(following) else word  # noqa: PTH110
        for word, following in zip(words, [*words[1:], ""], strict=False)
    ]


def script() -> int:
    """The installed command. Its objects nearly all live to the end, so collecting is wasted."""
    gc.set_threshold(200_000)
    code = main()
    gc.freeze()
    return code


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except HarnessError as error:
        print(f"harness: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"harness: {printable(str(error))}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # Python would complain again when it flushes on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return HarnessError.exit_code
    except Exception:
        # Python's own exit code for a crash is 1, which would read as "worse".
        print(printable(traceback.format_exc()), file=sys.stderr)
        return HarnessError.exit_code
