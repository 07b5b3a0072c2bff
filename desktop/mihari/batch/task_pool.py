"""The sessions of a batch, as its runner sees them."""

import contextlib
import subprocess
from collections import deque
from pathlib import Path

import msgspec

from mihari.batch import records as b
from mihari.batch import report
from mihari.batch import store as batch_store
from mihari.batch.journal import BatchJournal
from mihari.session import lock
from mihari.session import records as r
from mihari.session.summary import Summary
from mihari.supervisor import control, rule_changes
from mihari.supervisor.commands import Request


class TaskPool:
    def __init__(self, batch_journal: BatchJournal) -> None:
        self._journal = batch_journal
        self._store = batch_store.store_of(batch_journal.folder)
        self._known: dict[str, Summary | None] = {}
        self._supervisors: list[subprocess.Popen[bytes]] = []
        self._wakings = 0
        self.live: set[str] = set()
        self.to_wake: deque[str] = deque()
        """Those that a change of rules may have freed."""
        for assigned in batch_journal.state.assigned.values():
            self._read(assigned.session)

    def find(self, id: str) -> Summary | None:
        known = self._known.get(id)
        if known and id in self.live:  # What was read of it as it started soon goes stale.
            return msgspec.structs.replace(known, status="running", live=True, questions=())
        return known

    def folder(self, id: str) -> Path:
        return self._store.root / id

    def start(self, number: int) -> None:
        state = self._journal.state
        # A killed runner's choice of id is kept, so that a session which it did start has no twin.
        before = state.assigned.get(number)
        id = before.session if before else self._store.new_folder().name
        self._journal.append(b.Assigned(number, id), sync=True)
        batch = r.BatchRef(self._journal.folder.name, number)
        header = msgspec.structs.replace(
            state.plan.session, id=id, options=state.options, batch=batch
        )
        prompt = self._journal.prompts[number - 1]
        folder = self.folder(id)
        if not folder.exists():
            self._supervise(
                Request(folder=str(folder), new=header, prompt=prompt, attended=False, park=True)
            )
        self._journal.append(b.Assigned(number, id, begun=True))
        self._read(id)
        self.live.add(id)

    def notice_new_rules(self) -> None:
        if self._wakings != self._journal.state.wakings:
            self._wakings = self._journal.state.wakings
            # One that was live at the last look may have parked since.
            begun = filter(None, self._known.values())
            self.to_wake = deque(s.id for s in begun if s.questions or s.id in self.live)

    def wake_next(self) -> bool:
        """Whether a rule had freed it."""
        id = self.to_wake.popleft()
        known = self._read(id)
        if not known or known.live or not rule_changes.is_decided_by_rule(self.folder(id)):
            return False
        with contextlib.suppress(control.AlreadyRunningError):
            self._supervise(Request(folder=str(self.folder(id)), only_if_waiting=True))
        self.live.add(id)
        return True

    def poll(self) -> list[Summary]:
        """Those that have come to rest. One that a person set going again is live once more."""
        held = {each.name for each in lock.held_in(self._store.root) if each.name in self._known}
        idle, self.live = self.live - held, held
        if self._journal.state.plan.trial_of:
            # Answered later, or by a new rule, it would do what the whole batch does too.
            for id in idle:
                control.stop(self.folder(id))
        found = [each for id in idle if (each := self._read(id))]
        return sorted((each for each in found if not each.live), key=lambda each: each.updated)

    def wait_for_exit(self) -> None:
        """Wait for the supervisors, which outlive their locks by a moment."""
        for supervisor in self._supervisors:
            with contextlib.suppress(subprocess.TimeoutExpired):
                supervisor.wait(5)

    def _supervise(self, request: Request) -> None:
        self._supervisors = [each for each in self._supervisors if each.returncode is None]
        self._supervisors.append(control.start(request))

    def _read(self, id: str) -> Summary | None:
        known = self._known[id] = report.on_disk(self._store, id)
        if known and known.live:
            self.live.add(id)
        return known
