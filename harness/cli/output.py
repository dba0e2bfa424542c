"""The report options, and writing the reports that they ask for."""

import argparse
import io
import os
import shlex
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from harness import outputs
from harness.cli.targets import check_targets
from harness.errors import HarnessError, UsageError
from harness.report.formats import FORMATS
from harness.report.plain import printable

if TYPE_CHECKING:
    from harness.report.result import Result

FORMS = {name: each.purpose for name, each in FORMATS.items() if each.purpose}
_MAX_SUMMARY_BYTES = 2**20  # GitHub drops the whole of a step's summary beyond this.


def add_reports(parser: argparse.ArgumentParser, left_out: Sequence[str] = ()) -> None:
    """Leave out `junit` where nothing passes or fails, and `plots` where nothing is drawn."""
    parser.set_defaults(**dict.fromkeys([*FORMS, "plots", "plot_format", "colour", "quiet"]))
    group = parser.add_argument_group("reports (with - as FILE, standard output holds it alone)")
    for form, purpose in FORMS.items():
        if form not in left_out:
            group.add_argument(f"--{form}", metavar="FILE", help=purpose)
    if "plots" not in left_out:
        group.add_argument("--plots", metavar="DIR", help="each plot as a file of its own")
        group.add_argument("--plot-format", choices=("svg", "png"), help="of those files (svg)")
    group.add_argument("-v", "--verbose", action="store_true", help="show every table and check")


def check_reports(
    args: argparse.Namespace,
    extra: Sequence[str] = (),
    inputs: Callable[[], Iterable[Path]] = tuple,
) -> None:
    """Refuse reports that cannot be written. Call it before any work is done."""
    if args.plot_format and args.plots is None:
        raise UsageError("--plot-format needs --plots DIR")
    named = [(f"--{form}", target) for form, target in _targets(args).items()]
    check_targets(args, [*named, *(("the export to", target) for target in extra)], inputs)


def emit(
    result: "Result",
    args: argparse.Namespace,
    extra: Mapping[str, Callable[[], str]] | None = None,
    folders: Mapping[str, Callable[[], object]] | None = None,
) -> int:
    """Write every report that was asked for, and return the exit code.

    `extra` maps further targets to what renders them, and `folders` to what fills them.
    """
    from harness.report.formats import terminal

    renderers: list[tuple[str, Callable[[], str]]] = [
        (target, partial(result.render, form, detailed=args.verbose))
        for form, target in _targets(args).items()
    ]
    renderers += (extra or {}).items()
    jobs: list[tuple[str, Callable[[], object]]] = [
        (target, partial(_write, target, render)) for target, render in renderers
    ]
    jobs += (folders or {}).items()
    if args.plots:
        jobs.append((args.plots, partial(result.save_plots, args.plots, args.plot_format or "svg")))
    on_stdout = next((render for target, render in renderers if target == "-"), None)
    try:
        if on_stdout:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            sys.stdout.write(on_stdout())
        elif not args.quiet:
            terminal.show(result.document(detailed=args.verbose), sys.stdout, args.colour)
        sys.stdout.flush()
    finally:  # A closed pipe must not lose the files.
        written = [_attempt(target, job) for target, job in jobs if target != "-"]
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        if summary and summary != args.markdown:
            _attempt(summary, partial(_add_to_summary, Path(summary), result))
    return result.exit_code if all(written) else max(result.exit_code, HarnessError.exit_code)


def repeating_command(args: argparse.Namespace, *also_without: str) -> str:
    """The command as typed, less the places that it wrote to, which may not exist next time."""
    exports = (f"export-{form}" for form in FORMS)
    others = "plots", "plot-format", "out", "cluster", "site", "repository"
    places = {f"--{name}" for name in (*FORMS, *exports, *others)}
    kept = [
        word
        for before, word in zip(["", *args.argv], args.argv, strict=False)
        if before not in places and word.partition("=")[0] not in (*places, *also_without)
    ]
    return shlex.join(["harness", *kept])


def _targets(args: argparse.Namespace) -> dict[str, str]:
    return {form: target for form in FORMS if (target := getattr(args, form)) is not None}


def _write(target: str, render: Callable[[], str]) -> None:
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    outputs.write(path, render().encode())


def _add_to_summary(path: Path, result: "Result") -> None:
    report = f"\n{result.render('markdown')}".encode()
    with path.open("ab") as file:
        if file.tell() + len(report) > _MAX_SUMMARY_BYTES:
            raise HarnessError("the job summary is full")
        file.write(report)


def _attempt(target: str, job: Callable[[], object]) -> bool:
    try:
        job()
    except OSError as error:
        why = error.strerror or str(error)
    except HarnessError as error:
        why = str(error)
    except Exception:
        why = traceback.format_exc()
    else:
        return True
    print(printable(f"harness: cannot write {target}: {why}"), file=sys.stderr)
    return False
