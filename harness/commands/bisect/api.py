"""`harness.bisect`."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from harness import store
from harness.commands.bisect.page import page, short
from harness.commands.bisect.search import Bisection, Trial, search
from harness.commands.explain.api import explain_stored
from harness.commands.explain.profiling import without_profile
from harness.commands.resume.api import resume
from harness.commands.run.api import resolve, results_of, start
from harness.commands.shared import secret_store
from harness.commands.shared.session import Session
from harness.errors import INTERRUPTED, HarnessError, UsageError
from harness.files import BISECTION_FILE, read_bytes, replace_file
from harness.masking import Secrets
from harness.measure.builds.cache import folder_name
from harness.measure.builds.git import Repository
from harness.measure.interrupts import interruptible
from harness.measure.recording import Watcher
from harness.measure.schedule import derive_seed
from harness.model import Decision, FailOn, Verdict
from harness.profiles.explanation import Explanation
from harness.report.document import Document
from harness.report.explanation.data import record
from harness.report.explanation.page import explained
from harness.report.result import Result
from harness.spec.input import SpecInput, Target
from harness.spec.overrides import overlaid
from harness.spec.profiler import ProfilerChoice, profiler_named
from harness.spec.source import SpecSource
from harness.verdict.outcome import Outcome

_MOST_FILES = (
    100  # This bounds the work of looking for a reversal, which a measurement then checks.
)


@dataclass(repr=False)
class Bisected(Result):
    found: Bisection
    folder: Path
    fail_on: FailOn
    subjects: dict[str, str] = field(default_factory=dict)
    interrupted: bool = False
    explanations: Sequence[Explanation] = ()  # Of each culprit against its parent.

    @property
    def commit(self) -> str | None:
        """The full id of the commit that was confirmed against its parent."""
        return self.found.commit

    @property
    def commits(self) -> list[str]:
        """Every such commit whose slowdown is still there, the largest first."""
        return [step.commit for step in self.found.culprits]

    @property
    def exit_code(self) -> int:
        """That of the two ends' comparison; 3 where they differ and no commit is confirmed."""
        if self.interrupted:
            return INTERRUPTED
        ends = self.found.steps[0].comparison
        if ends.verdict == Verdict.WORSE and not self.commit:
            return 0 if self.fail_on == "never" else 3
        return Outcome(Decision(fail_on=self.fail_on), [ends]).exit_code

    def document(self, *, detailed: bool = False) -> Document:
        why = list(explained(self.explanations, detailed=detailed, named=len(self.commits) > 1))
        return page(self.found, self.subjects, self.folder, self.interrupted, why)

    def data(self) -> Any:
        steps = [
            {
                "commit": step.commit,
                "against": step.against,
                "finding": step.finding,
                "benchmark": step.comparison.benchmark,
                "metric": step.comparison.metric.name,
                "verdict": step.comparison.verdict,
                "replications": step.comparison.n[1],
                "change": step.comparison.change,
            }
            for step in self.found.steps
        ]
        summary = self.document().headline.text
        culprits = [
            {"commit": s.commit, "change": s.comparison.change} for s in self.found.culprits
        ]
        return vars(self.found) | {
            "commit": self.commit,
            "culprits": culprits,
            "unexplained": self.found.unexplained,
            "steps": steps,
            "summary": summary,
            "folder": str(self.folder),
            "explanations": list(map(record, self.explanations)),
        }


def bisect(
    *targets: Target | SpecInput,
    good: str,
    bad: str = "HEAD",
    out: str | PathLike[str] | None = None,
    explain: bool = False,
    profiler: str | None = None,
    watcher: Watcher | None = None,
    **options: Any,
) -> Bisected:
    """Find the commit between two revisions that made a spec, or a command, worse.

    The same call again goes on where it stopped. With `explain` or a `profiler`, it ends by
    profiling the culprit against its parent. Other keywords override keys of the spec.
    """
    chosen = profiler_named(profiler) if profiler else None
    options = {**options, "git": [good, bad]}
    plain = [target for target in targets if not isinstance(target, SpecInput)]
    ready = (target for target in targets if isinstance(target, SpecInput))
    given = next(ready, None) or SpecInput.of(plain, options)
    source = overlaid(given.source, options)
    given = SpecInput(source, given.file, given.folder)
    workload = given.workload({})
    ends = [resolve(workload.folder, revision, out) for revision in (good, bad)]
    repository = Repository.around(workload.folder).including(*ends)
    if ends[0] == ends[1] or repository.ask("merge-base", "--is-ancestor", *ends) is None:
        hint = repository.depth_hint() or "; are the two swapped?"
        raise UsageError(f"'{good}' is not an earlier commit of '{bad}'{hint}")
    spec = {key: value for key, value in source.data.items() if key != "variants"}
    secrets = Secrets.among([spec], os.environ)
    spec, name = secrets.hide_in(spec), secrets.hide(f"bisect-{given.name(workload)}")
    folder = Path(out) if out is not None else results_of(name) / folder_name(ends, spec)
    # A nightly spec never fails, but a search that finds a regression says so.
    spec_dir = os.path.relpath(workload.folder, folder.resolve())
    state = {
        "format": store.FORMAT,
        "good": ends[0],
        "bad": ends[1],
        "spec": spec | {"fail_on": options.get("fail_on") or "inconclusive"},
        "spec_dir": spec_dir,
    }
    _claim(folder, state, secret_store.keep(secrets, spec))
    result = resume_bisection(folder, watcher := watcher or Watcher())
    if explain or chosen:
        result.explanations = list(_explained(result, watcher, chosen))
    return result


def _explained(
    result: Bisected, watcher: Watcher, profiler: ProfilerChoice | None
) -> Iterator[Explanation]:
    for culprit in () if result.interrupted else result.found.culprits:
        step = _place(result.folder, result.found.steps.index(culprit), culprit.commit)
        try:
            yield from explain_stored(step, watcher, profiler=profiler).explanations
        except (HarnessError, KeyboardInterrupt) as error:  # The culprit is known all the same.
            yield without_profile(culprit.comparison, error)
            return


def resume_bisection(folder: Path, watcher: Watcher) -> Bisected:
    """Each step is a stored experiment, so the finished ones are only read again."""
    state = _load(folder)
    spec = secret_store.restored(state["spec"], state["secret_share"])
    given = SpecInput(SpecSource(spec), None, (folder.resolve() / state["spec_dir"]).resolve())
    design = given.workload({"git": [state["good"], state["bad"]]}).design
    history = _GitHistory(Repository.around(given.folder).including(state["good"], state["bad"]))
    result = Bisected(Bisection(state["good"], state["bad"]), folder, design.decision.fail_on)

    stored: dict[int, Sequence[Explanation]] = {}  # By step.

    def measure(trial: Trial) -> Outcome:
        number = len(result.found.steps)
        place = _place(folder, number, trial.new)
        watcher.announce(f"step {number}: {short(trial.new)} against {short(trial.old)}")
        quiet = Watcher(update=watcher.update)
        if store.is_experiment(place):
            step = resume(place, watcher=quiet)
        else:
            options: dict[str, Any] = {"git": [trial.old, trial.new]}
            options["seed"] = derive_seed(design.seed, number)
            if focus := trial.focus:
                options |= {"decide_on": [focus.metric.name], "only": focus.group or None}
                options |= {
                    "margin": f"{100 * (trial.margin or focus.margin)}%",
                    "alternative": "worse",
                }
            step = start(given, options, place, Session(quiet))
        if step.context.interrupted:
            raise KeyboardInterrupt
        if not number and not step.outcome.deciding:
            raise UsageError("the good revision has none of the benchmarks; use {spec_dir}")
        stored[number] = step.context.explanations
        return step.outcome

    try:
        with interruptible():
            search(result.found, history, measure)
    except KeyboardInterrupt:
        result.interrupted = True
    numbers = map(result.found.steps.index, result.found.culprits)
    result.explanations = [each for number in numbers for each in stored[number]]
    commits = {*result.found.suspects[:20], *(step.commit for step in result.found.steps)}
    result.subjects = {commit: history.subject(commit) for commit in commits}
    return result


def _place(folder: Path, number: int, commit: str) -> Path:
    return folder / f"step-{number:02}-{short(commit)}"


@dataclass(frozen=True)
class _GitHistory:
    repository: Repository

    def suspects(self, good: Sequence[str], bad: str) -> list[str]:
        listed = self.repository.git("rev-list", "--bisect-all", bad, "--not", *good, "--")
        return [line.split()[0] for line in listed.splitlines()]

    def parents(self, commit: str) -> list[str]:
        return self.repository.git("rev-parse", f"{commit}^@").split()

    def reversal(self, parent: str, commit: str, bad: str) -> str | None:
        git, later = self.repository.git, f"{commit}..{bad}"
        if named := git(
            "rev-list", "--reverse", f"--grep=This reverts commit {commit}", later, "--"
        ):
            return named.split()[0]
        # Or one of the next commits to touch its files puts them back as they were.
        listed = self.repository.listed("diff", "-z", "--name-only", "--no-renames", parent, commit)
        files = [f":(literal){name}" for name in listed[:_MOST_FILES]]
        touching = git("rev-list", "--reverse", later, "--", *files).split() if files else []
        for each in touching[:_MOST_FILES]:
            if not git("diff", "--name-only", parent, each, "--", *files):
                return each
        return None

    def subject(self, commit: str) -> str:
        return self.repository.git("log", "-1", "--no-show-signature", "--format=%s", commit, "--")


def _claim(folder: Path, state: dict[str, Any], secret_share: str) -> None:
    path = folder / BISECTION_FILE
    state = state | {"secret_share": secret_share}
    if path.exists() and _load(folder) | {"secret_share": secret_share} != state:
        raise UsageError(f"{folder} holds another bisection; name another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(path, json.dumps(state, indent=2).encode())
    except OSError as error:
        raise UsageError(f"{folder}: {error.strerror}; name another folder with --out") from error


def _load(folder: Path) -> dict[str, Any]:
    path = folder / BISECTION_FILE
    try:
        state = json.loads(read_bytes(path))
        known = {key: state[key] for key in ("format", "good", "bad", "spec", "spec_dir")}
        return known | {"secret_share": state.get("secret_share", "")}
    except (ValueError, KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged: {error}") from error
