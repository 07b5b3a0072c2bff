"""An agent on this machine: its keeper, the pipe to its probe, and its error stream."""

import codecs
import contextlib
import dataclasses
import functools
import io
import os
import stat
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import IO, Any, ClassVar

import msgspec
import psutil

from mihari.agents.launch import plan_launch
from mihari.probe import protocol as p
from mihari.session.records import Problem
from mihari.session.writer import Writer
from mihari.supervisor.connection import Broken, Event, Exited, Received, Unrecorded, keeper
from mihari.supervisor.control import detached
from mihari.words import say

LONGEST_MESSAGE = 256_000_000
MOST_OUTPUT = 20_000_000
"""Characters of printed output that are recorded for each run."""

_decode_envelope = msgspec.json.Decoder(tuple[str, int, msgspec.Raw]).decode


@functools.cache
def _decoder_of(name: str) -> Callable[[msgspec.Raw], p.Message]:
    kind: Any = p.class_named(name)
    return msgspec.json.Decoder(
        kind[msgspec.Raw] if kind.__dict__.get("__parameters__") else kind
    ).decode


def _piped_input() -> int | None:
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


class LocalConnection:
    stop_is_certain: ClassVar[bool] = True

    def __init__(self, writer: Writer, post: Callable[[Event], None], *, foreground: bool) -> None:
        agent, grace = writer.session.agent, writer.session.options.grace
        launch = plan_launch(agent)
        writer.watch_for(launch.secrets.keys)
        piped = _piped_input() if agent.script and foreground else None
        self._post = post
        self._plan, self._secrets = launch.plan, launch.secrets
        self._marker = launch.environment[keeper.MARKER]
        self._output_left = MOST_OUTPUT
        keeper.adopt_orphans()
        self._other_children = psutil.Process().children(recursive=True)
        (its_input, our_input), (its_lifeline, our_lifeline) = os.pipe(), os.pipe()
        # Unbuffered, so that any thread, or a signal handler, can close them without a lock.
        self._input, self._lifeline = io.FileIO(our_input, "w"), io.FileIO(our_lifeline, "w")
        # The keeper shares the lock, so it is not free until the whole tree is gone.
        lifeline, passing = _passed_down(
            its_lifeline, writer.lock.descriptor, *([piped] if piped else [])
        )
        try:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", keeper.__file__, str(lifeline), str(grace), *launch.command],
                cwd=agent.folder,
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

    def start(self, start: p.Start) -> None:
        self.send(0, dataclasses.replace(start, plan=self._plan))

    def send(self, number: int, message: p.Message) -> None:
        rest = memoryview(msgspec.json.encode([type(message).__name__, number, message]) + b"\n")
        with contextlib.suppress(OSError, ValueError):  # It is ending; `Exited` will follow.
            while rest:
                rest = rest[self._input.write(rest) :]

    def end(self, *, now: bool = False) -> None:
        """The keeper ends the tree once its lifeline closes."""
        self._input.close()
        self._lifeline.close()
        if now:
            self._keeper.terminate()

    def _read_wire(self, pipe: IO[bytes]) -> None:
        # The interpreter's start-up may print before the probe has taken the pipe for itself.
        while (line := pipe.readline(1 << 16)) not in (p.GREETING, b""):
            if line.strip():
                self._post_output(p.Output(line.decode(errors="replace")))
        while (line := pipe.readline(LONGEST_MESSAGE)).endswith(b"\n"):
            try:
                name, number, fields = _decode_envelope(line)
                message = _decoder_of(name)(fields)
            except (ValueError, RecursionError) as error:
                self._post_broken(str(error))
                return
            if isinstance(message, p.Output):
                self._post_output(message)
            else:
                self._mask_keys(message)
                self._post(Received(number, message))
        if len(line) == LONGEST_MESSAGE:
            self._post_broken("> 256 MB")

    def _mask_keys(self, message: p.Message) -> None:
        """Mask the keys in a reported error. The error stream is masked as it is read."""
        masked = self._secrets.hidden_in
        if isinstance(message, p.ModelDone) and message.error:
            message.error = masked(message.error)
        elif isinstance(message, p.Failed):
            message.traceback = masked(message.traceback)
            message.chain = [p.Raised(each.type, masked(each.message)) for each in message.chain]
            if cause := message.problem and message.problem.cause:
                cause.values = {name: masked(value) for name, value in cause.values.items()}

    def _post_broken(self, cause: str) -> None:
        why = say("The agent sent something that Mihari can't record: {cause}", cause=cause)
        self._post(Broken(Problem(why)))

    def _read_errors(self, pipe: io.BufferedReader) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        held = ""  # A key may come in two reads.
        while chunk := pipe.read1(1 << 16):
            text, held = self._secrets.split(held + decode(chunk))
            self._post_output(p.Output(text, stderr=True))
        self._post_output(p.Output(self._secrets.hidden_in(held), stderr=True))

    def _post_output(self, output: p.Output) -> None:
        if not output.text:
            return
        if self._output_left <= 0:
            self._post(Unrecorded(output))
            return
        self._output_left -= len(output.text) + 50  # A record costs more than its text.
        self._post(Received(0, output))
        if self._output_left <= 0:
            why = say("The agent has printed 20 MB. The rest of its output is not recorded.")
            self._post(Received(0, p.Notice(p.Sentence(why.text, {}), warning=True)))

    def _await_exit(self) -> None:
        status = self._keeper.wait()
        if status < 0:  # The keeper itself was killed, and its tree has come to this process.
            keeper.end_tree(keeper.Tree(self._marker), spare=self._other_children)
        for reader in self._readers:
            reader.join(5)
        self._post(Exited(status))
