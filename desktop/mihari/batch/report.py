"""A batch as it stands: its record, and what each task's session says."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.batch.state import State
from mihari.session import lock, summary
from mihari.session import records as r
from mihari.session.store import Store
from mihari.session.summary import Summary

TaskStatus = r.Status | Literal["pending", "deleted"]
FindSession = Callable[[str], Summary | None]

FOR_REVIEW: tuple[TaskStatus, ...] = ("halted", "failed", "stopped")
_ORDER: tuple[TaskStatus, ...] = (
    "waiting",
    *FOR_REVIEW,
    "paused",
    "running",
    "done",
    "pending",
    "deleted",
)


class Task(Struct, frozen=True, gc=False):
    """One row of a batch. A `Struct`, since a runner makes up to 20,000 at each change."""

    number: int
    """From 1, in the order of the file."""
    prompt: str
    status: TaskStatus
    session: Summary | None = None

    @property
    def is_live(self) -> bool:
        return self.session is not None and self.session.live

    @property
    def why(self) -> str:
        """What it waits for, or what went wrong."""
        if self.session is None:
            return ""
        if self.session.questions:
            return str(self.session.questions[0].text)
        return str(self.session.problem.cause if self.session.problem else self.session.why or "")


@dataclass(frozen=True)
class Report:
    folder: Path
    state: State
    tasks: list[Task]
    has_runner: bool

    @property
    def id(self) -> str:
        return self.folder.name

    @cached_property
    def counts(self) -> Counter[TaskStatus]:
        return Counter(task.status for task in self.tasks)

    @property
    def for_review(self) -> int:
        return sum(self.counts[status] for status in FOR_REVIEW)

    @property
    def under_way(self) -> int:
        return self.counts["running"] + self.counts["paused"]

    @property
    def at_rest(self) -> int:
        """How many have ended or wait for a person."""
        return len(self.tasks) - self.counts["pending"] - self.under_way

    @property
    def status(self) -> r.Status:
        if self.has_runner or self.under_way:
            return "running"
        if self.counts["waiting"]:
            return "waiting"
        if self.counts["pending"]:
            ended = self.state.ended
            return "halted" if ended and ended.reason in ("budget", "trouble") else "stopped"
        return "halted" if self.for_review else "done"

    @property
    def can_resume(self) -> bool:
        """Whether tasks are left to begin, or a spent budget keeps some from going on."""
        is_held_back = self.state.spent() is not None and not self.is_all_done
        return not self.has_runner and (bool(self.counts["pending"]) or is_held_back)

    @property
    def is_all_done(self) -> bool:
        return self.counts["done"] == len(self.tasks)

    def review_first(self) -> list[Task]:
        return sorted(self.tasks, key=lambda task: _ORDER.index(task.status))

    def seconds_left(self) -> float | None:
        """The time until the end, at this runner's pace so far."""
        began = self.state.began
        sessions = (task.session for task in self.tasks if task.session and not task.is_live)
        ends = [each.updated for each in sessions if each.created >= began.at]
        if not self.has_runner or self.state.backed_off or len(ends) < began.terms.jobs:
            return None
        queued = len(self.state.requeued) if began.only_requeued else self.counts["pending"]
        pace = (max(ends) - began.at) / len(ends)
        return max(0.0, max(ends) + pace * (queued + self.under_way) - time.time())


def build(batch_journal: BatchJournal, find: FindSession) -> Report:
    tasks = []
    for number, prompt in enumerate(batch_journal.prompts, 1):
        assigned = batch_journal.state.assigned.get(number)
        if assigned and (session := find(assigned.session)):
            tasks.append(Task(number, prompt, session.status, session))
        else:
            status: TaskStatus = "deleted" if assigned and assigned.begun else "pending"
            tasks.append(Task(number, prompt, status))
    return Report(
        batch_journal.folder, batch_journal.state, tasks, lock.is_held(batch_journal.folder)
    )


def on_disk(store: Store, session_id: str) -> Summary | None:
    folder = store.root / session_id
    return summary.read(folder) if folder.is_dir() else None


def read(folder: Path) -> Report:
    store = batch_store.store_of(folder)
    return build(BatchJournal(folder), lambda id: on_disk(store, id))
