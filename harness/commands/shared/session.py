"""What `run` and `resume` share: build, measure what is left, clean up and conclude."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import store
from harness.commands.shared.stored import result_of
from harness.errors import UsageError
from harness.measure.interrupts import interruptible
from harness.measure.recording import Machines, Watcher, measure_and_store
from harness.measure.runner import Runner
from harness.model import Caveat, Experiment, Run
from harness.names import some
from harness.report.verdict.result import VerdictResult
from harness.spec.workload import Workload
from harness.stopping.experiment import ExperimentState
from harness.stopping.states import ordinary_of, state_of

# These describe one session, and the next replaces them.
_PASSING = ("busy", "throttled", "reused")


@dataclass(frozen=True)
class Session:
    watcher: Watcher = field(default_factory=Watcher)
    cluster: str | None = None
    share_hosts: bool = False
    force: bool = False
    # Called after the last run, while the builds and the servers are still there.
    afterwards: Callable[[Machines, ExperimentState, Path], None] = lambda *_: None

    def measure(
        self, workload: Workload, experiment: Experiment, past: Sequence[Run], writer: store.Store
    ) -> VerdictResult:
        try:
            with interruptible(), ExitStack() as stack:
                machines = self.machines(workload, experiment, stack)
                experiment = self._checked(experiment, machines, begun=bool(past))
                writer.save(experiment)
                state = state_of(experiment.design, past)
                noticed = measure_and_store(state, past, machines, writer, self.watcher)
                if ordinary := ordinary_of(state):
                    self.afterwards(machines, ordinary, writer.folder)
        except KeyboardInterrupt:
            # It may have struck halfway through an update, so the stored runs are read again.
            experiment, runs = store.load(writer.folder)
            state = state_of(experiment.design, runs)
            return result_of(state, experiment, writer.folder, interrupted=True)
        if any(job.python for job in workload.jobs):  # The workers' own starts would seem foreign.
            noticed = [each for each in noticed if each.code != "busy"]
        lasting = (each for each in experiment.caveats if each.code not in _PASSING)
        found = [*lasting, *machines.caveats, *(() if self.cluster else noticed)]
        if (caveats := tuple(dict.fromkeys(found))) != experiment.caveats:
            experiment = replace(experiment, caveats=caveats)
            writer.save(experiment)
        return result_of(state, experiment, writer.folder)

    def machines(self, workload: Workload, experiment: Experiment, stack: ExitStack) -> Machines:
        announce = self.watcher.announce
        if any(job.python for job in workload.jobs):
            if self.cluster:
                raise UsageError("Python functions are timed on one machine; leave out --cluster")
            from harness.measure.functions.runner import FunctionRunner

            # The stored design names the functions, where the jobs go by the spec's own entries.
            own = workload.design
            design = replace(
                experiment.design,
                benchmarks=own.benchmarks,
                benchmark_margins=own.benchmark_margins,
            )
            return FunctionRunner(
                replace(workload, design=design), experiment.commits, stack, announce
            )
        workload = replace(workload, design=experiment.design)
        if self.cluster is None:
            return Runner(workload, experiment.commits, stack, announce)
        if experiment.design.together:
            raise UsageError("--together is checked on one machine, so it cannot go with --cluster")
        try:
            from harness.measure.cluster.client import Cluster
        except ModuleNotFoundError as error:
            raise UsageError("--cluster needs the extra: pip install '.[cluster]'") from error
        return Cluster(
            self.cluster, workload, experiment.commits, stack, announce, self.share_hosts
        )

    def _checked(self, experiment: Experiment, machines: Machines, *, begun: bool) -> Experiment:
        """The experiment with what building has shown, which must not have changed meanwhile."""
        experiment = replace(experiment, host={**experiment.host, **machines.facts})
        if not begun:
            survey = machines.survey()
            counter = str(machines.facts.get("counter", experiment.design.counter))
            design = survey.design or experiment.design
            design = replace(design, absent=survey.absent, counter=counter)
            if survey.apart_because:
                design = replace(design, together=False)
                message = f"The runs were made one at a time, since {survey.apart_because}."
                experiment = replace(experiment, caveats=(Caveat("together", message),))
            elif design.together and design.decide_on == ("wall",):
                design = replace(design, decide_on=("cpu",))
            return replace(experiment, design=design, programs=machines.programs)
        changed = [v for v, now in machines.programs.items() if experiment.programs.get(v) != now]
        if changed and not self.force:
            raise UsageError(
                f"the program or input of {some(changed)} has changed, and old and new runs"
                " would be mixed. Start anew with `harness run`, or add --force"
            )
        return experiment
