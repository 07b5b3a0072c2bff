"""Starts a batch's tasks, a few at a time, until none can go on without a person.

Each task has a supervisor of its own, so a runner that is killed takes nothing with it.
"""

import contextlib
import re
import signal
import sys
import time
from collections.abc import Callable

from mihari.batch import control, preflight, report
from mihari.batch import records as b
from mihari.batch import store as batch_store
from mihari.batch.notify import Notifier
from mihari.batch.orders import Order, claim
from mihari.batch.report import Report
from mihari.batch.task_pool import TaskPool
from mihari.session import journal
from mihari.session.summary import Summary
from mihari.words import MihariError, Words, say

_TICK = 0.03

_ALIKE_BEFORE_WAITING = 3
_WAITS_BEFORE_GIVING_UP = 30
_FIRST_WAIT, _GROWTH, _LONGEST_WAIT = 2.0, 3, 300.0
_DETAILS = re.compile(r"""\S*\d\S*|'[^']*'|"[^"]*\"""")


class Runner:
    """Runs one batch.

    Made on the main thread. Raises `MihariError`, with nothing begun, if it can't run.
    """

    def __init__(self, order: Order, warn: Callable[[Words], None] = lambda _: None) -> None:
        self._signals: list[int] = []
        self._catch_signals()
        with contextlib.ExitStack() as held:
            self._journal = claim(order, held)
            if order.new and not order.new.trial_of:
                control.stop_earlier_trials(batch_store.store_of(self._journal.folder), order.new)
            self._pool = TaskPool(self._journal)
            self.report = report.build(self._journal, self._pool.find)
            self._held = held.pop_all()
        self._state = self._journal.state
        self.notifier = Notifier("" if order.began.waking else self._state.terms.notify, warn)
        self._backoff = Backoff()
        self._trouble: Words | None = None
        self._asking: list[str] = []

    def run(self, on_change: Callable[[Report], None] = lambda _: None) -> Report:
        """The caller then gives the report to `notifier.ended`."""
        with self._held:
            on_change(self.report)
            while not ((ending := self._step(on_change)) and self._close(ending, on_change)):
                pass
        self._pool.wait_for_exit()
        final = report.read(self._journal.folder)
        final.state.ended = final.state.ended or ending
        return final

    def _step(self, on_change: Callable[[Report], None]) -> b.Ended | None:
        if self._catch_up():
            self._refresh(on_change)
        if self._signals or self._state.stop:
            now = len(self._signals) > 1 or bool(self._state.stop and self._state.stop.now)
            control.stop_sessions([self._pool.folder(id) for id in self._pool.live], now=now)
            # A closed terminal or a shutdown is no reason to lose a question.
            if self._state.stop or signal.SIGINT in self._signals or self._state.plan.trial_of:
                control.stop_tasks(self._journal.folder, now=now)
            return b.Ended("stopped")
        has_work = bool(self._pool.to_wake or self._upcoming())
        if has_work and not self._obstacle() and self._has_room():
            if self._start_next():
                self._refresh(on_change)
        elif not self._pool.live and (not has_work or self._obstacle()):
            return (self._obstacle() if has_work else None) or b.Ended("finished")
        else:
            self.notifier.look(self.report)
            time.sleep(_TICK)
        return None

    def _start_next(self) -> bool:
        """Start one task, a parked one before a new one. Returns whether anything has changed."""
        try:
            if self._pool.to_wake:
                return self._pool.wake_next()
            self._pool.start(self._upcoming())
        except MihariError as error:
            self._trouble = error.words
        return True

    def _close(self, ending: b.Ended, on_change: Callable[[Report], None]) -> bool:
        """Record the batch's end. False if more work came at the last moment."""
        try:
            self._journal.append(ending, unless_changed=ending.reason == "finished")
        except MihariError:  # A full disk has been reported already.
            return True
        if not self._state.is_closed:
            self._refresh(on_change)
        return self._state.is_closed

    def _catch_up(self) -> bool:
        """Whether anything has changed."""
        before = set(self._pool.live)
        idle = self._pool.poll()
        for each in idle:
            self._backoff.record(each, alone=not self._pool.live and each is idle[-1])
            self._trouble = self._trouble or self._backoff.give_up or self._lacks_rules(each)
        grew = self._journal.poll()
        self._pool.notice_new_rules()
        if idle and self._backoff.wait and (self._pool.to_wake or self.report.counts["pending"]):
            self._journal.append(b.BackedOff(time.time() + self._backoff.wait, self._backoff.why))
        return grew or bool(idle) or before != self._pool.live

    def _refresh(self, on_change: Callable[[Report], None]) -> None:
        self.report = report.build(self._journal, self._pool.find)
        on_change(self.report)

    def _upcoming(self) -> int:
        """The number of the next task to begin, or 0."""
        if not self.report.counts["pending"]:
            return 0
        pending = (task.number for task in self.report.tasks if task.status == "pending")
        if self._state.began.only_requeued:
            return next((number for number in pending if number in self._state.requeued), 0)
        return next(pending)

    def _obstacle(self) -> b.Ended | None:
        if spent := self._state.spent():
            return b.Ended("budget", spent[1])
        return b.Ended("trouble", self._trouble, self._asking) if self._trouble else None

    def _has_room(self) -> bool:
        if not self._backoff.wait:
            return len(self._pool.live) < self._state.terms.jobs
        pause = self._state.backed_off
        return not self._pool.live and (pause is None or time.time() >= pause.until)

    def _lacks_rules(self, idle: Summary) -> Words | None:
        """Why to give up, if a script's first run shows that all its tools would ask."""
        if idle.reason != "question" or self._state.terms.anyway or self._state.plan.trial_of:
            return None
        session = journal.load(self._pool.folder(idle.id), rows=False)
        found = preflight.of_tools(session.tools.values(), session.agent, self._state.options)
        if not found.is_hopeless:
            return None
        self._asking = found.asking
        return say("Every tool would ask, so the tasks would only wait. Allow some.")

    def _catch_signals(self) -> None:
        def stop(number: int, _: object) -> None:
            self._signals.append(number)

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, stop)


class Backoff:
    """Slows the batch down while its tasks fail alike, and says when to give up."""

    def __init__(self) -> None:
        self.why = Words("")
        self.give_up: Words | None = None
        self._alike = 0
        self._waits = 0
        self._kind = ""

    @property
    def wait(self) -> float:
        """Seconds before the next task. While it is above zero, tasks go one at a time."""
        if self._alike < _ALIKE_BEFORE_WAITING:
            return 0.0
        return min(_LONGEST_WAIT, _FIRST_WAIT * _GROWTH ** float(self._waits))

    def record(self, ended: Summary, *, alone: bool = True) -> None:
        """Note how a task ended. Of tasks that ran together, only the last is `alone`."""
        if ended.status == "stopped":
            return
        if ended.reason == "price":
            self.give_up = ended.why
        problem = ended.problem
        if ended.status != "failed" or problem is None:
            self._alike = 0
            return
        kind = problem.kind
        cause = problem.cause.english.replace(ended.prompt, "")
        likeness = kind if kind == "unreachable" else _DETAILS.sub("", cause)
        self._alike = self._alike + 1 if likeness == self._kind else 1
        self._kind, self.why = likeness, problem.cause
        if self._alike <= _ALIKE_BEFORE_WAITING:
            self._waits = 0
        elif alone:
            self._waits += 1
        if kind in ("credentials", "input"):
            self.give_up = say(
                "The batch stopped, as every task would fail. {cause} {advice}",
                cause=problem.cause,
                advice=problem.advice or "",
            )
        elif self._waits >= _WAITS_BEFORE_GIVING_UP:
            self.give_up = say(
                "The batch stopped after {count} tasks in a row failed the same way. {cause}",
                count=self._alike,
                cause=problem.cause,
            )
