"""A real dask scheduler and workers, as processes on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.workbench import wait_for


@contextmanager
def cluster(folder, workers, protocol="tcp", options=(), threads=2):
    """Yields the address and the workers' processes. `options` are the scheduler's."""
    from distributed import Client, wait

    file, processes = Path(folder, "scheduler.json"), []

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, cwd=folder, start_new_session=True, **quiet))

    try:
        dask(
            "scheduler",
            "--protocol",
            protocol,
            "--port",
            "0",
            "--scheduler-file",
            file,
            "--dashboard-address",
            "127.0.0.1:0",
            *options,
        )
        wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(workers):
            dask("worker", address, f"--nthreads={threads}", "--dashboard-address", "127.0.0.1:0")
        with Client(address, set_as_default=False) as client, client.as_current():
            wait(client.submit(int), timeout=120)  # Not idle while the first worker starts.
            client.wait_for_workers(workers, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
