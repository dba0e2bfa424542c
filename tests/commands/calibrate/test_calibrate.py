import harness
from tests.workbench import PRINTED, spec


def calibrated(spread, **options):
    command = f"echo cost $((1000 + {{seed}} % {spread} + {{extra}}))"
    keys = {"sweep": {"extra": [0, 500]}, "command": command, "seed": 1, **PRINTED}
    return harness.calibrate(spec(**keys), replications=100, trials=10, **options)


def test_a_quiet_figure_supports_a_finer_margin_than_a_noisy_one(cli):
    quiet, noisy = calibrated(2, margin="0.2%"), calibrated(300, margin="20%")
    assert quiet.calibration.supported_margin <= 0.002 < 0.02 < noisy.calibration.supported_margin
    report = quiet.to_dict()
    assert [size["detected"]["estimate"] for size in report["sizes"]][::3] == [0, 1]
    assert report["confusion_matrix"] == [[10, 0], [0, 10]]
    assert "ROC" in quiet.render("html")
    assert cli("calibrate", quiet.folder, "--trials", "10", "--json", "-").json == report


def test_a_command_that_fails_is_not_calibrated(cli):
    done = cli("calibrate", "echo broken >&2; false")
    assert (done.code, "broken" in done.err) == (4, True)
