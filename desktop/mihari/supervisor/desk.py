"""Putting questions to a person, and finding them again after a restart."""

from collections.abc import Callable
from typing import Any

import msgspec

from mihari.agents import source
from mihari.guard import replies
from mihari.session import records as r
from mihari.session.display import as_text
from mihari.session.question import Kind, Question, Reply
from mihari.session.state import Asking
from mihari.session.writer import Writer
from mihari.supervisor import to_model
from mihari.supervisor.messages import AskPerson, Response
from mihari.words import Words, say

_LONGEST_REMARK = 2000


class Desk:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._session = writer.session
        self._source = source.digest(self._session.agent)
        self._by_number: dict[int, Asking] = {}
        self._said: dict[str, str] = {}

    def overhear(self, agent: str, text: str | None) -> None:
        """Keep the end of what a model is saying. None begins a new reply."""
        so_far = "" if text is None else self._said.get(agent, "") + text
        self._said[agent] = so_far[-_LONGEST_REMARK:]

    def put(self, kind: Kind, text: Words, **details: Any) -> Asking:
        if call := self._session.calls.get(details.get("call") or ""):
            known = {"task": call.task, "agent": call.agent, "within": call.id}
            details |= known | {"tool": call.tool, "args": call.args}
        details["said"] = (details.get("said") or self._said.get(details["agent"], "")).strip()
        # A damaged line may hide a number that was used, and a late answer must not find a twin.
        twin_proof = f"-{self._session.runs}" if self._session.damaged else ""
        id = f"q{self._session.asked + 1}{twin_proof}"
        self._writer.append(r.Asked(Question(id, kind, text, source=self._source, **details)))
        return self._session.askings[id]

    def find(self, fits: Callable[[Question], bool]) -> Asking | None:
        return next((each for each in self._session.askings.values() if fits(each.question)), None)

    def withdraw(self, asking: Asking, why: Words) -> None:
        if asking.question.id in self._session.askings:
            self._writer.append(r.Withdrawn(asking.question.id, why))

    def for_code(self, ask: AskPerson) -> Response | None:
        """An interrupt, or a line of input."""
        if ask.n not in self._by_number:
            self._by_number[ask.n] = self._from_before_restart(ask) or self._put_for_code(ask)
        asking = self._by_number[ask.n]
        question = asking.question
        if asking.is_open and self._is_trusted(question):
            answered = replies.interpret(question, Reply("allow"), self._session.options)
            self._writer.append(msgspec.structs.replace(answered, by="trust"))
        if asking.is_open or self._session.paused:
            return None
        del self._by_number[ask.n]
        answer = asking.answer or replies.interpret(question, Reply("deny"), self._session.options)
        return {
            "call": question.call,
            "value": answer.value,
            "verdict": answer.verdict,
            "is_no": answer.verdict == "deny" or asking.is_no,
            "standard": replies.standard_value(question, answer, self._session.options),
            **to_model.about_answer(asking),
        }

    def _is_trusted(self, question: Question) -> bool:
        is_trusted = (question.name, question.tool) in self._session.trusted
        return is_trusted and question.can_trust and question.edit is None

    def _from_before_restart(self, ask: AskPerson) -> Asking | None:
        return self.find(lambda question: question.key == ask.key) if ask.restored else None

    def _put_for_code(self, ask: AskPerson) -> Asking:
        details = msgspec.structs.asdict(ask)
        for name in ("n", "kind", "text", "restored"):
            del details[name]
        if ask.kind == "input":
            choices = details["choices"] = replies.hinted_choices(ask.text)
            details["free_text"] |= ask.name is None and not replies.is_yes_or_no(choices)
        text = ask.text.strip() or ("" if ask.reason is None else as_text(ask.reason))
        words = Words("{text}", {"text": text}) if text else say("The agent waits for an answer.")
        return self.put(ask.kind, words, **details)
