"""Do the revisions differ in what their workers run? If not, every benchmark would pass."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.errors import UsageError
from harness.files import digest
from harness.measure.builds.git import Repository
from harness.measure.builds.python_paths import is_aside
from harness.measure.checks.file_watch import Accesses
from harness.measure.functions.sources import Suite
from harness.measure.invocation import Invocation
from harness.measure.workspace import Workspace

_COMPILED = [f"*.{end}" for end in "c cc cpp cxx h hpp pyx pxd pxi rs f f90".split()]  # noqa: SIM905
_UNBUILT = (
    "the revisions differ in {0}, which only a build would compile. Give one, such as --build"
    " 'python -m pip install --no-deps --target {{build}} .'; or --build true if it plays no part"
)
_BOTH = (
    "the revisions differ in {0}, but benchmarks come from the working tree, so that change would"
    " not be measured. Call its functions from another file, such as bench.py"
)
_NOTHING = (
    "the benchmarks imported no module of {0}, so every revision would run the same code. They come"
    " from the working tree, so the code under test must be in other files. If it is in an unusual"
    " folder, name that in `env: {{PYTHONPATH: FOLDER}}`"
)


def refuse_unbuilt(invocations: Iterable[Invocation]) -> None:
    """A package may quietly do without its extension, and then no change in that would show."""
    roots = {each.built.root for each in invocations if not each.job.steps["build"]}
    listings = [
        set(Repository(root).listed("ls-files", "-sz", "--", *_COMPILED)) for root in roots if root
    ]
    differing = set().union(*listings) - set.intersection(*listings) if listings else ()
    for name in sorted(line.partition("\t")[2] for line in differing):
        if not any(map(is_aside, Path(name).parent.parts)):
            raise UsageError(_UNBUILT.format(name))


def refuse_code_among_benchmarks(space: Workspace, suites: Iterable[Suite]) -> None:
    """Every revision runs the working tree's copy of a file with benchmarks."""
    roots = {root for each in space.invocations.values() if (root := each.built.root)}
    for file in (
        sorted({file for suite in suites for file in suite.doubtful_files()}) if roots else ()
    ):
        if file.is_relative_to(tree := space.builder.repository.root):
            copies = (root / file.relative_to(tree) for root in roots)
            if len({digest(each) for each in copies if each.is_file()}) > 1:
                raise UsageError(_BOTH.format(file.relative_to(tree)))


def refuse_other_code(space: Workspace, imported: Mapping[tuple[str, str], set[str]]) -> None:
    """`imported` has the modules' files, by the spec's benchmark and the variant."""
    for (entry, variant), files in imported.items():
        invocation = space.invocations[entry, variant, 0]
        seen = Accesses(set(map(Path, files)))
        if fault := space.overwrites.fault((invocation.built.identity, invocation.setup), seen):
            raise UsageError(fault)
        jobs = [job for job in space.workload.jobs if job.benchmark == entry]
        starts = {repr((job.python, job.env, job.cwd)) for job in jobs}
        root, job = invocation.built.root, invocation.job
        deploys = job.serve or job.steps["setup"] or job.steps["prepare"]
        is_in_doubt = root and files and len(jobs) > 1 and len(starts) == 1 and not deploys
        if is_in_doubt and not any(
            Path(f).is_relative_to(invocation.built.output.parent) for f in files
        ):
            raise UsageError(_NOTHING.format(variant))
