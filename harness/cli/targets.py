"""Whether reports can be written where they are asked for, at no loss."""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from harness.errors import UsageError
from harness.files import EXPERIMENT_FILE
from harness.outputs import STORE_FILES, loss_by_writing

_DATA_ENDINGS = (".json", ".gz", ".txt", ".csv", ".tsv")


def check_targets(
    args: argparse.Namespace, files: Sequence[tuple[str, str]], read: Callable[[], Iterable[Path]]
) -> None:
    """`files` holds each report's option and target. `read` gives the inputs that a spec names."""
    targets = [*files, *([("--plots", args.plots)] if args.plots is not None else [])]
    if not targets:
        return
    out = _real(args.out) if getattr(args, "out", None) else None

    def inputs() -> Iterator[Path]:
        yield from _inputs(args, [target for _, target in targets])
        yield from read()

    taken: dict[Path | str, str] = {}
    for option, target in targets:
        try:
            fault = None
            if option == "--plots":
                fault = _folder_fault(target)
            elif target != "-":
                fault = _file_fault(target, out) or _loss(target, inputs, out)
        except OSError as error:
            fault = str(error.strerror)
        place = "-" if target == "-" else _real(target)
        if not fault and place in taken and place != Path(os.devnull):
            fault = f"{taken[place]} goes there too; give each report its own file"
        if fault:
            raise UsageError(f"{option} {target}: {fault}")
        taken[place] = f"{option} {target}"


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _inputs(args: argparse.Namespace, targets: Sequence[str]) -> list[Path]:
    """The files that other arguments name, and the data in folders that are read."""
    words: Counter[str] = Counter()
    for name, value in vars(args).items():
        if name != "argv":
            values = value if isinstance(value, list) else [value]
            words.update(str(each) for each in values if isinstance(each, str | Path))
    paths = [Path(word) for word in words - Counter(targets) if os.path.isfile(word)]  # noqa: PTH113
    for source in getattr(args, "sources", None) or getattr(args, "pilots", ()):
        if os.path.isdir(source):  # noqa: PTH112
            inside = [path for path in map(_real, targets) if path.is_relative_to(_real(source))]
            if inside and not any(Path(source).rglob(EXPERIMENT_FILE)):
                paths += [p for p in inside if p.suffix in _DATA_ENDINGS and p.is_file()]
    return paths


def _file_fault(target: str, out: Path | None) -> str | None:
    try:
        (path := Path(target)).stat()
    except (FileNotFoundError, NotADirectoryError):
        path = _real(target)
    made_later = [out, *out.parents] if out else []
    if not target or target.endswith(os.sep) or path.is_dir() or path in made_later:
        return "that is a folder; name a file"
    in_out = out and (path.is_relative_to(out) or path.parent in made_later)
    if not (path.parent.is_dir() or in_out):
        return "there is no such folder"
    return _access_fault(path)


def _folder_fault(target: str) -> str | None:
    path = _real(target)
    if target in ("", "-") or (path.exists() and not path.is_dir()):
        return "name a folder for the plots"
    return _access_fault(path)


def _access_fault(path: Path) -> str | None:
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if nearest != path and not nearest.is_dir():
        return f"{nearest} is not a folder"
    allowed = os.access(nearest, os.W_OK | (os.X_OK if nearest.is_dir() else 0))
    return None if allowed else "no permission to write there"


def _loss(target: str, inputs: Callable[[], Iterable[Path]], out: Path | None) -> str | None:
    path = _real(target)
    if path.parent == out and path.name in STORE_FILES:
        return "that would overwrite a stored experiment; name another file"
    if path.suffix in (".yaml", ".yml") and path.is_file():
        return "that would overwrite a spec; name another file"
    return loss_by_writing(path, inputs()) or None
