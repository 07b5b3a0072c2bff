"""One run of a session, from the agent's start until no process of it is left."""

import contextlib
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from mihari.agents import moved
from mihari.guard import budgets
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session import restoring
from mihari.session.lock import BusyError
from mihari.session.question import Input, Reply
from mihari.session.writer import WriteError, Writer
from mihari.supervisor import command_socket, commands, opening
from mihari.supervisor.amendments import amend
from mihari.supervisor.commands import Command, Receipt, Request
from mihari.supervisor.connection import (
    Broken,
    Connection,
    Event,
    Exited,
    Foreground,
    Left,
    Printed,
    Received,
    Record,
)
from mihari.supervisor.connection.local import LocalConnection
from mihari.supervisor.control import already_running
from mihari.supervisor.dispatcher import Dispatcher
from mihari.supervisor.model_gate import SharedBudget
from mihari.supervisor.sleep import SleepWatch
from mihari.words import MihariError, say

_QUIET_BEFORE_PARKING = 0.1
"""Parallel calls reach the gate a moment apart, and each should be heard first."""

_LONGEST_WAIT = 0.5
"""Between looks at whether the session's folder is still there."""

_SECONDS_FOR_SECOND_CTRL_C = 2
_INTERRUPTED = 128 + signal.SIGINT

Hook = Callable[[], None]


class Run:
    """Supervises one run. Each event is handled under one lock, on the thread that got it."""

    def __init__(
        self,
        request: Request,
        budget_of: Callable[[Writer], SharedBudget | None],
        connect: type[Connection] = LocalConnection,
    ) -> None:
        self._request = request
        self._connect = connect
        self._lock = threading.Lock()
        self._wake: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._connection: Connection | None = None
        self._exited: Exited | None = None
        self._takes_commands = self._stopping = self._hung_up = False
        self._quiet_since = 0.0
        self._interrupted_at: float | None = None
        self.ending: r.RunEnded | None = None
        """How the run ended, even if the disk was too full to record that."""
        self.foreground = Foreground()
        self.on_print: Callable[[Printed], None] = lambda printed: None
        self._catch_signals()
        folder = Path(request.folder)
        try:
            self.writer = Writer(folder, new=request.new)
        except BusyError:
            raise already_running(folder) from None
        self.session = self.writer.session
        self._sleep = SleepWatch()
        self._stop_flag = str(command_socket.stop_flag(folder))
        self._dispatcher = Dispatcher(
            self.writer, budget_of(self.writer), self._send, self._end_as_recorded
        )

    def run(self, on_started: Hook = lambda: None, on_idle: Hook = lambda: None) -> None:
        """Run to the end. `on_idle` is called whenever the waiting questions may have changed."""
        with self.writer, command_socket.serving(self.writer.folder, self.submit):
            opening.record_opening(
                self.writer, self._request, stop_is_certain=self._connect.stop_is_certain
            )
            self.writer.reserve_room()
            on_started()
            self._launch()
            while self._connection and not self._exited:
                wait = _LONGEST_WAIT
                with self._deciding():
                    wait = min(wait, self._check_deadlines())
                    on_idle()
                if sys.platform == "win32" and self._request.foreground:
                    wait = min(wait, 0.05)  # There, Ctrl-C doesn't break into a wait.
                with contextlib.suppress(queue.Empty):
                    self._wake.get(timeout=max(wait, 0))
            with self._deciding():
                if self._interrupted_at and self._exited and self._exited.status == _INTERRUPTED:
                    self._end(r.RunEnded("stopped"))
                self._end(self._dispatcher.ending(self._exited.status if self._exited else 1))
                self._record_ending()

    def submit(self, command: Command) -> Receipt:
        """Carry out a command, from any other thread, and decide the waiting asks again."""
        if isinstance(command, commands.Stop):
            self._stop(now=command.now)
            return Receipt()
        receipt = Receipt(too_late=True)
        with self._deciding():
            answered = self._dispatcher.finished and isinstance(command, commands.Tell)
            if self._takes_commands and not answered:
                try:
                    self._carry_out(command)
                except MihariError as error:
                    receipt = Receipt(error.words)
                    if isinstance(error, WriteError):
                        raise
                else:
                    receipt = Receipt()
                    self._quiet_since = time.monotonic()
                    self._dispatcher.reconsider()
        self._wake.put(None)
        return receipt

    def pass_interrupt(self) -> bool:
        """Whether Ctrl-C goes to the program, as it does once where that only waits for a line.

        Many chats save their work then. Anywhere else, and soon after that, Ctrl-C is Stop.
        """
        session, before, self._interrupted_at = self.session, self._interrupted_at, time.monotonic()
        is_idle = not (session.calls or session.model_calls) and any(
            isinstance(each.question, Input) and each.question.on_terminal and each.is_open
            for each in list(session.asked_questions.values())
        )
        return is_idle and (
            before is None or self._interrupted_at - before > _SECONDS_FOR_SECOND_CTRL_C
        )

    @contextlib.contextmanager
    def _deciding(self) -> Iterator[None]:
        """Hold the lock. Whatever goes wrong in Mihari ends the run, so that nothing slips by."""
        with self._lock:
            try:
                if not (self._exited or self.ending):
                    self._check_outside()
                yield
            except WriteError as error:
                self._fail(r.Problem(error.words))
            except MihariError as error:
                self._fail(r.Problem(error.words, kind="input"))
            except Exception as error:
                cause = say("Mihari itself failed: {error}", error=repr(error))
                self._fail(r.Problem(cause, details=traceback.format_exc()))

    def _check_outside(self) -> None:
        """What has happened outside must take effect before anything more is allowed."""
        with contextlib.suppress(WriteError):  # The next record meets it again.
            if (slept := self._sleep.take()) and self.session.working:
                self.writer.append(r.Slept(round(slept, 3)))
        if self._stopping or os.path.exists(self._stop_flag):
            self._end(r.RunEnded("stopped"))
        elif not self.writer.is_in_place():
            self._fail(
                r.Problem(say("The session's folder was deleted or moved, so the run was ended."))
            )

    def _stop(self, *, now: bool) -> None:
        """Ask for a stop, without the lock: its holder may be held up by a terminal."""
        self._stopping = True
        if self._connection:
            self._connection.end(now=now)
        self._wake.put(None)

    def _catch_signals(self) -> None:
        def stop(*_: object) -> None:
            self._stop(now=self._stopping)  # A second Ctrl-C kills at once.

        def hang_up(*_: object) -> None:
            self._hung_up = True
            self._wake.put(None)

        signal.signal(signal.SIGINT, stop)
        # In the background, SIGTERM is a logout or a reboot, not a person.
        signal.signal(signal.SIGTERM, stop if self._request.foreground else hang_up)
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, hang_up)
        if sys.platform != "win32":  # Woken in the background, it must be able to finish.
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)

    def _launch(self) -> None:
        with self._deciding():
            if self.ending:
                return
            moved.check_in_place(self.session)
            self._connection = self._connect(self.writer, self._handle, self.foreground)
            past = restoring.Past() if self._request.new else restoring.recall(self.writer.folder)
            self._dispatcher.loops.replay(past.turn_calls)
            self._connection.start(opening.start_message(self.session, past))
            self._takes_commands = True

    def _send(self, number: int, message: p.Message) -> None:
        assert self._connection
        self._connection.send(number, message)

    def _handle(self, event: Event) -> None:
        with self._deciding():
            if self._exited:
                return
            was_waiting = self._dispatcher.is_waiting
            match event:
                case Received(number, message, child):
                    self._quiet_since = time.monotonic()
                    self._dispatcher.receive(number, message, child)
                case Left():
                    self._dispatcher.forget(event)
                case Printed():
                    self.on_print(event)
                case Record(record):
                    self._dispatcher.record_output(record)
                case Broken(problem):
                    self._fail(problem)
                case Exited():
                    self._exited, self._takes_commands = event, False
            if self._exited or was_waiting or self._dispatcher.is_waiting:
                self._wake.put(None)

    def _check_deadlines(self) -> float:
        """Do what is due. Returns the seconds until the next look."""
        session = self.session
        if self._hung_up:  # A closed terminal is no reason to lose a question.
            self._end(r.RunEnded("waiting" if session.parkable else "stopped"))
        if self.ending:
            return 60
        if (left := budgets.time_left(session, time.time())) is not None:
            if left <= 0:
                self._dispatcher.check_budgets()
            return min(left, 60) if left > 0 else _LONGEST_WAIT
        # Not while the agent is still loading, with the questions of its last run.
        wanted = session.run is not None and session.run.park and self._dispatcher.is_waiting
        if not (wanted and session.questions):
            return 60
        left = self._quiet_since + _QUIET_BEFORE_PARKING - time.monotonic()
        if left <= 0:
            self._park_or_halt()
        return left

    def _park_or_halt(self) -> None:
        if self.session.parkable:
            self._end(r.RunEnded("waiting"))
        else:
            why = say("It needs a person, and its code can't be parked at that point.")
            self.writer.append(r.Halted(self.session.turn.id, "question", why))
            self._end_as_recorded()

    def _carry_out(self, command: Command) -> None:
        match command:
            case commands.Park():
                if not self.session.parkable:
                    raise MihariError("This session can't be parked now: its code is under way.")
                self._end(r.RunEnded("waiting"))
            case commands.Pause(on):
                if on != self.session.paused:
                    self.writer.append(r.Paused(on))
            case commands.Tell(text) if chat := self.session.chat_turn:
                amend(self.writer, commands.Answer(chat.id, Reply("text", text)))
            case commands.Tell(text):
                if not text.strip():
                    raise MihariError("The prompt is empty.")
                self.writer.append(r.Told(text), sync=True)
                self._dispatcher.loops.add_message(text)
            case commands.Answer() | commands.Edit() | commands.Change() | commands.Rename():
                if isinstance(command, commands.Answer):
                    self._dispatcher.questions.keep_if_secret(command)
                amend(self.writer, command)
                self._dispatcher.loops.take_changes()

    def _fail(self, problem: r.Problem) -> None:
        self._end(r.RunEnded("failed", "error", problem=problem))

    def _end_as_recorded(self) -> None:
        self._end(self._dispatcher.ending(0))

    def _end(self, ending: r.RunEnded) -> None:
        """The first cause wins. From here on, nothing is allowed to start."""
        self.ending = self.ending or ending
        self._takes_commands = False
        self._dispatcher.close()
        if self._connection:
            self._connection.end()

    def _record_ending(self) -> None:
        assert self.ending
        for _ in range(2):  # A first failure frees the room that was set aside.
            with contextlib.suppress(WriteError):
                self.writer.append(self.ending)
                return
