import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import harness
from harness import UsageError
from harness.model import Decision, Design, Experiment, Run
from harness.store import Store

RNG = np.random.default_rng(1)
OLD = RNG.normal(100, 10, 20)
NEW = OLD + RNG.normal(0, 1, 20)


def test_a_pilot_gives_the_first_size_whose_t_interval_is_narrow_enough():
    def share(n):
        return stats.t.ppf(0.975, n - 1) * OLD.std(ddof=1) / math.sqrt(n) / OLD.mean()

    result = harness.plan(OLD, accuracy="2%")
    assert share(result.total) <= 0.02 < share(result.total - 1)
    assert result.more == result.total - 20


def test_an_absolute_goal_is_the_same_as_the_relative_one():
    assert harness.plan(mean="20ms", sd="5ms", within="1ms").total == 97


def test_run_times_give_the_wait(cli):
    outcome = cli(
        "plan", "--mean", 20, "--sd", 5, "--accuracy", "5%", "--done", 37, "--run-time", "5s"
    )
    assert outcome.out.startswith("It takes 97 runs in all; run 60 more, about 5 min.")


def test_a_column_of_times_gives_the_wait_too():
    np.savetxt("x.csv", OLD, header="time_ms", comments="")
    result = harness.plan("x.csv")
    assert result.seconds == pytest.approx(result.more * OLD.mean() / 1000)


def test_more_is_never_negative(cli):
    outcome = cli("plan", "--mean", 20, "--sd", 5, "--accuracy", "5%", "--done", 200)
    assert "the 200 done are enough" in outcome.out


def test_half_a_standard_deviation_takes_64_a_side_or_34_pairs():
    assert harness.plan(mean=100, sd=10, change="5%").total == 64
    assert harness.plan(mean=100, sd=10, change="5%", paired=True).total == 34


def test_a_paired_pilot_plans_on_the_differences():
    typed = harness.plan(mean=OLD.mean(), sd=(NEW - OLD).std(ddof=1), change=0.002, paired=True)
    assert harness.plan(OLD, NEW, change=0.002, paired=True).total == typed.total
    assert harness.plan(OLD, NEW, change=0.002).total > 20 * typed.total


def test_a_stored_experiment_knows_its_pairing_margin_and_run_times(cli):
    design = Design(("old", "new"), seed=1, decision=Decision(margin=0.002))
    with Store.create(Path("pilot"), Experiment("pilot", design)) as store:
        for replication, pair in enumerate(zip(OLD, NEW, strict=True)):
            for position, (variant, wall) in enumerate(zip(design.variants, pair, strict=True)):
                metrics = {"wall": float(wall), "memory": 4096.0}
                store.append(Run("", replication, variant, position, 1, metrics=metrics, of=2))
    result = harness.plan("pilot")
    assert result.total == harness.plan(OLD, NEW, change=0.002, paired=True).total
    assert result.seconds == pytest.approx(result.more * (OLD.mean() + NEW.mean()))
    assert cli("describe", "pilot").out.startswith("2 samples")
    memory = cli("describe", "pilot", "--metric", "memory", "--only", "new")
    assert memory.out.startswith("The mean of 20 values is 4.096 kB")


def test_several_candidates_share_the_confidence_level():
    alone = harness.plan(OLD, NEW, confidence=0.975)
    assert [size.total for size in harness.plan(OLD, NEW, NEW).sizes] == [alone.total] * 2


def test_the_benchmark_that_takes_the_most_speaks_for_all(cli):
    rows = [f"{name},{x}" for name, xs in (("calm", OLD + 900), ("wild", OLD)) for x in xs]
    Path("x.csv").write_text("\n".join(["benchmark,time", *rows]))
    assert cli("plan", "x.csv").out.startswith("wild takes the most")
    assert cli("plan", "x.csv", "--json", "-").json["total"] == harness.plan(OLD).total


def test_a_dependent_pilot_asks_for_more():
    values = 100 + signal.lfilter([1], [1, -0.6], np.random.default_rng(2).normal(size=2000))
    shuffled = np.random.default_rng(3).permutation(values)
    totals = [harness.plan(pilot, accuracy="0.1%").total for pilot in (values, shuffled)]
    assert totals[0] / totals[1] == pytest.approx(1.6 / 0.4, rel=0.15)


def test_counts_outcomes_and_a_typed_rate_agree():
    outcomes = np.arange(200) < 20
    found = [harness.plan(outcomes), harness.plan("20/200"), harness.plan(rate="10%", done=200)]
    assert [(result.total, result.more) for result in found] == [(3458, 3258)] * 3


def test_power_turns_two_rates_into_a_test(cli):
    assert cli("plan", "--rates", 0.5, 0.75, "--power", "90%", "--json", "-").json["total"] == 77
    assert harness.plan(rate=0.5, change="50%", power=0.9).total == 77


def test_a_quantile_takes_the_values_that_bound_it():
    assert harness.plan(quantile="p95").total == 72
    assert harness.plan(quantile="p95", sides="upper").total == 59


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give one of"),
        ("--mean 20", "both --mean and --sd"),
        ("--mean 0 --sd 5", "give --within instead"),
        ("--mean 20 --sd 5 --accuracy 5", "did you mean 5%"),
        ("--mean 20 --sd 5 --accuracy 5% --change 1%", "give one goal"),
        ("--mean 20ms --sd 5ms --within 1", "must have a unit"),
        ("--mean 20 --sd 5 --change 1% --power 100%", "is no power"),
        ("--mean 1 --sd 1e300", "ask for less"),
        ("--rate 120%", "over 100%"),
        ("--rates 1% 1%", "are equal"),
        ("--rate 0 --change 5%", "cannot rise"),
        ("--quantile gini", "like p99"),
        ("7", "at least 2 values"),
        ("1 2 3 --paired --change 1%", "pairs take two variants"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, cause):
    outcome = cli("plan", *arguments.split())
    assert outcome.code == 2
    assert cause in outcome.text


@given(st.floats(1e-200, 1e200), st.booleans())
def test_a_change_of_unit_changes_nothing(factor, paired):
    scaled = harness.plan(OLD * factor, NEW * factor, paired=paired)
    assert scaled.total == harness.plan(OLD, NEW, paired=paired).total


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=4),
    st.sampled_from([{}, {"paired": True}, {"accuracy": 0.01}, {"within": 1e-300}]),
)
def test_awkward_values_give_a_size_or_a_reason(values, options):
    try:
        result = harness.plan(values, values[::-1], **options)
    except UsageError as error:
        assert any(why in str(error) for why in ("mean is zero", "ask for less", "are equal"))
    else:
        assert result.total >= 2
        assert "nan" not in repr(result.sizes) + str(result)
