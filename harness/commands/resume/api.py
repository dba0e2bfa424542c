"""`harness.resume`."""

import os
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness import settings, store
from harness.commands.shared import secret_store
from harness.commands.shared.arguments import at_least
from harness.commands.shared.session import Session
from harness.commands.shared.sources import experiment_folder
from harness.commands.shared.stored import result_of
from harness.errors import UsageError
from harness.masking import Secrets
from harness.measure.recording import Watcher
from harness.measure.search import schedule_of
from harness.model import RUNS_FOR_A_PASS, Experiment
from harness.report.verdict.result import VerdictResult
from harness.spec.source import SpecSource, read_spec
from harness.spec.workload import Workload, check_spec, measuring_digest
from harness.stopping.states import state_of, with_more
from harness.units import parse_duration


def resume(
    folder: str | PathLike[str],
    *,
    more: int | None = None,
    budget: str | float | None = None,
    force: bool = False,
    cluster: str | None = None,
    share_hosts: bool = False,
    watcher: Watcher | None = None,
    **decision: Any,
) -> VerdictResult:
    """Finish an interrupted experiment; or add `more` replications, or a further `budget`.

    `force` goes on although a program has changed. Further keywords change the decision.
    """
    changes = settings.take(decision, settings.DECIDING)
    settings.refuse_others(decision, settings.DECIDING)
    if (found := experiment_folder(folder)) is None:
        raise store.no_experiment(Path(folder))
    with store.Store(found) as writer:
        experiment, runs = writer.recover()
        design = settings.redecided(experiment.design, changes)
        if budget is not None:
            design = replace(design, extra_budget=design.extra_budget + parse_duration(budget))
        if more is not None:
            design = with_more(state_of(design, runs), at_least(1, more, "more"))
        experiment = replace(experiment, design=design)
        state = state_of(design, runs)
        if schedule_of(state).next() is None:
            if more:
                raise UsageError(f"{found}: a variant has failed; start anew with `harness run`")
            return result_of(state, experiment, found)
        experiment = replace(experiment, design=replace(design, runs_for_a_pass=RUNS_FOR_A_PASS))
        session = Session(watcher or Watcher(), cluster, share_hosts, force)
        return session.measure(stored_workload(experiment, found), experiment, runs, writer)


def stored_workload(experiment: Experiment, folder: Path) -> Workload:
    base = folder.resolve()
    file = (base / experiment.spec_file).resolve() if experiment.spec_file else None
    now = read_spec(file).data if file and file.is_file() else None
    # A secret may have been renewed. Version 0.1 took the digest with the secrets in it.
    forms = (now, Secrets.among([now], os.environ).hide_in(now)) if now else ()
    if file and forms and experiment.spec_digest not in map(measuring_digest, forms):
        raise UsageError(
            f"{os.path.relpath(file)} has changed since these runs were made, and old and new runs"
            " would be mixed. Undo the change, or start anew with `harness run`"
        )
    if not (home := (base / experiment.spec_dir).resolve()).is_dir():
        raise UsageError(f"{home}, where the commands ran, is gone; was {folder} moved?")
    spec = secret_store.restored(dict(experiment.spec), experiment.secret_share, now)
    return check_spec(SpecSource(spec, str(file or "")), home)
