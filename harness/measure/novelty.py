"""Benchmarks that the baseline revision does not have yet."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError
from harness.measure.commands import Recipe
from harness.measure.programs import words_of
from harness.measure.schedule import Slot
from harness.measure.workspace import Workspace
from harness.model import Run
from harness.spec.source import read_spec


def absent_from_baseline(
    space: Workspace, run: Callable[[Slot], Run]
) -> tuple[tuple[str, str], ...]:
    """Those that look new, by the baseline's files or its copy of the spec, and do fail there."""
    design = space.workload.design
    baseline, newest = design.variants[0], design.variants[-1]
    absent = []
    for benchmark in design.benchmarks:
        old, new = (space.recipes[benchmark, name, 0] for name in (baseline, newest))
        if not old.site.root or old.site.failure or baseline == newest:
            continue
        looks_new = _lacks_a_file(old, new) or _not_in_its_spec(old, space.workload.source.name)
        if (
            looks_new
            and run(Slot(benchmark, -1, baseline, 0, 0, 1, 0, warmup=True)).status == "failed"
        ):
            absent.append((benchmark, baseline))
    return tuple(absent)


def _lacks_a_file(old: Recipe, new: Recipe) -> bool:
    def present(recipe: Recipe) -> list[bool]:
        words = words_of(recipe)
        modules = [word.replace(".", "/") + ".py" for word in words]  # As after `python -m`.
        names = [*(word.partition("::")[0] for word in words), *modules, recipe.launch.stdin]
        return [os.path.exists(Path(recipe.launch.cwd, name)) for name in names]  # noqa: PTH110

    return any(has > had for had, has in zip(present(old), present(new), strict=False))


def _not_in_its_spec(old: Recipe, spec_name: str) -> bool:
    with suppress(UsageError):
        names = read_spec(old.site.folder / Path(spec_name).name).data.get("benchmarks")
        name = old.job.benchmark
        return isinstance(names, dict) and not any(
            name == n or name.startswith(f"{n}/") for n in names
        )
    return False
