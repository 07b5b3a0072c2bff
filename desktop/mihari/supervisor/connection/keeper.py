"""Starts the agent, adopts its orphans, and ends the whole tree when its lifeline closes.

Stop, a normal end and a killed supervisor all come this one way. It is a process of its own,
run by path, so it works while the agent holds the GIL. The agent has its standard streams.

    python keeper.py LIFELINE GRACE_SECONDS VARIABLES COMMAND...

VARIABLES, in JSON, are for the agent alone.
"""

import contextlib
import ctypes
import json
import os
import queue
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

MARKER = "MIHARI_RUN"
_SUBREAPER = 36  # PR_SET_CHILD_SUBREAPER


def adopt_orphans() -> bool:
    """Keep every descendant within reach, whatever becomes of its parent. False if it can't."""
    return sys.platform == "linux" and not ctypes.CDLL(None).prctl(_SUBREAPER, 1, 0, 0, 0)


def _take_tree_along_at_exit() -> None:
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, 64-bit
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))


def _take_terminal() -> Callable[[], None] | None:
    """Make standard input this session's terminal, if it is one.

    Returns what puts the agent in its foreground, to call between the fork and the exec.
    """
    if sys.platform == "win32" or not os.isatty(0):
        return None
    import fcntl
    import termios

    def come_to_foreground() -> None:
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpgrp())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)

    signal.signal(signal.SIGHUP, lambda *_: None)  # It must outlive a killed supervisor.
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    return come_to_foreground


class Tree:
    """This process's descendants, and the orphans that have gone to another parent.

    Those are known by their process group, or by the marker in their environment.
    """

    def __init__(self, marker: str) -> None:
        self._marker = marker
        self._groups: set[int] = set()

    def add_group(self, leader: int) -> None:
        self._groups.add(leader)

    def forget_empty_groups(self) -> None:
        """Drop the groups with no process left, whose ids may go to other people's."""
        if sys.platform != "win32":
            for group in list(self._groups):
                try:
                    os.killpg(group, 0)
                except OSError:
                    self._groups.discard(group)

    def members(self) -> set["psutil.Process"]:
        import psutil

        me = psutil.Process()
        found = set(me.children(recursive=True))
        if sys.platform != "win32":
            self.forget_empty_groups()
            known = {me.pid, *(each.pid for each in found)}
            for pid in set(psutil.pids()) - known:
                with contextlib.suppress(psutil.Error, OSError):
                    process, group = psutil.Process(pid), os.getpgid(pid)
                    if group in self._groups or self._is_marked(process, me):
                        found |= {process, *process.children(recursive=True)}
        return found

    def _is_marked(self, process: "psutil.Process", me: "psutil.Process") -> bool:
        is_newer = process.create_time() >= me.create_time()
        return is_newer and process.environ().get(MARKER) == self._marker


def end_tree(
    tree: Tree,
    patient: Callable[[], bool] = lambda: False,
    spare: Collection["psutil.Process"] = (),
) -> None:
    """Ask while `patient`, then kill. psutil signals a process only if its id is still its own."""
    import psutil

    def is_alive(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.Error):
            # A main thread that has ended shows as a zombie while the others run on.
            return process.is_running() and (
                process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
            )
        return False

    known: set[psutil.Process] = set()
    beyond_reach = set(spare)
    empty_looks = 0
    while empty_looks < 2:  # A process may fork and exit between one look and the next.
        fresh = tree.members() - known
        known = set(filter(is_alive, (known | fresh) - beyond_reach))
        empty_looks = 0 if known else empty_looks + 1
        asking = patient()
        for process in known:
            try:
                if not asking:
                    process.kill()
                elif process in fresh and sys.platform != "win32":
                    process.terminate()
            except psutil.AccessDenied:
                beyond_reach.add(process)
            except psutil.NoSuchProcess:
                pass
        if known:
            time.sleep(0.004 if asking else 0.001)


class _Keeper:
    def __init__(
        self, lifeline: int, grace: float, variables: dict[str, str], command: list[str]
    ) -> None:
        if sys.platform == "win32":
            import msvcrt

            lifeline = msvcrt.open_osfhandle(lifeline, os.O_RDONLY)
        self._lifeline = lifeline
        self._grace = grace
        self._over: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._status = 1
        signal.signal(signal.SIGTERM, self._hurry)
        self._tree = Tree(os.environ[MARKER])
        passed: list[int] = []
        reports = None
        if not adopt_orphans() and sys.platform != "win32":
            reports, to_keeper = os.pipe()
            passed.append(to_keeper)
            variables["MIHARI_CHILDREN"] = f"{to_keeper} {os.fstat(to_keeper).st_ino}"
        self._agent = subprocess.Popen(
            command,
            env=os.environ | variables,
            stdin=0,
            stdout=1,
            pass_fds=passed,
            process_group=_OWN_GROUP,
            preexec_fn=_take_terminal(),
        )
        if reports:
            threading.Thread(target=self._follow_groups, args=[reports], daemon=True).start()
        self._tree.add_group(self._agent.pid)

    def run(self) -> int:
        reaper = threading.Thread(target=self._reap, daemon=True)
        reaper.start()
        threading.Thread(target=self._listen, daemon=True).start()
        import psutil  # Loaded now, so that Stop needn't wait for it.

        # Windows makes the host of this process's console its child, which lasts as long as it.
        children = psutil.Process().children() if sys.platform == "win32" else []
        console = [each for each in children if each.pid != self._agent.pid]
        self._over.get()
        began = time.monotonic()
        end_tree(self._tree, lambda: time.monotonic() - began < self._grace, spare=console)
        reaper.join(1)
        return self._status

    def _hurry(self, *_: object) -> None:
        self._grace = 0
        self._over.put(None)

    def _listen(self) -> None:
        os.read(self._lifeline, 1)
        self._over.put(None)

    def _follow_groups(self, reports: int) -> None:
        """The probe names each child that it starts, which may lead a group of its own."""
        while True:
            if select.select([reports], [], [], 1)[0]:
                for pid in os.read(reports, 1 << 20).split():
                    self._tree.add_group(int(pid))
            self._tree.forget_empty_groups()

    def _reap(self) -> None:
        if sys.platform == "win32":
            self._agent_ended(self._agent.wait())
        else:
            with contextlib.suppress(ChildProcessError):
                while True:
                    pid, status = os.waitpid(-1, os.WUNTRACED)
                    if os.WIFSTOPPED(status):
                        if os.WSTOPSIG(status) == signal.SIGTSTP:  # No shell is there for `fg`.
                            os.killpg(os.getpgid(pid), signal.SIGCONT)
                    elif pid == self._agent.pid:
                        self._agent_ended(os.waitstatus_to_exitcode(status))

    def _agent_ended(self, code: int) -> None:
        self._status = code if code >= 0 else 128 - code
        self._over.put(None)


# An agent that signals its own process group must not take the keeper with it.
_OWN_GROUP = None if sys.platform == "win32" else 0

if __name__ == "__main__":
    _take_tree_along_at_exit()
    try:
        keeper = _Keeper(
            int(sys.argv[1]), float(sys.argv[2]), json.loads(sys.argv[3]), sys.argv[4:]
        )
    except OSError as error:
        sys.exit(f"{sys.argv[4]}: {error.strerror}")
    os._exit(keeper.run())
