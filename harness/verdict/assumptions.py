"""The checks that pick a fixed sample's interval."""

from dataclasses import replace

from harness.stats.classical import checks
from harness.stats.classical.bootstrap import percentile_interval
from harness.stats.estimate import Check, Floats
from harness.verdict.observations import Observations

_AGREEMENT_LEVEL = 0.95


def series_of(data: Observations) -> dict[str, Floats]:
    """The values that an interval's assumptions are about."""
    return {"differences": data.differences} if data.paired else _sides(data)


def shape(data: Observations) -> list[Check]:
    return [_of(name, checks.normal_qq(values)) for name, values in series_of(data).items()]


def resampled_shape(data: Observations) -> list[Check]:
    t = data.t_test(_AGREEMENT_LEVEL).difference
    a, b = data.mean_replicates
    resampled = percentile_interval(t.estimate, b - a, _AGREEMENT_LEVEL)
    return [checks.replicates_qq(b - a), checks.agreement(t, resampled)]


def independence(data: Observations) -> list[Check]:
    return [_of(*each) for each in zip(series_of(data), data.autocorrelations, strict=True)]


def steadiness(data: Observations) -> list[Check]:
    """Checks that inform the reader and pick nothing."""
    found = [_of(name, checks.drift(values)) for name, values in series_of(data).items()]
    found += [_of(name, checks.modes(values)) for name, values in _sides(data).items()]
    if data.candidate_second:
        signs = [1.0 if second else -1.0 for second in data.candidate_second]
        centred = data.differences - data.differences.mean()
        found.append(checks.position_effect(centred * signs))
    return found


def _sides(data: Observations) -> dict[str, Floats]:
    return {"baseline": data.a, "candidate": data.b}


def _of(series: str, check: Check) -> Check:
    return replace(check, name=f"{check.name} ({series})")
