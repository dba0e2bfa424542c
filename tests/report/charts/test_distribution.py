import numpy as np
import pytest

from harness.report.charts import distribution

LARGE = np.random.default_rng(1).normal(10, 1, 50_000)


def charts(values):
    samples = {"old": values, "failed": np.empty(0), "new": values[::2]}
    return [
        distribution.ecdf_chart(samples, "s"),
        distribution.histogram_chart(samples, "s"),
        distribution.time_order_chart(samples, "s"),
        distribution.qq_chart(values, "s", "QQ"),
    ]


@pytest.mark.parametrize("values", [LARGE, [7], [0, 0, 0], [-1e300, 1e300], [5e-324, 1e-320]])
def test_series_are_short_and_finite(values):
    for chart in charts(np.array(values, dtype=float)):
        for series in chart.series:
            assert 0 < len(series.x) == len(series.y) <= distribution.MAX_POINTS + 1
            assert np.isfinite([series.x, series.y]).all()


def test_thinning_keeps_a_lone_stall():
    values = LARGE.copy()
    values[12_344] = 99
    ecdf, _, in_time, qq = (chart.series for chart in charts(values))
    assert (ecdf[0].x[-1], ecdf[0].y[-1], qq[-1].y[-1]) == (99, 1, 99)
    assert (12_345, 99) in zip(in_time[0].x, in_time[0].y, strict=True)


def test_histograms_share_their_bins_and_hold_every_value():
    old, new = charts(LARGE)[1].series
    assert (old.x, old.role, new.role) == (new.x, "first", "third")
    assert (sum(old.y), sum(new.y)) == pytest.approx((1, 1))
