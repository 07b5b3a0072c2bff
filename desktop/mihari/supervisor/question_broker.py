"""Putting questions to a person, and finding them again after a restart.

To put one is to record it: the window and the terminal follow the journal.
"""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from mihari.agents import source
from mihari.guard import replies
from mihari.probe import protocol as p
from mihari.render.display import as_text
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.question import CodeQuestion, Input, Interrupt, Question, Reply
from mihari.session.writer import Writer
from mihari.supervisor import to_model
from mihari.supervisor.amendments import interpret
from mihari.words import Words, say

_LONGEST_RECENT_TEXT = 2000


class QuestionBroker:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._session = writer.session
        self._source = source.digest(self._session.agent)
        self._by_ask: dict[int, AskedQuestion] = {}
        self._recent_text: dict[str, str] = {}

    def remember_recent_text(self, agent: str, text: str | None) -> None:
        """Keep the end of what a model is saying, to show with a question. None begins a reply."""
        so_far = "" if text is None else self._recent_text.get(agent, "") + text
        self._recent_text[agent] = so_far[-_LONGEST_RECENT_TEXT:]

    def ask(self, question: Question, about: p.CallDetails | None = None) -> AskedQuestion:
        """Record a question, which gets its id here, with what is known of its call."""
        if about and (call := self._session.calls.get(about.id)):
            place = {"turn": call.turn, "agent": call.agent, "within": call.id, "call": call.id}
            shown: dict[str, Any] = vars(about) | {"tool": call.tool, "args": call.args}
            question = replace(question, **place | shown)
        said = (question.said or self._recent_text.get(question.agent, "")).strip()
        # Keep ids unique even where a damaged line hides one, so that a late answer can't match.
        suffix = f"-{self._session.runs}" if self._session.damaged else ""
        id = f"q{self._session.asked + 1}{suffix}"
        self._writer.append(r.Asked(replace(question, id=id, said=said, source=self._source)))
        return self._session.asked_questions[id]

    def find(self, fits: Callable[[Question], bool]) -> AskedQuestion | None:
        held = self._session.asked_questions.values()
        return next((each for each in held if fits(each.question)), None)

    def withdraw(self, asked: AskedQuestion, why: Words) -> None:
        if asked.question.id in self._session.asked_questions:
            self._writer.append(r.Withdrawn(asked.question.id, why))

    def answer_for(self, number: int, ask: p.AskInterrupt | p.AskInput) -> p.Answer | None:
        """Put the agent's own question, if it is new. None while it has no answer."""
        if number not in self._by_ask:
            held = self._from_before_restart(ask)
            self._by_ask[number] = held or self.ask(_question_in(ask), ask.question.call)
        asked, options = self._by_ask[number], self._session.options
        question = asked.question
        assert isinstance(question, CodeQuestion)
        if asked.is_open and self._is_trusted(question):
            self._writer.append(replace(interpret(question, Reply("allow"), options), by="trust"))
        if asked.is_open or self._session.paused:
            return None
        del self._by_ask[number]
        answer = asked.answer or interpret(question, Reply("deny"), options)
        return p.Answer(
            call=question.call,
            verdict=answer.verdict,
            is_no=answer.verdict == "deny" or asked.is_no,
            value=answer.value,
            standard_value=replies.standard_value(question, answer, options),
            refusal=to_model.refusal_in(asked),
            remark=to_model.remark_on(asked),
        )

    def _is_trusted(self, question: CodeQuestion) -> bool:
        is_trusted = (question.name, question.tool) in self._session.trusted
        return is_trusted and question.can_trust and question.edit is None

    def _from_before_restart(self, ask: p.AskInterrupt | p.AskInput) -> AskedQuestion | None:
        if not (isinstance(ask, p.AskInterrupt) and ask.restored):
            return None
        return self.find(lambda each: isinstance(each, Interrupt) and each.key == ask.key)


def _question_in(ask: p.AskInterrupt | p.AskInput) -> Question:
    given = ask.question
    fields: dict[str, Any] = vars(given) | {"id": "", "call": None}
    if isinstance(ask, p.AskInterrupt):
        return Interrupt(**fields, text=_text("", given), key=ask.key, parkable=ask.parkable)
    choices = replies.hinted_choices(ask.prompt)
    free_text = given.free_text or (given.name is None and not replies.is_yes_or_no(choices))
    fields |= {"choices": choices, "free_text": free_text}
    return Input(**fields, text=_text(ask.prompt, given), said=ask.printed_before)


def _text(prompt: str, question: p.CodeQuestion) -> Words:
    text = prompt.strip() or ("" if question.reason is None else as_text(question.reason))
    return Words("{text}", {"text": text}) if text else say("The agent waits for an answer.")
