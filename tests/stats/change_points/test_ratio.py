import numpy as np
import pytest

from harness.stats.change_points.ratio import typical_shift

NOISES = {
    "normal": lambda rng, second: rng.normal(0, 0.02, (2, 30)),
    "stalls": lambda rng, second: rng.normal(0, 0.02, (2, 30)) + (rng.random((2, 30)) < 0.1),
    "drift": lambda rng, second: rng.normal(0, 0.02, (2, 30)) + rng.normal(0, 0.3, 30),
    "order": lambda rng, second: rng.normal(0, 0.02, (2, 30)) + 0.3 * np.array([~second, second]),
}


@pytest.mark.parametrize("noise", NOISES)
def test_the_shift_is_nearly_as_sharp_as_on_normal_noise_and_its_error_is_true(noise):
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        second = rng.random(30) < 0.5
        old, new = NOISES[noise](rng, second)
        found.append(typical_shift(old, new + 0.1, second))
    shifts, errors = np.array(found).T
    best = 0.02 * np.sqrt(2 / 30)  # That of a mean, on the normal part alone.
    assert abs(shifts.mean() - 0.1) < best / 4 and shifts.std() < 1.5 * best
    assert 0.7 < ((shifts - 0.1) / errors).std() < 1.1
