"""What the default rule says and spends, case by case."""

import json
from itertools import count, groupby
from pathlib import Path

import pytest

import harness
from harness.units import format_percent
from tests.bench import gauntlet
from tests.workbench import PRINTED, script, spec, stored


def played(variants, **options):
    return gauntlet.play(gauntlet.Case("", variants, None, options=options), gauntlet.Machine(1))


def test_where_the_mean_decides_the_headline_gives_its_interval_and_the_inputs_are_named():
    result = played(gauntlet.small_and_large(0.9, 1.3), unit="s")
    found = result.comparisons[0]
    assert found.change.estimate == pytest.approx(found.evidence.mean.estimate)
    assert str(result).startswith(
        f"v1 is {format_percent(found.change.estimate)} slower than v0 on"
    )
    assert "of inputs that take longest, and 10" in " ".join(str(result).split())
    assert (found.odd_runs.share, found.odd_runs.change) == pytest.approx((0.2, 0.3), abs=0.1)


@pytest.mark.parametrize("options", [{"max_replications": 20}, {"replications": 8}])
def test_a_pass_on_few_runs_says_so_in_the_headline(options):
    result = played(gauntlet.scaled(1, 0.001), **options)
    assert result.exit_code == 0
    assert f"on only {max(options.values())} runs" in str(result).splitlines()[0]
    assert "on only" not in str(played(gauntlet.scaled(1, 0.001)))


def test_an_experiment_that_was_cut_short_gets_no_pass(cli):
    cli("run", spec(variants={"a": "echo cost 1", "b": "echo cost 1"}, **PRINTED), "--out", "out")
    runs = Path("out/runs.jsonl")
    runs.write_text("".join(runs.read_text().splitlines(keepends=True)[:22]))
    done = cli("compare", "out", "--json", "-")
    assert (done.code, done.json["comparisons"][0]["change"]["high"]) == (
        3,
        pytest.approx(1 - 0.05 ** (1 / 10)),
    )


def test_the_baseline_rests_only_if_it_ignores_the_seed():
    def runs(baseline):
        return harness.sample({"old": baseline, "new": lambda seed: 1.01}).comparisons[0].n

    assert runs(lambda seed: 1.0) == (14, 30)
    assert runs(lambda seed: 1.0 + 0 * seed) == (30, 30)
    assert runs(lambda seed: (lambda: 1.0 + 0 * seed)()) == (30, 30)
    assert runs(lambda *seeds: 1.0) == (30, 30)


@pytest.mark.parametrize("slow", [lambda n: 2 if n == 20 else 1, lambda n: 1.1 if n >= 14 else 1])
def test_a_slow_run_of_the_candidate_alone_brings_the_pairs_back(slow):
    calls = count()
    result = harness.sample(
        {"old": lambda _: 1.0, "new": lambda _: slow(next(calls))}, warmup=0, unit="s", seed=1
    )
    assert result.comparisons[0].n[0] >= 30


def test_a_real_program_that_spoils_the_next_run_gets_lead_ins(cli):
    script("work", "if [ -e spoilt ]; then echo cost 13; else echo cost 10; fi; rm -f spoilt; $1")
    variants = {"old": "./work true", "new": "./work 'touch spoilt'"}
    done = cli("run", spec(variants=variants, seed=1, **PRINTED), "--out", "out", "--json", "-")
    assert (done.code, done.json["comparisons"][0]["change"]["estimate"]) == (1, pytest.approx(0.3))
    assert "carry-over" in [caveat["code"] for caveat in done.json["caveats"]]
    last = stored(warmups=True, replication=stored()[-1]["replication"])
    first, second = (list(runs) for _, runs in groupby(last, lambda run: run["variant"]))
    assert [run["warmup"] for run in first] in ([True, False], [True, True, False])
    assert first[0]["seed"] != first[-1]["seed"] == second[-1]["seed"]
    again = json.loads(cli("compare", "out", "--json", "-").out)
    assert again["comparisons"] == done.json["comparisons"]


def test_lead_ins_among_four_unpaired_variants():
    machine = gauntlet.Machine(1)
    case = gauntlet.Case(
        "", gauntlet.carrying_over(1, (1, 1, 2, 1), (1.3,) * 4), None, options={"paired": False}
    )
    assert {gauntlet.play(case, machine, 150).verdict for _ in range(20)} == {"worse"}


def test_a_cost_that_grows_while_the_baseline_rests_is_pointed_out():
    calls = count()
    variants = gauntlet.unseeded(lambda _: 1, lambda _: 0.8 * 1.002 ** next(calls))
    assert [each.variant for each in played(variants).comparisons[0].growth] == ["v1"]


def test_a_cost_that_grows_is_pointed_out_and_gets_no_pass():
    result = played(gauntlet.by_call(lambda n: 0.985 * 1.001**n))
    assert (result.verdict, [each.variant for each in result.comparisons[0].growth]) == (
        "worse",
        ["v1"],
    )
    both = harness.compare(range(100, 130), range(100, 130), paired=True)
    assert "The cost of old grows from run to run" in str(both)


def test_a_printed_bound_is_never_rounded_onto_the_margin_or_zero():
    shown = [format_percent(each, apart_from=0.02) for each in (0.01996, 0.02, -0.00001, 0.013)]
    assert shown == ["1.996%", "2.0%", "-0.001%", "1.3%"]


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"min_replications": "35"}, 35),
        ({"replications": 4, "design": "Unpaired", "baseline": "new", "rank": "no"}, 4),
        ({"min_replications": 9, "max_replications": 8}, "above `max_replications`"),
        ({"statistic": "typical", "paired": False}, "needs shuffled pairs"),
        ({"statistic": "median", "method": "t"}, "has no interval for"),
        ({"replications": 0}, "not a whole number from 1"),
        ({"alternative": "wrose"}, "did you mean 'worse'"),
        ({"baseline": "mew"}, "did you mean 'new'"),
    ],
)
def test_run_and_sample_take_and_refuse_the_same_keys(options, outcome):
    calls = (
        lambda: harness.run(
            {"variants": dict.fromkeys(("old", "new"), "echo cost 1"), **PRINTED}, **options
        ),
        lambda: harness.sample(dict.fromkeys(("old", "new"), lambda seed: 1), unit="B", **options),
    )
    for call in calls:
        if isinstance(outcome, int):
            assert call().comparisons[0].n == (outcome, outcome)
        else:
            with pytest.raises(harness.UsageError, match=outcome):
                call()


def test_compare_names_a_key_that_only_measuring_takes():
    with pytest.raises(harness.UsageError, match="min_replications: this shapes the measuring"):
        harness.compare([1, 2], [1, 2], min_replications=3)
