"""Servers, on real processes and sockets."""

import os
import socket
import sys
from pathlib import Path

import pytest

from harness.measure import processes
from harness.measure.launcher.client import Launch, Launcher
from tests.workbench import PRINTED, alive, commit, figures, lines_in, spec, stored

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
MB = 2**20
PROGRAM = """
import os, socket, sys, time
role, place, *options = sys.argv[1:]
options = dict(each.split("=") for each in options)
address = ("127.0.0.1", int(place)) if place.isdigit() else place
end = socket.socket(socket.AF_INET if place.isdigit() else socket.AF_UNIX)
if role == "ask":
    end.connect(address)
    print("cost", end.recv(99).decode() or 0)
    sys.exit()
open("pids", "a").write(f"{os.getpid()}\\n")
time.sleep(float(options.get("late", 0)))
ballast = b"x" * (int(options.get("mb", 0)) << 20)
end.bind(address)
end.listen()
if "ticks" in options and not os.fork():
    while True:
        open(options["ticks"], "a").write(".")
        time.sleep(0.001)
for count in range(int(options.get("lives", 10**9))):
    client, _ = end.accept()
    until = time.process_time() + float(options.get("work", 0))
    while time.process_time() < until:
        pass
    client.send(options.get("says", "1").encode())
    client.close()
sys.exit("out of file descriptors")
"""
RUN = f"{sys.executable} -I -S program.py"
BY_SERVE = {"serve": f"{RUN} serve {{port}} {{how}}", "command": f"{RUN} ask {{port}}"}
BY_SETUP = {
    "setup": f"{RUN} serve {{build}}/s {{how}} &\nuntil [ -S {{build}}/s ]; do sleep 0.02; done",
    "command": f"{RUN} ask {{build}}/s",
}
either_way = pytest.mark.parametrize("keys", [BY_SERVE, BY_SETUP], ids=["serve", "setup"])


@pytest.fixture
def run(cli):
    Path("program.py").write_text(PROGRAM)

    def call(old, new, **keys):
        variants = {"a": {"params": {"how": old}}, "b": {"params": {"how": new}}}
        keys = {"variants": variants, "replications": 4, **keys}
        done = cli("run", spec(**keys), "--out", "out")
        assert lines_in("pids") and not any(map(alive, lines_in("pids")))
        return done

    return call


@pytest.mark.parametrize("ready", [{}, {"ready": f"{RUN} ask {{port}}"}])
def test_each_variant_gets_its_own_server_once_it_is_ready(run, ready):
    done = run("says=10", "says=12 late=0.4", **BY_SERVE, **ready, **PRINTED)
    assert (done.code, figures("a", "cost"), figures("b", "cost")) == (1, [10] * 4, [12] * 4)


@either_way
def test_a_variants_processes_are_paused_while_another_is_timed(run, keys):
    count = "a=$(cat ticks-b | wc -c); sleep 0.1; echo cost $((1 + $(cat ticks-b | wc -c) - a))"
    command = f"{keys['command']} >/dev/null; {count}"
    run("", "ticks=ticks-b", **keys | {"command": command}, **PRINTED, build="touch ticks-b")
    assert figures("a", "cost") == [1] * 4
    assert min(figures("b", "cost")) > 1


def test_what_a_build_or_a_prepare_leaves_running_is_paused_too(cli):
    Path("ticks").touch()
    ticker = "while :; do echo >> ticks; sleep 0.002; done &"
    count = "a=$(wc -l < ticks); sleep 0.1; echo cost $((1 + $(wc -l < ticks) - a)) # {variant}"
    variants = {"a": {"build": ticker}, "b": {"prepare": ticker}}
    cli("run", spec(variants=variants, command=count, replications=3, **PRINTED), "--out", "out")
    assert figures("a", "cost") == [1] * 3


@either_way
def test_cpu_and_memory_include_the_server(run, keys):
    done = run("", "mb=300 work=0.1", **keys, metrics=["memory", "cpu"], margin="25%")
    assert done.code == 1
    for name, low, high in (("memory", 290 * MB, 320 * MB), ("cpu", 0.05, 0.15)):
        assert low < min(figures("b", name)) - min(figures("a", name)) < high


@either_way
def test_a_server_that_dies_fails_its_variant_with_its_log(run, keys):
    done = run("", "lives=3", **keys | {"command": f"{keys['command']}; sleep 0.2"})
    assert (done.code, "out of file descriptors" in done.out) == (4, True)
    assert {each["variant"] for each in stored(status="failed")} == {"b"}


def test_a_server_that_cannot_start_fails_at_once(run):
    done = run("", "mb=many", **BY_SERVE, ready="false || " + BY_SERVE["command"])
    assert (done.code, "ValueError" in done.out) == (4, True)


def test_a_server_that_never_gets_ready_fails(run, monkeypatch):
    monkeypatch.setattr("harness.measure.workspace.READY_SECONDS", 1.0)
    done = run("", "", **BY_SERVE, ready="echo not yet; false")
    assert (done.code, "not ready after 1 s" in done.text, "not yet" in done.out) == (4, True, True)


@pytest.mark.parametrize("warmup", [0, 1])
@pytest.mark.parametrize("starters", ["a", "ab"])
def test_one_server_that_both_variants_use_is_never_paused(cli, starters, warmup):
    Path("program.py").write_text(PROGRAM)
    setup = f"[ -S s ] || {RUN} serve s &\nuntil [ -S s ]; do sleep 0.02; done"
    variants = {name: {"setup": setup} if name in starters else {} for name in "ab"}
    keys = {"command": f"{RUN} ask s {{variant}}=1", "replications": 3, "warmup": warmup}
    done = cli("run", spec(variants=variants, timeout="30s", **keys, **PRINTED), "--out", "out")
    assert (done.code, len(stored())) == (0, 6)


@pytest.mark.parametrize(("changed", "code"), [("program.py", 2), ("client.py", 0)])
def test_revisions_share_a_server_only_if_its_code_is_the_same(cli, tmp_path, changed, code):
    commit({"program.py": PROGRAM, "client.py": PROGRAM})
    Path(changed).write_text(f"{PROGRAM}# changed")
    place = tmp_path / "s"
    keys = {
        "setup": f"{RUN} serve {place} &\nuntil [ -S {place} ]; do sleep 0.02; done",
        "command": f"{sys.executable} -I -S client.py ask {place}",
    }
    name = spec(**keys, replications=3, timeout="30s", **PRINTED)
    done = cli("run", "--git", "main", "--git", ".", name)
    assert (done.code, "`serve`" in done.text) == (code, code == 2)


def test_a_server_that_prepare_starts_may_serve_one_run(cli):
    Path("program.py").write_text(PROGRAM)
    keys = {
        "prepare": f"rm -f s; {RUN} serve s lives=1 &\nuntil [ -S s ]; do sleep 0.02; done",
        "command": f"sleep 0.05; {RUN} ask s; sleep 0.1",
    }
    assert (
        cli("run", spec(variants={"a": {}, "b": {}}, replications=2, **keys, **PRINTED)).code == 0
    )


def test_a_client_that_waits_over_udp_is_noticed():
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        port = str(server.getsockname()[1])
        assert port in processes.listening([os.getpid()])
        before = processes.backlog({port})
        server.sendto(b"x", server.getsockname())
        assert processes.backlog({port}) > before


def test_a_parameter_called_port_keeps_its_value(cli):
    name = spec(command="echo cost {port}", params={"port": 81}, replications=1, **PRINTED)
    cli("run", name, "--out", "out")
    assert figures("default", "cost") == [81]


def test_the_portable_launcher_knows_what_a_step_left_running(tmp_path):
    launcher = Launcher({}, tmp_path / "scratch", timed=False, portable=True)
    launcher.run(Launch(["/bin/sh", "-c", "sleep 60 & echo $! > pid"], {}, str(tmp_path)))
    assert launcher.members() == [int(Path("pid").read_text())]
    launcher.close()
