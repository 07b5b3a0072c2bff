"""The supervisor's end of the agent's process: the keeper, the wire and the error stream."""

import codecs
import contextlib
import io
import os
import stat
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import msgspec
import psutil
from msgspec.structs import replace

from mihari.agents.launch import Launch
from mihari.session import records as r
from mihari.supervisor import keeper
from mihari.supervisor.messages import Failed, Message, ModelDone, Raised
from mihari.words import Words, say

LONGEST_MESSAGE = 256_000_000
MOST_OUTPUT = 20_000_000
"""Characters of printed output that are kept for each run."""

_GREETING = b"mihari-probe 1\n"
_decode = msgspec.json.Decoder(Message).decode


@dataclass(frozen=True)
class Exited:
    """No process of the session is left, and all that it sent has been passed on."""

    status: int


@dataclass(frozen=True)
class Garbled:
    failure: Failed


@dataclass(frozen=True)
class Unrecorded:
    """Printed past the limit. It still reaches the terminal, or the file in its place."""

    output: r.Output


Event = Message | Exited | Garbled | Unrecorded


def detached() -> dict[str, Any]:
    """Popen's arguments for a process that a terminal's Ctrl-C doesn't reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def piped_input() -> int | None:
    """A copy of this process's standard input, if it is data: a pipe or a file."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            if stat.S_IFMT(os.fstat(0).st_mode) in (stat.S_IFIFO, stat.S_IFREG):
                return os.dup(0)
    return None


def _passed_down(lifeline: int, *others: int) -> tuple[int, dict[str, Any]]:
    """The lifeline as the keeper will know it, and Popen's arguments for that."""
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(each) for each in (lifeline, *others)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        passed = subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})
        return handles[0], {"startupinfo": passed}
    return lifeline, {"pass_fds": (lifeline, *others)}


class AgentProcess:
    """`post` is called on the threads that read, and the agent waits while it does."""

    def __init__(
        self,
        launch: Launch,
        folder: str,
        grace: float,
        lock: int,
        post: Callable[[Event], None],
        piped: int | None = None,
    ) -> None:
        self._post = post
        self._secrets = launch.secrets
        self._marker = launch.environment[keeper.MARKER]
        self._output_left = MOST_OUTPUT
        keeper.adopt_orphans()
        self._strangers = psutil.Process().children(recursive=True)
        (its_input, our_input), (its_lifeline, our_lifeline) = os.pipe(), os.pipe()
        # Unbuffered, so that any thread, or a signal handler, can close them without a lock.
        self._input, self._lifeline = io.FileIO(our_input, "w"), io.FileIO(our_lifeline, "w")
        # The keeper shares the lock, so it is not free until the whole tree is gone.
        lifeline, passing = _passed_down(its_lifeline, lock, *([piped] if piped else []))
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", keeper.__file__, str(lifeline), str(grace), *launch.command],
                cwd=folder,
                env=launch.environment | {"MIHARI_STDIN": str(piped or "")},
                stdin=its_input,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                **passing,
                **detached(),
            )
        finally:
            os.close(its_input)
            os.close(its_lifeline)
        self._readers = [
            threading.Thread(target=self._read_wire, args=[self._keeper.stdout], daemon=True),
            threading.Thread(target=self._read_errors, args=[self._keeper.stderr], daemon=True),
        ]
        for thread in (*self._readers, threading.Thread(target=self._await_exit, daemon=True)):
            thread.start()

    def send(self, message: dict[str, Any]) -> None:
        rest = memoryview(msgspec.json.encode(message) + b"\n")
        with contextlib.suppress(OSError, ValueError):  # It is ending; `Exited` will follow.
            while rest:
                rest = rest[self._input.write(rest) :]

    def end(self, *, now: bool = False) -> None:
        """Have the keeper end the tree."""
        self._input.close()
        self._lifeline.close()
        if now:
            self._keeper.terminate()

    def _read_wire(self, pipe: IO[bytes]) -> None:
        # The interpreter's start-up may print before the probe has taken the pipe for itself.
        while (line := pipe.readline(1 << 16)) not in (_GREETING, b""):
            if line.strip():
                self._print(r.Output(line.decode(errors="replace")))
        while (line := pipe.readline(LONGEST_MESSAGE)).endswith(b"\n"):
            try:
                message = _decode(line)
            except (ValueError, RecursionError) as error:
                self._give_up(str(error))
                return
            if isinstance(message, r.Output):
                self._print(message)
            else:
                self._post(self._without_keys(message))
        if len(line) == LONGEST_MESSAGE:
            self._give_up("> 256 MB")

    def _without_keys(self, message: Message) -> Message:
        """All that is recorded of an error comes this way, or by the error stream."""
        masked = self._secrets.hidden_in
        if isinstance(message, ModelDone) and message.error:
            return replace(message, error=masked(message.error))
        if not isinstance(message, Failed):
            return message
        if problem := message.problem:
            values = {name: masked(str(value)) for name, value in problem.cause.values.items()}
            problem = replace(problem, cause=Words(problem.cause.text, {**values}))
        chain = tuple(Raised(each.type, masked(each.message)) for each in message.chain)
        return replace(message, chain=chain, traceback=masked(message.traceback), problem=problem)

    def _give_up(self, cause: str) -> None:
        why = say("The agent sent something that Mihari can't record: {cause}", cause=cause)
        self._post(Garbled(Failed(problem=r.Problem(why))))

    def _read_errors(self, pipe: Any) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        held = ""  # A key may come in two reads.
        while chunk := pipe.read1(1 << 16):
            text, held = self._secrets.split(held + decode(chunk))
            self._print(r.Output(text, stderr=True))
        self._print(r.Output(self._secrets.hidden_in(held), stderr=True))

    def _print(self, output: r.Output) -> None:
        if not output.text:
            return
        if self._output_left <= 0:
            self._post(Unrecorded(output))
            return
        self._output_left -= len(output.text) + 50  # A record costs more than its text.
        self._post(output)
        if self._output_left <= 0:
            text = say("The agent has printed 20 MB. The rest of its output is not recorded.")
            self._post(r.Notice(text, warning=True))

    def _await_exit(self) -> None:
        status = self._keeper.wait()
        if status < 0:  # The keeper itself was killed, and its tree has come to this process.
            keeper.end_tree(keeper.Tree(self._marker), spare=self._strangers)
        for reader in self._readers:
            reader.join(5)
        self._post(Exited(status))
