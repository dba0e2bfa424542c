"""Print a script that makes a shell complete commands, options and file names."""

import argparse

from harness.cli import main

EXAMPLES = """\
examples:
  eval "$(harness completion bash)"        in ~/.bashrc
  harness completion zsh > ~/.zfunc/_harness
  harness completion fish > ~/.config/fish/completions/harness.fish
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"), help="your shell")


def execute(args: argparse.Namespace) -> int:
    import shtab

    parser, commands = main.top_parser()
    for name, command in commands.items():
        main.configure(command, name)
        for action in command._actions:
            positional = not action.option_strings and not action.choices
            if positional or action.metavar in ("FILE", "DIR"):
                kind = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
                action.complete = kind  # type: ignore[attr-defined]
    print(shtab.complete(parser, args.shell))
    return 0
