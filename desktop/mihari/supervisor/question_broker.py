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
from mihari.session.question import END_OF_INPUT, CodeQuestion, Input, Interrupt, Question, Reply
from mihari.session.writer import Writer
from mihari.supervisor import to_model
from mihari.supervisor.amendments import amend, interpret
from mihari.supervisor.commands import Answer
from mihari.words import Words, say

_LONGEST_RECENT_TEXT = 2000


class QuestionBroker:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._session = writer.session
        self._source = source.digest(self._session.agent)
        self._by_ask: dict[int, AskedQuestion] = {}
        """The latest question of each ask that waits."""
        self._ask_at_hand = 0
        self._on_terminal: dict[str, AskedQuestion] = {}
        """By the id of an input that the program reads from its terminal."""
        self._secrets: dict[str, str] = {}
        """By question: the answers that are kept out of the journal."""
        self._printed = ""
        self._chat_prompt: Words | None = None
        self._recent_text: dict[str, str] = {}

    def remember_recent_text(self, agent: str, text: str | None) -> None:
        """Keep the end of what a model is saying, to show with a question. None begins a reply."""
        so_far = "" if text is None else self._recent_text.get(agent, "") + text
        self._recent_text[agent] = so_far[-_LONGEST_RECENT_TEXT:]

    def remember_printed(self, text: str) -> None:
        """Keep the end of what the program has printed, to show with an `input`."""
        self._printed = (self._printed + text)[-_LONGEST_RECENT_TEXT:]

    def ask_for(self, number: int) -> None:
        """The questions that are put from now on belong to this ask."""
        self._ask_at_hand = number

    def forget(self, number: int) -> None:
        self._by_ask.pop(number, None)

    def withdraw_for(self, number: int, why: Words) -> None:
        if asked := self._by_ask.pop(number, None):
            self.withdraw(asked, why)

    def keep_if_secret(self, answer: Answer) -> None:
        asked = self._session.asked_questions.get(answer.question)
        if (
            asked
            and asked.is_open
            and isinstance(asked.question, Input)
            and asked.question.is_secret
        ):
            reply = answer.reply
            self._secrets[answer.question] = reply.text if reply.verdict == "text" else END_OF_INPUT

    def take_typed(self, typed: p.LineTyped) -> None:
        asked = self._on_terminal.pop(typed.input, None)
        if asked and asked.is_open and typed.line is None:
            self.withdraw(asked, say("The program no longer waits for this line."))
        elif asked and asked.is_open and typed.line is not None:
            amend(self._writer, Answer(asked.question.id, Reply("text", typed.line)))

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
        asked = self._by_ask[self._ask_at_hand] = self._session.asked_questions[id]
        return asked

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
            new = self._question_in(ask)
            if not ask.question.call and (line := self._message_for(new)) is not None:
                return p.Answer(None, "text", False, line, line, None, None)
            self._by_ask[number] = held or self.ask(new, ask.question.call)
            if isinstance(ask, p.AskInput) and ask.on_terminal:
                self._on_terminal[ask.id] = self._by_ask[number]
        asked, options = self._by_ask[number], self._session.options
        question = asked.question
        assert isinstance(question, CodeQuestion)
        if asked.is_open and self._is_trusted(question):
            self._writer.append(replace(interpret(question, Reply("allow"), options), by="trust"))
        if asked.is_open or self._session.paused:
            return None
        answer = asked.answer or interpret(question, Reply("deny"), options)
        return p.Answer(
            call=question.call,
            verdict=answer.verdict,
            is_no=answer.verdict == "deny" or asked.is_no,
            value=self._secrets.pop(question.id, answer.value),
            standard_value=replies.standard_value(question, answer, options),
            refusal=to_model.refusal_in(asked),
            remark=to_model.remark_on(asked),
        )

    def _message_for(self, question: Question) -> str | None:
        """A message that was sent while a chat was still busy, as its next line.

        Only the chat's first prompt takes it, or the same again: another may ask something else.
        """
        if not question.is_chat_turn:
            return None
        session, before, self._chat_prompt = self._session, self._chat_prompt, question.text
        is_first = before is None and not session.turn.iterations
        if not session.unheard or not (is_first or before == question.text):
            return None
        line = session.unheard[0]
        self._writer.append(r.MessageRead())
        return line

    def _is_trusted(self, question: CodeQuestion) -> bool:
        is_trusted = (question.name, question.tool) in self._session.trusted
        return is_trusted and question.can_trust and question.edit is None

    def _from_before_restart(self, ask: p.AskInterrupt | p.AskInput) -> AskedQuestion | None:
        if not (isinstance(ask, p.AskInterrupt) and ask.restored):
            return None
        return self.find(lambda each: isinstance(each, Interrupt) and each.key == ask.key)

    def _question_in(self, ask: p.AskInterrupt | p.AskInput) -> Question:
        given = ask.question
        fields: dict[str, Any] = vars(given) | {"id": "", "call": None}
        prompt = ""
        if "inbox" in given.choices:  # Its arguments can be edited, even where it is about no call.
            fields |= {"args": given.reason.get("args"), "reason": None}
            prompt = str(given.reason.get("description", "")).strip() or given.name or ""
        if isinstance(ask, p.AskInterrupt):
            return Interrupt(
                **fields, text=_text(prompt, given), key=ask.key, parkable=ask.parkable
            )
        said, prompt, self._printed = self._printed, ask.prompt, ""
        if not prompt.strip():  # The prompt was printed first.
            said, _, prompt = said.rstrip().rpartition("\n")
        choices = () if ask.is_secret else replies.hinted_choices(prompt)
        free_text = given.free_text or (given.name is None and not replies.is_yes_or_no(choices))
        fields |= {"choices": choices, "free_text": free_text}
        fields |= {"is_secret": ask.is_secret, "on_terminal": ask.on_terminal}
        return Input(**fields, text=_text(prompt, given), said=said)


def _text(prompt: str, question: p.CodeQuestion) -> Words:
    text = prompt.strip() or ("" if question.reason is None else as_text(question.reason))
    return Words("{text}", {"text": text}) if text else say("The agent waits for an answer.")
