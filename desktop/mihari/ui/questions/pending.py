"""The open questions of all sessions."""

from dataclasses import dataclass

from mihari.render.display import one_line
from mihari.render.question import asker
from mihari.session.question import Question
from mihari.session.summary import Summary
from mihari.ui.watcher import SessionWatcher

Key = tuple[str, str]


@dataclass(frozen=True)
class PendingQuestion:
    session: Summary
    question: Question
    since: float

    @property
    def key(self) -> Key:
        return self.session.id, self.question.id

    @property
    def name(self) -> str:
        return one_line(asker(self.session.name, self.question), 120)

    @property
    def about(self) -> str:
        subject = one_line(
            self.session.title or self.session.last_prompt or self.session.prompt, 60
        )
        return " · ".join(filter(None, [subject, self.session.id]))


class PendingQuestions:
    def __init__(self, watcher: SessionWatcher) -> None:
        self._watcher = watcher
        self._by_session: dict[str, list[PendingQuestion]] = {}
        self.postponed: set[Key] = set()
        self.update(list(watcher.summaries))

    def update(self, session_ids: list[str]) -> bool:
        """Read these sessions again. Returns whether any of them has, or had, a question."""
        matters = False
        for id in session_ids:
            before = {each.key: each.since for each in self._by_session.pop(id, [])}
            if (session := self._watcher.summaries.get(id)) and session.questions:
                self._by_session[id] = [
                    PendingQuestion(
                        session, question, before.get((id, question.id), session.updated)
                    )
                    for question in session.questions
                ]
            self.postponed -= before.keys() - {each.key for each in self.of(id)}
            matters |= bool(before or self.of(id))
        return matters

    def of(self, session_id: str) -> list[PendingQuestion]:
        return self._by_session.get(session_id, [])

    def has_other_active(self, session_id: str) -> bool:
        """Whether any other session runs or waits."""
        sessions = self._watcher.summaries.values()
        return any((each.live or each.questions) and each.id != session_id for each in sessions)

    def still_waiting(self, group: list[PendingQuestion]) -> list[PendingQuestion]:
        """The questions of `group` that are still open, in their current state."""
        now = {each.key: each for each in self.of(group[0].session.id)} if group else {}
        return [now[each.key] for each in group if each.key in now]

    def approvals_of(self, session_id: str) -> list[PendingQuestion]:
        """The approvals that can be decided together. An edited one is shown by itself."""
        approvals = (each for each in self.of(session_id) if each.question.kind == "approval")
        return [each for each in approvals if not each.question.is_edited]

    def count(self) -> int:
        return sum(map(len, self._by_session.values()))

    def all(self) -> list[PendingQuestion]:
        """Every question, the oldest first."""
        everything = (each for group in self._by_session.values() for each in group)
        return sorted(everything, key=lambda each: each.since)
