import numpy as np
import pytest

import harness

OLD = [10.0, 10.1, 9.9, 10.0, 10.1, 9.9]
SLOW = [value + 2 for value in OLD]
NOISY = [5, 15, 7, 13, 9, 11]


def test_a_pass_returns_the_result():
    result = harness.compare(SLOW, OLD)
    assert harness.assert_no_regression(result) is result
    assert harness.assert_no_regression(harness.compare(OLD, NOISY, fail_on="worse")).exit_code == 0


@pytest.mark.parametrize(("new", "fail_on"), [(SLOW, "worse"), (SLOW, "never"), (NOISY, None)])
def test_the_message_is_the_report(new, fail_on):
    result = harness.compare(OLD, new, fail_on=fail_on)
    with pytest.raises(AssertionError) as failure:
        harness.assert_no_regression(result)
    assert str(failure.value) == str(result)


def test_functions_are_sampled_as_a_gate():
    rng = np.random.default_rng(0)
    variants = {"old": lambda _: rng.normal(10, 0.1), "new": lambda _: rng.normal(11, 0.1)}
    result = harness.assert_no_regression(variants, margin="20%", seed=1)
    assert result.outcome.decision.alternative == "worse"
    with pytest.raises(AssertionError, match="higher than old"):
        harness.assert_no_regression(variants, seed=1)


def test_what_cannot_fail_or_would_be_ignored_is_refused():
    with pytest.raises(harness.UsageError, match="nothing was compared"):
        harness.assert_no_regression({"only": lambda _: 1.0}, replications=3)
    with pytest.raises(harness.UsageError, match="give margin to the call"):
        harness.assert_no_regression(harness.compare(OLD, OLD), margin="1%")
    with pytest.raises(harness.UsageError, match="result of run"):
        harness.assert_no_regression(harness.describe(OLD))
