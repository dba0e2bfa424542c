import os
import platform
import re
import shutil
import signal
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import dask.config
import distributed.config  # noqa: F401 (its defaults, which the settings are laid over)
import pytest
import yaml

import harness
from tests.scheduler import cluster, kill
from tests.workbench import (
    PRINTED,
    ROOT,
    alive,
    commit,
    figures,
    lines_in,
    spec,
    start,
    stored,
    wait_for,
)


def assert_whole(folder, replications):
    hosts = defaultdict(list)
    for run in stored(folder):
        hosts[run["replication"]].append(run["host"])
    assert list(hosts) == list(range(replications))  # In their planned order, each once.
    assert all(len(pair) == 2 and pair[0] == pair[1] for pair in hosts.values())
    return {pair[0] for pair in hosts.values()}


def test_a_real_cluster(tmp_path, monkeypatch, cli):
    """One test, since a cluster takes seconds to start."""
    for name in ("OMP_NUM_THREADS", "PYTHONHASHSEED"):
        monkeypatch.delenv(name, raising=False)
    leak = "env | grep -E '^(OMP_|MKL_|OPENBLAS_NUM|MALLOC_TRIM|PYTHONHASHSEED|DASK_)' && exit 1"
    keys = {
        "variants": {"a": {"params": {"cost": 5}}, "b": {"params": {"cost": 6}}},
        "command": f"{leak}; sleep 0.0$(({{seed}} % 3)); echo cost {{cost}}",
        "build": "echo >> builds",
        "setup": "sleep 600 & echo $! >> servers",
        **PRINTED,
    }
    name = spec(**keys)
    with cluster(tmp_path, 2) as (address, workers):
        result = harness.run(name, cluster=address, out="alone")
        assert result.verdict == "worse"
        assert len(assert_whole("alone", result.comparisons[0].n[0])) == 1
        assert len(lines_in("builds")) == 1
        assert not any(map(alive, lines_in("servers")))

        shared = "--cluster", address, "--share-hosts"
        process = start("run", name, *shared, "-r", "150", "--out", "out")
        wait_for(lambda: len(lines_in("out/runs.jsonl")) > 20)
        process.send_signal(signal.SIGKILL)
        process.wait()
        wait_for(lambda: not any(map(alive, lines_in("servers"))), 30)

        toggled = {"toggles": ["+1", "-2", "+nonsense("], "replications": 4, **PRINTED}
        toggled |= {"build": "echo cost $((10 {toggles})) > {build}/c", "command": "cat {build}/c"}
        result = harness.run(toggled, cluster=address, share_hosts=True, out="search")
        assert result.outcome.advice.recommended.flags == ("-2",)
        assert len({run["host"] for run in stored("search")}) == 2
        assert harness.compare("search").to_dict() == result.to_dict()

        before = len(lines_in("out/runs.jsonl"))
        process = start("resume", "out", *shared)
        wait_for(lambda: len(lines_in("out/runs.jsonl")) > before + 20)
        kill(workers[0])
        _, errors = process.communicate(timeout=120)
        assert process.returncode == 1, errors
        assert "lost" in errors
        assert len(assert_whole("out", 150)) == 2

        done = cli("run", spec(**keys, cpus=9999), "--cluster", address, "--out", "refused")
        assert (done.code, "cpus" in done.err, Path("refused").exists()) == (2, True, False)


def test_a_scheduler_with_an_idle_timeout_stays_up_for_the_experiment_and_no_longer(tmp_path):
    with cluster(tmp_path, 1, options=["--idle-timeout=6s"], threads=1) as (address, workers):
        harness.run(
            {"command": "sleep 1", "build": "sleep 4"}, replications=4, cluster=address, out="out"
        )
        assert len(stored()) == 4
        wait_for(lambda: workers[0].poll() is not None)


def test_a_worker_with_folders_of_its_own(tmp_path, monkeypatch, cli):
    (scratch := tmp_path / "scratch").mkdir()
    with ExitStack() as stack:
        with monkeypatch.context() as workers:
            workers.setenv("TMPDIR", str(scratch))
            workers.setenv("HARNESS_CACHE", str(scratch / "cache"))
            address, _ = stack.enter_context(cluster(tmp_path, 1, threads=1))
        commit({"cost.txt": "cost 1"}, folder="project")
        name = spec("project/spec.yaml", command="cat cost.txt", replications=2, **PRINTED)
        Path("project/cost.txt").write_text("cost 2")
        harness.run(name, git=["main", "."], cluster=address, out="out")
        Path("project/cost.txt").write_text("cost 3")
        shutil.rmtree(scratch / "cache")
        harness.resume("out", more=1, cluster=address)
        assert figures("working tree", "cost") == [2, 2, 2]

        lock = scratch / f"harness-measuring-{os.getuid()}.lock"
        spoil = f"rm {lock} && mkdir {lock}"
        for when, keys in {"measuring": {"setup": spoil}, "building": {}}.items():
            done = cli("run", spec(command="true", **keys), "--cluster", address, "--out", when)
            assert (done.code, "lost" in done.text) == (4, False)
            assert f"on {platform.node()}: [Errno 21] Is a directory: '{lock}'" in done.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_the_manuals_tls_settings(tmp_path, monkeypatch):
    (settings,) = re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/cluster.md").read_text(), re.DOTALL
    )
    Path("dask.yaml").write_text(settings.replace("/etc/dask", str(tmp_path)))
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), check=True, capture_output=True)
    shutil.copy("cert.pem", "ca.pem")
    monkeypatch.setenv("DASK_CONFIG", str(tmp_path / "dask.yaml"))
    merged = dask.config.merge(dask.config.config, yaml.safe_load(Path("dask.yaml").read_text()))
    with (
        dask.config.set(merged),
        cluster(tmp_path, 1, "tls") as (address, _),
    ):
        process = start("run", "true", "-r", "3", "--cluster", address, "--out", "out")
        assert process.wait(120) == 0, process.communicate()
    assert address.startswith("tls://")
    assert all(run["host"] for run in stored())
