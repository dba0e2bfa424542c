"""The report options, and writing the reports that they ask for."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.api.presentable import Presentable

FORMS = ("json",)


def add_reports(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports (with - as FILE, standard output holds it alone)")
    for form in FORMS:
        group.add_argument(f"--{form}", metavar="FILE", help=f"write a {form} report")
    group.add_argument("-v", "--verbose", action="store_true", help="show every table and check")


def check_reports(args: argparse.Namespace) -> None:
    """Refuse reports that cannot be written. Call it before any work is done."""
    for form in FORMS:
        target = getattr(args, form)
        if target not in (None, "-") and not Path(target).parent.is_dir():
            raise UsageError(f"--{form} {target}: there is no such folder")


def emit(result: "Presentable", args: argparse.Namespace) -> int:
    """Write every report that was asked for, and return the exit code."""
    from harness.report import terminal

    targets = {form: getattr(args, form) for form in FORMS if getattr(args, form)}
    if "-" not in targets.values():
        terminal.show(result.document(detailed=args.verbose), sys.stdout)
    for form, target in targets.items():
        if target == "-":
            sys.stdout.write(result.render(form))
        else:
            Path(target).write_text(result.render(form), encoding="utf-8")
    return result.exit_code
