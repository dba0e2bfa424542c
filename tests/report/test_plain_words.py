"""The default reports are for someone who knows no statistics."""

from pathlib import Path

import numpy as np
import pytest

from harness.units import format_quantity
from tests.workbench import PRINTED, spec

JARGON = ("sign-flip", "confidence sequence", "first interval", "unseen", "too alike", "p <", "p =")


def go_files(changes, noise=0.005, runs=30):
    random = np.random.default_rng(1)
    for name, sizes in (("old.txt", dict.fromkeys(changes, 1)), ("new.txt", changes)):
        lines = (
            f"Benchmark{benchmark} 100 {2e6 * size * random.normal(1, noise):.0f} ns/op\n"
            for benchmark, size in sizes.items()
            for _ in range(runs)
        )
        Path(name).write_text("".join(lines))
    return "old.txt", "new.txt"


def experiment(cli, *more, **costs):
    variants = {name: {"params": {"cost": cost}} for name, cost in costs.items()}
    command = "echo cost $(({cost} + {seed} % 17 + {seed} * {cost} % 13))"
    name = spec(variants=variants, command=command, replications=12, **PRINTED)
    return cli("run", name, "--out", "stored-here", *more)


@pytest.mark.parametrize("cost", [2000, 2401, 2041])
def test_the_textbook_checks_take_three_plain_lines(cli, cost):
    out = experiment(cli, a=2000, b=cost).out
    (checks,) = (part for part in out.split("\n\n") if "t-test" in part)
    assert ("bootstrap" in checks, len(checks.splitlines()) <= 3) == (True, True)
    assert not [word for word in JARGON if word in out]
    assert "percentile bootstrap" in cli("compare", "stored-here", "-v").out


@pytest.mark.parametrize("form", [(), ("--markdown", "-")])
def test_a_suite_gives_the_times_before_and_after(cli, form):
    out = cli("compare", *go_files({"Half": 0.5, "More": 1.1}), *form).out
    half, more = (next(r for r in out.splitlines()[1:] if n in r) for n in ("Half", "More"))
    assert all(part in half for part in ("2 ms/op", "1 ms/op", "2 times faster"))
    assert all(part in more for part in ("2 ms/op", "2.2 ms/op", "%"))


@pytest.mark.parametrize(("size", "words"), [(0.5, "2 times"), (0.51, "1.96 times"), (0.8, "%")])
def test_half_the_time_is_two_times_faster(cli, size, words):
    assert f"{words} faster" in cli("compare", *go_files({"A": size}, noise=0.001)).out


def test_a_failed_gate_advises_no_more_runs(cli):
    done = cli("compare", *go_files({"Slow": 3, "Open": 1.02}, noise=0.05))
    assert (done.code, "inconclusive" in done.out, " more" in done.out) == (1, True, False)
    assert "--accept Slow" in done.out


def test_a_count_that_nobody_would_run_is_not_advised(cli):
    done = cli("compare", *go_files({"A": 1}, noise=0.2), "--margin", "0.1%")
    assert (done.code, "Run " in done.out, "--margin" in done.out) == (3, False, True)


@pytest.mark.parametrize("cost", [2401, 2041])
def test_a_comment_names_no_local_path(cli, cost):
    assert (
        "stored-here"
        in experiment(cli, "--markdown", "r.md", "--junit", "r.xml", a=2000, b=cost).out
    )
    assert "stored-here" not in Path("r.md").read_text() + Path("r.xml").read_text()


def test_a_value_that_rounds_up_takes_the_next_unit():
    assert [format_quantity(999.7e-6, "s", 3), format_quantity(999.7, "", 3)] == ["1 ms", "1,000"]
