"""Puts the site's files into its folder, where they replace an earlier site and nothing else."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness import outputs
from harness.errors import UsageError
from harness.files import EXPERIMENT_FILE

ASSETS = "harness-assets"  # A folder that has this one in it holds a site of ours.
INDEX = "index.html"
_PAGE_FOLDERS = ("series", "nights")
_PAGE = re.compile(r"[a-z0-9-]*-[0-9a-f]{10}\.html")


def is_site(path: Path) -> bool:
    return (path / ASSETS).is_dir()


def page_name(title: str, *identity: object) -> str:
    """A page keeps its name as the history grows, and no title can lead out of the folder."""
    slug = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:60] or "page"
    return f"{slug}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:10]}.html"


def check(folder: Path, inputs: Sequence[Path]) -> None:
    """Refuse a folder in which the site would replace, or be mistaken for, something else."""
    try:
        fault = _fault(folder.resolve(), inputs)
    except OSError as error:
        fault = str(error.strerror)
    if fault:
        raise UsageError(f"--site {folder}: {fault}; name another folder")


def _fault(folder: Path, inputs: Sequence[Path]) -> str:
    if not (nearest := next(p for p in (folder, *folder.parents) if p.exists())).is_dir():
        return f"{nearest} is not a folder"
    places = [folder / name for name in (INDEX, ASSETS, *_PAGE_FOLDERS)]
    read = [path.resolve() for path in inputs]
    if folder in read or any(path.is_relative_to(place) for path in read for place in places):
        return "the nights are read from there"
    if (folder / EXPERIMENT_FILE).exists():
        return "that is a stored experiment"
    if not is_site(folder) and (taken := [place.name for place in places if place.exists()]):
        return f"its {taken[0]} is not ours, and would be overwritten"
    return ""


def write(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    """`files` gives each path within the folder, and the text. Pages that are not among them go."""
    for name in (ASSETS, *_PAGE_FOLDERS):
        (folder / name).mkdir(parents=True, exist_ok=True)
    stale = {
        p for name in _PAGE_FOLDERS for p in (folder / name).iterdir() if _PAGE.fullmatch(p.name)
    }
    for name, text in files:
        if loss := outputs.loss_by_writing(folder / name, ()):
            raise UsageError(f"{folder / name}: {loss}")
        outputs.write(folder / name, text.encode())
        stale.discard(folder / name)
    for path in stale:
        path.unlink()
