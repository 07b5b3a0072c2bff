"""One run of a session, from the agent's start until no process of it is left."""

import contextlib
import queue
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from mihari.agents.launch import plan_launch
from mihari.guard import budgets
from mihari.session import history
from mihari.session import records as r
from mihari.session.lock import BusyError
from mihari.session.writer import WriteError, Writer
from mihari.supervisor import channel, commands, opening
from mihari.supervisor.amendments import amend
from mihari.supervisor.commands import Command, Receipt, Request
from mihari.supervisor.control import already_running
from mihari.supervisor.conversation import Conversation
from mihari.supervisor.problems import explain
from mihari.supervisor.process import AgentProcess, Event, Exited, Garbled
from mihari.words import MihariError, say

_QUIET_BEFORE_PARKING = 0.1
"""Parallel calls reach the gate a moment apart, and each should be heard first."""

Hook = Callable[[], None]
_Order = tuple[Command, "Future[Receipt]"]


class Run:
    """Made on the main thread, which takes every decision; other threads only post events."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._events: queue.SimpleQueue[Event | _Order] = queue.SimpleQueue()
        self._process: AgentProcess | None = None
        self._stopping = False
        self._over = False
        self._quiet_since = 0.0
        self.ending: r.RunEnded | None = None
        """How the run ended, even if the disk was too full to record that."""
        self._catch_signals()
        folder = Path(request.folder)
        try:
            self.writer = Writer(folder, new=request.new)
        except BusyError:
            raise already_running(folder) from None
        self.session = self.writer.session

    def run(self, on_started: Hook = lambda: None, on_idle: Hook = lambda: None) -> None:
        """`on_idle` is called whenever all that there was to do has been done."""
        self._on_idle = on_idle
        with self.writer, channel.serving(self.writer.folder, self.submit):
            try:
                opening.record_opening(self.writer, self._request)
                self.writer.reserve_room()
                on_started()
                self._supervise()
                self._record_ending()
            finally:
                self._turn_away_orders()

    def submit(self, command: Command) -> Receipt:
        """From any other thread."""
        if isinstance(command, commands.Stop):
            self._stopping = True  # At once: the main thread may be busy, or held by a terminal.
            if self._process:
                self._process.end(now=command.now)
        receipt = self._post(command)
        if self._over:
            self._turn_away_orders()
        return receipt.result()

    def _post(self, command: Command) -> "Future[Receipt]":
        receipt: Future[Receipt] = Future()
        self._events.put((command, receipt))
        return receipt

    def _catch_signals(self) -> None:
        def stop(*_: object) -> None:
            self._post(commands.Stop(now=self._stopping))  # A second Ctrl-C kills at once.
            self._stopping = True

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            # A closed terminal is no reason to lose a question.
            signal.signal(
                signal.SIGHUP,
                lambda *_: self._post(commands.Park()) if self.session.parkable else stop(),
            )

    def _supervise(self) -> None:
        agent = self.session.agent
        try:
            launch = plan_launch(agent)
        except MihariError as error:
            self._end(r.RunEnded("failed", "error", problem=r.Problem(error.words, kind="input")))
            return
        grace, lock = self.session.options.grace, self.writer.lock.descriptor
        process = self._process = AgentProcess(launch, agent.folder, grace, lock, self._events.put)
        self._talk = Conversation(self.writer, process.send, self._end_halted)
        process.send(opening.start_message(self.writer, launch, self._recall()))
        while not isinstance(event := self._next_event(), Exited):
            try:
                self._handle(event)
            except WriteError as error:
                self._end(r.RunEnded("failed", "error", problem=r.Problem(error.words)))
        process.end()
        if self._stopping:
            self._end(r.RunEnded("stopped"))
        self.ending = self.ending or self._talk.ending(event.status)

    def _recall(self) -> history.Past:
        past = history.Past() if self._request.new else history.recall(self.writer.folder)
        self._talk.loops.replay(past.task_calls)
        return past

    def _next_event(self) -> Event | _Order | None:
        """None when it is time to look at the clock."""
        self._on_idle()
        waits = [60.0]
        if not self.ending and (left := budgets.time_left(self.session, time.time())) is not None:
            waits.append(left)
        if not self.ending and self._should_park():
            waits.append(self._quiet_since + _QUIET_BEFORE_PARKING - time.monotonic())
        if min(waits) > 0:
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=min(waits))
        return None

    def _handle(self, event: Event | _Order | None) -> None:
        if self._stopping:
            self._end(r.RunEnded("stopped"))
        match event:
            case None:
                self._look_at_clock()
            case (command, receipt):
                self._obey(command, receipt)
            case Garbled(failure):
                problem = explain(failure, self.session.agent)
                self._end(r.RunEnded("failed", "error", problem=problem))
            case Exited():
                pass
            case message:
                if not isinstance(message, r.Output):
                    self._quiet_since = time.monotonic()
                self._talk.hear(message)

    def _should_park(self) -> bool:
        """Not while the agent is still loading, with questions from its last run."""
        session = self.session
        wanted = session.run is not None and session.run.park and self._talk.is_held_up
        return wanted and bool(session.questions) and not session.busy_calls()

    def _look_at_clock(self) -> None:
        if self.ending:
            return
        if self.session.working:
            self._talk.models.halt_if_spent()
        elif self._should_park() and self.session.parkable:
            self._end(r.RunEnded("waiting"))
        elif self._should_park():
            why = say("It needs a person, and its code can't be parked at that point.")
            self.writer.append(r.Halted(self.session.task.id, "question", why))
            self._end_halted()

    def _obey(self, command: Command, receipt: "Future[Receipt]") -> None:
        too_late = self.ending or (self._talk.finished and isinstance(command, commands.Tell))
        try:
            if too_late and not isinstance(command, commands.Stop):
                receipt.set_result(Receipt(too_late=True))
                return
            self._carry_out(command)
        except MihariError as error:
            receipt.set_result(Receipt(error.words))
            if isinstance(error, WriteError):
                raise
        else:
            receipt.set_result(Receipt())
            self._quiet_since = time.monotonic()
            self._talk.reconsider()

    def _carry_out(self, command: Command) -> None:
        match command:
            case commands.Stop(now):
                self._end(r.RunEnded("stopped"), now=now)
            case commands.Park():
                if not self.session.parkable:
                    raise MihariError("This session can't be parked now: its code is under way.")
                self._end(r.RunEnded("waiting"))
            case commands.Pause(on):
                if on != self.session.paused:
                    self.writer.append(r.Paused(on))
            case commands.Tell(text):
                if not text.strip():
                    raise MihariError("The prompt is empty.")
                self.writer.append(r.Told(text), sync=True)
                self._talk.loops.hear(text)
            case _:
                amend(self.writer, command)
                self._talk.loops.take_excuses()

    def _end_halted(self) -> None:
        self._end(self._talk.ending(0))

    def _end(self, ending: r.RunEnded, *, now: bool = False) -> None:
        """The first cause wins. From here on, nothing is allowed to start."""
        self.ending = self.ending or ending
        if self._process:
            self._talk.close()
            self._process.end(now=now)

    def _record_ending(self) -> None:
        assert self.ending
        for _ in range(2):  # A first failure frees the room that was set aside.
            with contextlib.suppress(WriteError):
                self.writer.append(self.ending)
                return

    def _turn_away_orders(self) -> None:
        self._over = True
        with contextlib.suppress(queue.Empty):
            while True:
                if isinstance(event := self._events.get_nowait(), tuple):
                    event[1].set_result(Receipt(too_late=True))
