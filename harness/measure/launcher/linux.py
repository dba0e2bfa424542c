"""All that is particular to Linux: adopting orphans, true peak memory, and the same-core start."""

import ctypes
import os
import resource
import shlex
import signal
import time

from harness.measure.launcher.portable import DEFAULT_SIGNALS, Request, Starter, kill_group

_PR_SET_CHILD_SUBREAPER = 36  # From <linux/prctl.h>.
_SHELLS = ("/bin/dash", "/bin/sh")  # The smaller the shell, the lower the floor on peak memory.

# The inner shell kills the middle one, so that we adopt it, and waits for the word to go.
_WAITER = (
    "( {prepare} && ( read -r _h_self _h_ _h_ _h_parent _h_ </proc/self/stat; kill -9 $_h_parent;"
    " echo $_h_self >&4; read _h_ <&3 && exec {argv} 3<&- 4>&- 5>&- ); : ); echo . >&4\n"
)


def available() -> bool:
    return os.access(_children_file(), os.R_OK)


def _children_file() -> str:
    return f"/proc/self/task/{os.getpid()}/children"


class AdoptingStarter(Starter):
    """Orphans become our children, so none escapes by leaving its group."""

    def __init__(self) -> None:
        super().__init__()
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._children = os.open(_children_file(), os.O_RDONLY)
        self._spared = 0

    def sweep(self) -> bool:
        found = False
        while strays := {*map(int, os.pread(self._children, 2**16, 0).split())} - {self._spared}:
            for stray in strays:
                try:
                    ended, _, usage = os.wait4(stray, os.WNOHANG)
                    if not ended:
                        found = True
                        kill_group(stray)  # All at once, lest it fork faster than we kill.
                        os.kill(stray, signal.SIGKILL)
                        usage = os.wait4(stray, 0)[2]
                    self.swept.append(usage)
                except PermissionError:  # It runs as another user, as under sudo.
                    return True
                except (ChildProcessError, ProcessLookupError):
                    pass
        return found


class ExactStarter(AdoptingStarter):
    """Has a waiting shell become the program.

    A process's peak memory starts at the size of the one that it replaces: 9 MB for this Python,
    and under 1 MB for a fork of a shell.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lost = [
            (name, value)
            for name, value in os.environ.items()
            if not (name.isascii() and name.isidentifier()) or name in ("IFS", "OPTIND")
        ]
        self._waited_before = 0
        self._allowed = os.sched_getaffinity(0)
        self._home = {max(self._allowed)}  # The first core tends to serve the interrupts.
        (script, self._script), (go, self._go), (self._news, news) = (os.pipe() for _ in range(3))
        ends = [os.dup2(end, 200 + end, inheritable=False) for end in (script, go, news)]
        actions = [
            (os.POSIX_SPAWN_DUP2, *pair) for pair in zip([*ends, 2], (0, 3, 4, 5), strict=True)
        ]
        shell = next(filter(os.path.exists, _SHELLS))
        self._spared = os.posix_spawn(
            shell, [shell, "-s"], os.environ, file_actions=actions, setsigdef=DEFAULT_SIGNALS
        )
        for end in (script, go, news, *ends):
            os.close(end)
        self._send("exec 2>/dev/null\n")  # It would announce each kill.

    def start(self, request: Request) -> tuple[int, int]:
        # Left alone, successive runs alternate between cores, whose speeds differ. The
        # waiting shell is born on one core, and wakes there since we keep out of its way.
        home = set(request["cpus"]) or self._home
        os.sched_setaffinity(0, self._allowed - self._home or self._home)
        os.sched_setaffinity(self._spared, self._home)
        argv = shlex.join([*self._restorer(request), *request["argv"]])
        self._send(_WAITER.format(prepare=_preparation(request), argv=argv))
        words = self._read_news()
        if len(words) < 2:
            raise OSError("its folder, input or output cannot be opened")
        process = int(words[0])
        os.setpgid(process, process)
        os.sched_setaffinity(process, home if request["cpus"] else self._allowed)
        os.sched_setaffinity(0, self._allowed)  # Or a busy core would delay our reading the clock.
        self._waited_before = _schedule_counts(process)[1]
        started = time.perf_counter_ns()
        os.write(self._go, b"\n")
        return process, started

    def wait(self, process: int) -> tuple[int, int, resource.struct_rusage, int]:
        """Also reads how long the process waited for a CPU, which is lost once it is reaped."""
        own_before = _schedule_counts("thread-self")[1]
        os.waitid(os.P_PID, process, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        ended = time.perf_counter_ns()
        self.late = _schedule_counts("thread-self")[1] - own_before
        self.ran, waited = _schedule_counts(process)
        self.waited = waited - self._waited_before
        return *os.wait4(process, os.WUNTRACED), ended

    def close(self) -> None:
        self._spared = 0
        self.sweep()

    def _restorer(self, request: Request) -> list[str]:
        """A shell drops variables with names such as `app.delay`, and resets a few of its own."""
        lost = [f"{name}={value}" for name, value in self._lost if name not in request["env"]]
        return ["/usr/bin/env", "--", *lost] if lost and "=" not in request["argv"][0] else []

    def _send(self, script: str) -> None:
        data = os.fsencode(script)
        while data:
            data = data[os.write(self._script, data) :]

    def _read_news(self) -> list[bytes]:
        """The waiting process's id, and a dot for the end of its parent, in either order."""
        news = b""
        while b"." not in news or (news == b".\n" and self._has_orphan()):
            if not (more := os.read(self._news, 64)):
                raise OSError("the launcher's shell has ended")
            news += more
        return sorted(news.split(), reverse=True)

    def _has_orphan(self) -> bool:
        return len(os.pread(self._children, 2**16, 0).split()) > 1


def _schedule_counts(task: int | str) -> tuple[int, int]:
    """Nanoseconds on a CPU and in the queue for one: Documentation/scheduler/sched-stats.rst."""
    try:
        with open(f"/proc/{task}/schedstat", "rb", buffering=0) as file:  # noqa: PTH123
            ran, waited, _ = map(int, file.read(128).split())
    except (OSError, ValueError):
        return 0, 0
    return ran, waited


def _preparation(request: Request) -> str:
    stdin, stdout, stderr = (request[name] for name in ("stdin", "stdout", "stderr"))
    variables = shlex.join(f"{name}={value}" for name, value in request["env"].items())
    return (
        f"exec 2>{shlex.quote(stderr) if stderr else '&5'} && cd {shlex.quote(request['cwd'])}"
        f" && export {variables} && exec <{shlex.quote(stdin)}"
        + (f" >{shlex.quote(stdout)}" if stdout else "")
    )
