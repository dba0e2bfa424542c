"""`harness.run`."""

import os
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

from harness import store
from harness.commands.shared import secret_store
from harness.commands.shared.session import Session
from harness.errors import UsageError
from harness.files import cache_folder
from harness.masking import Secrets
from harness.measure import host
from harness.measure.builds.git import Repository
from harness.measure.recording import Watcher
from harness.model import Experiment
from harness.report.result import reads_files
from harness.report.verdict.result import VerdictResult
from harness.spec.input import SpecInput, Target
from harness.spec.workload import measuring_digest

RESULTS = Path("results")


@reads_files
def run(
    *targets: Target,
    out: str | PathLike[str] | None = None,
    cluster: str | None = None,
    share_hosts: bool = False,
    explain: bool = False,
    watcher: Watcher | None = None,
    command_line: str = "",
    **options: Any,
) -> VerdictResult:
    """Measure a spec (a file or a mapping) or bare commands, store the runs, and decide.

    Every other keyword overrides that key of the spec; `git` lists revisions to be the variants.
    With `python`, which names functions to time, no spec is needed. With `explain`, whatever is
    not equivalent is then profiled.
    """
    if not options and all(isinstance(target, str | PathLike) for target in targets):
        command_line = command_line or shlex.join(["harness", "run", *map(str, targets)])
    session = Session(watcher or Watcher(), cluster, share_hosts)
    if explain or options.get("profiler"):
        from harness.commands.explain.profiling import after_measuring

        session = replace(session, afterwards=after_measuring)
    return start(SpecInput.of(targets, options), options, out, session, command_line)


def start(
    given: SpecInput,
    options: dict[str, Any],
    out: str | PathLike[str] | None,
    session: Session,
    command: str = "",
) -> VerdictResult:
    workload = given.workload(options)
    secrets = Secrets.among([given.source.data, workload.source.data], os.environ)
    workload, spec = workload.hiding(secrets), secrets.hide_in(workload.source.data)
    revisions = {job.variant: job.git for job in workload.jobs if job.git}
    commits = {name: resolve(workload.folder, each, out) for name, each in revisions.items()}
    name = secrets.hide(given.name(workload))
    folder = new_folder(results_of(name)) if out is None else Path(out)
    seeded = (
        f" --seed {workload.design.seed}"
        if command and workload.spec.setting("seed") is None
        else ""
    )
    experiment = Experiment(
        name,
        workload.design,
        datetime.now(UTC).isoformat(timespec="seconds"),
        spec,
        os.path.relpath(given.file.resolve(), folder.resolve()) if given.file else None,
        os.path.relpath(workload.folder, folder.resolve()),
        measuring_digest(secrets.hide_in(given.source.data)),
        secrets.hide(command) + seeded,
        host.host_facts(),
        host.versions(),
        commits,
        Repository(workload.folder).ask("rev-parse", "HEAD"),
        secret_share=secret_store.keep(secrets, spec),
    )
    with store.Store.create(folder, experiment) as writer:
        try:
            return session.measure(workload, experiment, [], writer)
        except UsageError:
            writer.discard_if_empty()
            raise


def resolve(folder: Path, revision: str, out: str | PathLike[str] | None) -> str:
    """A revision's commit. What the harness itself writes is no change to the working tree."""
    ours = [RESULTS.resolve(), cache_folder(), *([Path(out).resolve()] if out else [])]
    return Repository.around(folder).resolve(revision, ours)


def results_of(name: str) -> Path:
    return RESULTS / (re.sub(r"[^\w.=+-]+", "-", name).strip(".-")[:60] or "experiment")


def new_folder(parent: Path) -> Path:
    """Made here and now, so that no other harness gets the same one."""
    stamp, attempt = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%SZ"), 0
    try:
        parent.mkdir(parents=True, exist_ok=True)
        while True:
            folder = parent / (f"{stamp}-{attempt:03}" if attempt else stamp)
            with suppress(FileExistsError):
                folder.mkdir()
                return folder
            attempt += 1
    except OSError as error:
        raise UsageError(f"{parent}: {error.strerror}; name another folder with --out") from error
