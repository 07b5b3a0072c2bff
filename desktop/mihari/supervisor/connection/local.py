"""An agent on this machine: its keeper, its standard streams, and the socket to its probes."""

import contextlib
import dataclasses
import io
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, ClassVar

import msgspec
import psutil

from mihari.agents.launch import plan_launch
from mihari.probe import environment
from mihari.probe import protocol as p
from mihari.render.display import one_line
from mihari.session.writer import Writer
from mihari.supervisor import local_socket
from mihari.supervisor.connection import Event, Exited, Foreground, Printed, Received, keeper
from mihari.supervisor.connection.agent_socket import AgentSocket
from mihari.supervisor.connection.output import Kind, Output
from mihari.supervisor.connection.unguarded import UnguardedWatch
from mihari.supervisor.control import detached
from mihari.words import MihariError

_ERASE_LINE = "\x15"
_END_OF_INPUT = "\x04"


def _passed_down(lifeline: int, lock: int) -> tuple[int, dict[str, Any]]:
    """The lifeline as the keeper will know it, and Popen's arguments for that."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(each) for each in (lifeline, lock)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        passed = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        return handles[0], {"startupinfo": passed}
    return lifeline, {"pass_fds": (lifeline, lock)}


def _empty_input() -> int:
    """A pipe, by which a probe can tell it from any other empty input. Windows numbers no pipes."""
    if sys.platform == "win32":
        return os.open(os.devnull, os.O_RDONLY)
    theirs, ours = os.pipe()
    os.close(ours)
    return theirs


def _open_streams(foreground: Foreground) -> tuple[dict[str, int], dict[Kind, int]]:
    """The program's three standard streams, and the ends from which its output is read."""
    terminal = foreground.terminal
    theirs: dict[str, int] = {}
    ours: dict[Kind, int] = {}
    if terminal:
        theirs["stdin"], theirs["stderr"] = terminal.theirs, os.dup(terminal.theirs)
        ours["terminal"] = terminal.ours
    else:
        theirs["stdin"] = foreground.piped_input or _empty_input()
        ours["stderr"], theirs["stderr"] = os.pipe()
    if terminal and terminal.has_stdout:
        theirs["stdout"] = os.dup(terminal.theirs)
    else:
        ours["stdout"], theirs["stdout"] = os.pipe()
    return theirs, ours


class LocalConnection:
    stop_is_certain: ClassVar[bool] = True

    def __init__(
        self, writer: Writer, post: Callable[[Event], None], foreground: Foreground
    ) -> None:
        session = writer.session
        self._launch = launch = plan_launch(session.agent, session.last_prompt)
        writer.watch_for(launch.secrets.keys)
        self._post, self._terminal = post, foreground.terminal
        self._marker = launch.environment[environment.MARKER]
        keeper.adopt_orphans()
        self._other_children = psutil.Process().children(recursive=True)
        self._unguarded = UnguardedWatch(post)
        self._address = local_socket.address_named(f"run-{self._marker}")
        self._socket = AgentSocket(self._address, self._take)
        theirs, ours = _open_streams(foreground)
        self._output = Output(ours, launch.secrets, post)
        its_lifeline, our_lifeline = os.pipe()
        # Unbuffered, so that any thread, or a signal handler, can close it without a lock.
        self._lifeline = io.FileIO(our_lifeline, "w")
        try:
            variables = self._variables_for_probe(theirs, foreground)
            self._keeper = self._start_keeper(writer, its_lifeline, theirs, variables)
        except (OSError, ValueError) as error:
            self._socket.close()
            raise MihariError("The program can't be started: {cause}", cause=str(error)) from None
        finally:
            for descriptor in (its_lifeline, *theirs.values()):
                os.close(descriptor)
        self._unguarded.start(self._keeper.pid)
        threading.Thread(target=self._await_exit, daemon=True).start()

    def _variables_for_probe(
        self, streams: dict[str, int], foreground: Foreground
    ) -> dict[str, str]:
        python_path = self._launch.environment.get("PYTHONPATH", "")
        identities = (environment.identity(streams[name]) for name in ("stdin", "stdout"))
        variables = {
            "PYTHONPATH": environment.with_startup_folder(python_path),
            environment.ADDRESS: self._address,
            environment.STREAMS: " ".join(identities),
        }
        flags = {
            environment.MAIN: self._launch.is_python,
            environment.PIPED: foreground.piped_input,
        }
        return variables | {name: "1" for name, is_set in flags.items() if is_set}

    def _start_keeper(
        self, writer: Writer, lifeline: int, streams: dict[str, Any], variables: dict[str, str]
    ) -> "subprocess.Popen[bytes]":
        # The keeper shares the lock, so it is not free until the whole tree is gone.
        lifeline, passing = _passed_down(lifeline, writer.lock.descriptor)
        settings = [lifeline, writer.session.options.grace, msgspec.json.encode(variables).decode()]
        return subprocess.Popen(
            [sys.executable, "-P", keeper.__file__, *map(str, settings), *self._launch.command],
            cwd=writer.session.agent.folder,
            env=self._launch.environment,
            **streams | passing | detached(),
        )

    def start(self, start: p.Start) -> None:
        launch = self._launch
        self._socket.start(dataclasses.replace(start, plan=launch.plan, project=launch.project))

    def send(self, number: int, message: p.Message) -> None:
        self._socket.send(number, message)

    def end(self, *, now: bool = False) -> None:
        """The keeper ends the tree once its lifeline closes."""
        self._socket.hang_up()
        self._lifeline.close()
        if now:
            self._keeper.terminate()

    def _take(self, event: Event) -> None:
        """Pass on what a probe has sent, unless it is about the program's own streams."""
        message = event.message if isinstance(event, Received) else None
        if isinstance(message, p.Ask):
            self._output.catch_up(
                certainly=isinstance(message, p.AskInput) and not message.on_terminal
            )
        match event:
            case Received(number, p.Echo(text)):
                self._post(Printed("reply", text.encode(), text))
                self._socket.send(number, p.Echoed())
            case Received(_, p.TypeLine(line)):
                self._type(line)
            case Received(_, p.SecretRead(secret)):
                self._launch.secrets.add(secret)
            case Received(_, p.ModelDone() | p.Failed() as report):
                self._mask_keys(report)
                self._post(event)
            case _:
                self._post(event)

    def _type(self, line: str) -> None:
        keys = line if line == _END_OF_INPUT else one_line(line, 200) + "\n"
        if self._terminal:
            with contextlib.suppress(OSError):
                os.write(self._terminal.ours, (_ERASE_LINE + keys).encode())

    def _mask_keys(self, message: p.ModelDone | p.Failed) -> None:
        masked = self._launch.secrets.hidden_in
        if isinstance(message, p.ModelDone):
            message.error = message.error and masked(message.error)
            return
        message.traceback = masked(message.traceback)
        message.chain = [p.Raised(each.type, masked(each.message)) for each in message.chain]
        if cause := message.problem and message.problem.cause:
            cause.values = {name: masked(value) for name, value in cause.values.items()}

    def _await_exit(self) -> None:
        status = self._keeper.wait()
        self._unguarded.stop()
        if status < 0:  # The keeper itself was killed, and its tree has come to this process.
            keeper.end_tree(keeper.Tree(self._marker), spare=self._other_children)
        self._socket.close()
        self._output.finish()
        self._post(Exited(status))
