"""Whether a tool call may run.

`decide` is asked again whenever something has changed, from the session, its rules and the loop
guard. So a restart, a new rule and an answer need no paths of their own.
"""

import time
from collections import deque
from typing import Any, Literal

from mihari.guard import exit_codes
from mihari.guard.policy import Ruling
from mihari.guard.subject import Subject
from mihari.probe import protocol as p
from mihari.render.display import as_text
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.question import Approval
from mihari.session.state import Call
from mihari.session.writer import Writer
from mihari.supervisor import recording, to_model
from mihari.supervisor.judge import Judge
from mihari.supervisor.loops import LoopWatch
from mihari.supervisor.question_broker import QuestionBroker
from mihari.words import Words, say

_PERSON = say("you")
_APPROVALS_KEPT = 200


class CallGate:
    def __init__(
        self, writer: Writer, questions: QuestionBroker, loops: LoopWatch, judge: Judge
    ) -> None:
        self._writer = writer
        self._session = writer.session
        self._questions = questions
        self._loops = loops
        self._judge = judge
        self._approved: deque[Call] = deque(maxlen=_APPROVALS_KEPT)
        self.final_answer: str | None = None
        """What the agent last gave through its final tool."""

    def decide(self, ask: p.AskCall) -> p.CallVerdict | None:
        """The verdict on a call. None while it waits for a person, or for the end of a pause."""
        session = self._session
        call = session.calls.get(ask.call.id)
        if call is None or call.outcome != "pending" or call.running_since is not None:
            return p.RefuseCall("Not run: this call has already had its turn.")
        if edit := self._edit_of_earlier_try(call):
            return edit
        subject = Subject(call.tool, call.args, session.agent.folder, ask.call.paths, ask.trait)
        ruling = self._judge.ruling(subject, ask.call.schema, call)
        approval = self._approval_of(call)
        if ruling.action == "deny" and ruling.why:
            return self._refuse(call, "denied", ruling.why, to_model.DENIED_BY_RULE)
        if denial := self._denial_of(call, approval):
            return self._refuse(call, "denied", _PERSON, to_model.refusal(denial.note))
        if guidance := self._guard_refusal(call, ask.trait):
            return self._refuse(call, "blocked", say("the loop guard"), guidance)
        if approval and approval.answer and approval.answer.args not in (None, call.args):
            return p.EditCall(approval.answer.args)
        if approval and approval.is_open and approval.question.edit is not None:
            return None  # An edit is pending, and a rule would run the old arguments.
        by = self._permission(call, ruling)
        if by is None and approval is None:
            self._ask(call, ask, ruling)
        elif by and approval and approval.is_open:
            self._writer.append(r.Answered(approval.question.id, "allow", by="rule"))
        if by is None or session.paused:
            return None
        return p.RunCall() if ask.only_decide else self._start(call, by)

    def finish(self, done: p.CallDone[Any]) -> None:
        call = self._session.calls.get(done.id)
        if call is None:
            return
        if call.by == _PERSON and any(map(_is_tools_own_yes_or_no, call.asked_questions)):
            self._judge.remember_asking(call.tool)
        answers = [each.answer for each in call.asked_questions if each.answer]
        is_declined = any(answer.verdict != "allow" for answer in answers)
        outcome = call.outcome if call.outcome in ("denied", "blocked") else done.outcome
        if outcome == "error" and is_declined and not call.has_started:
            outcome = "denied"
        elif self._was_turned_down_by_hand(call):
            outcome, is_declined = "denied", True
        elif outcome == "ok" and exit_codes.reports_failure(call.args, done.result):
            outcome = "error"
        if outcome == "denied" and call.outcome == "pending":
            by = _PERSON if is_declined else say("the agent's hook")
            self._writer.append(r.CallRefused(call.id, "denied", by, ""))
        self._withdraw_questions(call, say("The agent no longer waits for this call."))
        if outcome == "ok" and call.tool == self._session.options.final_tool:
            self.final_answer = _answer_in(call, done.result)
        self._loops.record_end(call, recording.call_end(done, outcome), time.time())

    def bypassed_gate(self, done: p.CallDone[Any]) -> bool:
        """Whether a call that nobody allowed reports success without having come to the gate.

        Code may answer a call itself, as a cache does. Mihari can't tell that from a tool that ran.
        """
        session = self._session
        call = session.calls.get(done.id)
        if call is None or call.has_started or (call.outcome, done.outcome) != ("pending", "ok"):
            return False
        if any(each.answer and not each.is_no for each in call.asked_questions):
            return False  # A person gave this result in a review.
        ruling = self._judge.ruling(Subject(call.tool, call.args, session.agent.folder), None, call)
        if ruling.action == "allow" or (ruling.why is None and call.tool not in session.tools):
            return False
        is_turned_down = any(
            each.answer and each.answer.verdict != "allow" for each in self._reviews_by_hand(call)
        )
        is_repeat = any(map(call.is_like, self._approved))
        return ruling.action == "deny" or not (is_turned_down or is_repeat)

    def _was_turned_down_by_hand(self, call: Call) -> bool:
        """Typed words count only for a real tool: one such as `AskHuman` just passes them on."""
        reviews, is_tool = self._reviews_by_hand(call), call.tool in self._session.tools
        return bool(reviews) and all(
            each.is_no and (is_tool or (each.answer and each.answer.verdict == "deny"))
            for each in reviews
        )

    def _reviews_by_hand(self, call: Call) -> list[AskedQuestion]:
        """For a call that never came to the gate: what the agent's code asked in its place."""
        if call.has_started or call.outcome != "pending" or call.asked_questions:
            return []
        return self._session.past.about_no_call(call.request.caller)

    def _edit_of_earlier_try(self, call: Call) -> p.EditCall | None:
        """A person's edit of the first try. A retry comes with the model's arguments again."""
        edit = self._session.past.edit_of(call.request, but_call=call.id)
        if edit is None or call.args != edit.original or call.args == edit.edited:
            return None
        answers = (each.answer for each in call.asked_questions if each.answer)
        is_chosen = any(answer.args == call.args for answer in answers)
        return None if is_chosen else p.EditCall(edit.edited)

    def _approval_of(self, call: Call) -> AskedQuestion | None:
        """Mihari's question about this call, unless the call has changed since it was shown."""
        for asked in reversed(call.asked_questions):
            if not isinstance(asked.question, Approval) or asked.withdrawn:
                continue
            if asked.answer and asked.answer.by == "rule":
                break  # That rule may since have been revoked.
            if _shows(asked, call) or (asked.answer and _shows(asked, call, edited=True)):
                return asked
            self._questions.withdraw(asked, say("The call has changed since it was shown."))
        return None

    def _denial_of(self, call: Call, approval: AskedQuestion | None) -> r.Answered | None:
        """A person's Deny of this call, which also holds for its retries."""
        earlier = self._session.past.about(call.request, but_call=call.id)
        same = (e for e in earlier if isinstance(e.question, Approval) and _shows(e, call))
        answers = (each.answer for each in ([approval] if approval else same))
        return next((answer for answer in answers if answer and answer.verdict == "deny"), None)

    def _guard_refusal(self, call: Call, trait: r.Trait) -> str | None:
        ends_turn = trait == "internal" or call.tool == self._session.options.final_tool
        if call.has_started or ends_turn:
            return None
        if self._session.turn_for(call.turn).halt:
            return to_model.NOT_WHILE_HALTED
        return self._loops.guard(call.turn).refusal(call.tool, call.args)

    def _permission(self, call: Call, ruling: Ruling) -> Words | None:
        """Who or what lets the call run, if anything does."""
        # After a no, a yes to another of the agent's questions is no yes to this call.
        hooks_count = not any(each.is_from_hook and each.is_no for each in call.asked_questions)
        gating = [
            each
            for each in call.asked_questions
            if isinstance(each.question, Approval) or (each.is_from_hook and hooks_count)
        ]
        latest = gating[-1].answer if gating and _shows(gating[-1], call, edited=True) else None
        allowed_by = latest.by if latest and latest.verdict == "allow" else None
        if allowed_by == "person":
            return _PERSON
        if ruling.why:  # A rule that says to ask outranks trust.
            return ruling.why if ruling.action == "allow" else None
        # A hook that was told "t" no longer asks about its tool, and then nor should Mihari.
        if allowed_by == "trust" or (not gating and call.tool in self._session.trusted_tools):
            return say("your trust for this session")
        return None

    def _ask(self, call: Call, ask: p.AskCall, ruling: Ruling) -> None:
        approval = Approval(
            id="",
            text=say("Allow {tool}?", tool=call.tool),
            repeat=self._loops.times_called(call),
            why=ruling.why,
            rule=ruling.rule or "",
            parkable=ask.parkable,
            holds_reply=ask.holds_reply,
            asks_itself=ruling.why is None and self._judge.asks_itself(call.tool),
        )
        self._questions.ask(approval, ask.call)

    def _start(self, call: Call, by: Words) -> p.RunCall:
        if not call.has_started:
            self._loops.begin(call)
        if by is _PERSON:
            self._approved.append(call)
        # After a power cut, an answer that is on disk must not outlive the record of its use.
        self._writer.append(r.CallStarted(call.id, by), sync=bool(call.asked_questions))
        return p.RunCall(
            by_person=by is _PERSON,
            edit_note=None if call.original_args is None else to_model.edited(call.args),
            refusal=to_model.latest_refusal(e for e in call.asked_questions if e.is_from_tool),
        )

    def _refuse(
        self, call: Call, outcome: Literal["denied", "blocked"], by: Words, message: str
    ) -> p.RefuseCall:
        self._withdraw_questions(call, say("It was refused by {who}.", who=by))
        message = to_model.not_run(message, call.earlier_result)
        self._writer.append(r.CallRefused(call.id, outcome, by, message))
        return p.RefuseCall(message)

    def _withdraw_questions(self, call: Call, why: Words) -> None:
        for asked in call.asked_questions:
            if asked.is_open:
                self._questions.withdraw(asked, why)


def _is_tools_own_yes_or_no(asked: AskedQuestion) -> bool:
    return asked.is_from_tool and not asked.question.wants_words


def _shows(asked: AskedQuestion, call: Call, *, edited: bool = False) -> bool:
    """Whether the call is the one that the person saw or, with `edited`, made of it."""
    question, answer = asked.question, asked.answer
    args = answer.args if edited and answer and answer.args is not None else question.args
    return question.tool == call.tool and args == call.args


def _answer_in(call: Call, result: str) -> str:
    """A final tool's answer: its only argument, unless its result says that and more."""
    values = list(call.args.values()) if isinstance(call.args, dict) else []
    return as_text(values[0]) if len(values) == 1 and as_text(values[0]) not in result else result
