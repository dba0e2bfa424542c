"""The outcome of a sweep or of a search of toggles, with its advice."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from harness.model import WALL, Caveat, Design, Metric, Verdict, loss_sign
from harness.names import some
from harness.spec.toggles import CONTROL
from harness.stats.estimate import Estimate
from harness.stats.factorial.regression import FEWEST_DF
from harness.stopping.conclusion import conclude
from harness.stopping.flags.search import ToggleSearch
from harness.stopping.flags.sweep import Sweep
from harness.units import format_setting
from harness.verdict.comparison import Comparison
from harness.verdict.flags.advice import Advice, Effect, FlagSet
from harness.verdict.flags.confirmation import NO_CHANGE, confirmed, keeping_the_baseline, overall
from harness.verdict.flags.effects import ASSUMED_LUCK, Model
from harness.verdict.flags.toggles import OFF, ON
from harness.verdict.outcome import Outcome


def sweep_outcome(sweep: Sweep) -> Outcome:
    outcome, design = conclude(sweep), sweep.design
    if not (figures := sweep.figures()) or len(sweep.alive) < 2:
        return outcome
    metric, baseline = figures[0][1].metric, design.variants[0]
    wanted = {(subject.name, subject.metric) for _, subject in figures}
    by_variant = defaultdict(list)
    for each in outcome.comparisons:
        if (each.benchmark, each.metric) in wanted:
            by_variant[each.candidate].append(each)
    changes = {baseline: NO_CHANGE} | {
        name: change for name in sweep.alive[1:] if (change := overall(by_variant[name], metric))
    }
    sets = _best_first([FlagSet(*each) for each in changes.items()], metric)
    model = sweep.model()
    advice = _with_effects(Advice(metric, baseline, False, len(figures), sets), model, design)
    choice = sweep.choice
    if choice == baseline:
        advice = replace(keeping_the_baseline(advice), ties=sweep.ties)
    elif choice:
        fresh = sweep.fresh()
        if set(map(sweep.fresh_from, sweep.benchmarks)) == {0}:  # They are the gate's own runs.
            fresh = [each for each in outcome.deciding if each.candidate == choice]
        is_simpler = sweep.complexity(choice) < sweep.complexity(baseline)
        if {each.benchmark for each in fresh} >= {subject.name for _, subject in figures}:
            advice = replace(advice, ties=sweep.ties)
            advice = confirmed(
                advice, fresh, design.decision.margin, is_over=sweep.is_over, is_simpler=is_simpler
            )
    caveats = [*outcome.caveats, *_assumed_luck(model)]
    return replace(outcome, advice=advice, caveats=caveats)


def search_outcome(search: ToggleSearch) -> Outcome:
    design, model = search.design, search.model()
    outcome = conclude(search.confirmation) if search.confirmation else Outcome(design.decision, [])
    data = search.measurements()
    left_out = [*search.left_out, *(() if search.step() else search.best(model)[1])]
    metric = data.subjects[0].metric if data else _deciding_metric(design)
    advice = Advice(
        metric,
        search.baseline,
        True,
        len(data.subjects) if data else len(design.benchmarks),
        _best_first(list(_measured_sets(search, metric)), metric),
        left_out=left_out,
        identical=search.twins(),
    )
    advice = _with_effects(advice, model, design)
    inert = [Effect(flag, ON, OFF, NO_CHANGE, (), inert=True) for flag in search.inert()]
    out = {each.flag for each in left_out}
    effects = {each.parameter: each for each in (*advice.effects, *inert)}
    order = (flag for flag in design.toggles if flag in effects and flag not in out)
    advice = replace(advice, effects=[effects[flag] for flag in order])
    comparisons = list(outcome.comparisons)
    if search.confirmation:
        flags = search.flags_of(search.choice())
        advice = confirmed(
            advice,
            outcome.deciding,
            design.decision.margin,
            is_over=search.confirmation.is_over,
            flags=flags,
        )
        if advice.rejected:  # Nobody is to ship it, so it fails no gate.
            comparisons = [replace(each, decides=False) for each in comparisons]
    elif failure := _failure(search, has_figures=bool(model or inert)):
        names = search.baseline, search.baseline
        margin = design.decision.margin
        comparisons = [Comparison("", metric, *names, Verdict.FAILED, margin, caveats=(failure,))]
    elif not search.step() and search.choice() == search.baseline:
        advice = keeping_the_baseline(advice)
    caveats = [*outcome.caveats, *_assumed_luck(model), *_notes(search)]
    return replace(outcome, comparisons=comparisons, advice=advice, caveats=caveats)


def _with_effects(advice: Advice, model: Model | None, design: Design) -> Advice:
    if not model:
        return advice
    return replace(
        advice,
        effects=model.effects(),
        interactions=model.interactions(design.decision.margin / 2),
        luck=math.sqrt(model.fit.luck) if model.has_luck and not _is_assumed(model) else None,
    )


def _is_assumed(model: Model) -> bool:
    return model.has_luck and model.fit.luck_df < FEWEST_DF / 2


def _assumed_luck(model: Model | None) -> Iterator[Caveat]:
    if model and _is_assumed(model):
        yield Caveat(
            "luck",
            "These few programs cannot show how lucky a binary can be, so the effects assume at"
            f" least {format_setting(ASSUMED_LUCK)}.",
        )


def _best_first(sets: list[FlagSet], metric: Metric) -> list[FlagSet]:
    return sorted(sets, key=lambda each: loss_sign(metric.better) * each.change.estimate)


def _measured_sets(search: ToggleSearch, metric: Metric) -> Iterator[FlagSet]:
    yield FlagSet(search.baseline, NO_CHANGE)
    for block in data.blocks if (data := search.measurements()) else ():
        losses = dict(zip(block.variants, block.losses.mean(axis=0), strict=True))
        if (zero := losses.pop(search.baseline, None)) is not None:
            for name, loss in losses.items():
                change = math.expm1(loss_sign(metric.better) * (loss - zero))
                yield FlagSet(name, Estimate(change, -math.inf, math.inf, 0.0, "search"))


def _deciding_metric(design: Design) -> Metric:
    return next((each for each in design.metrics if each.name in design.decide_on[:1]), WALL)


def _failure(search: ToggleSearch, *, has_figures: bool) -> Caveat | None:
    if run := search.failure:
        where = f" in {run.benchmark}" * bool(run.benchmark)
        if run.variant == CONTROL:
            advice = "Leave the lines that vary out of the `check`, with `ignore`."
            problem = f"Two runs without any flag print different things{where}. {advice}"
            return Caveat(run.status, f"{problem}\n{run.message}")
        return Caveat(run.status, f"{run.variant} failed{where} (seed {run.seed}): {run.message}")
    if has_figures or search.step():
        return None
    if len(search.left_out) == len(search.design.toggles):
        return Caveat("failed", "Every flag fails, so there is nothing to compare.")
    if search.twins():
        return None
    return Caveat("failed", "No benchmark has a deciding figure above zero for all the sets.")


def _notes(search: ToggleSearch) -> Iterator[Caveat]:
    if runs := search.unexplained:
        yield Caveat(
            "unexplained",
            f"{len(runs)} of the sets failed, though not every time or not for a few flags, and"
            f" were left out. The first is {runs[0].variant}: {runs[0].message}",
        )
    if names := sorted(search.unchecked):
        where = f" of {some(names)}" * any(names)
        yield Caveat(
            "unchecked",
            f"The program prints something else in every run{where}, so a flag that makes it wrong"
            " would go unseen. Add a `check` with `ignore` for the lines that vary.",
        )
    if not search.step() and any(each.is_noisy for each in search.designs):
        remedy = (
            "More `replications` help" if search.design.replications else "A larger `budget` helps"
        )
        yield Caveat(
            "budget", f"The search's runs were noisy, so small effects may be missed. {remedy}."
        )
