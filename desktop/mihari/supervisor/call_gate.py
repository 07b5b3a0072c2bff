"""Whether a tool call may run.

`decide` is asked again whenever something has changed, and works from the session's state alone,
so a restart, a new rule and an answer need no paths of their own.
"""

import time
from collections import deque
from typing import Literal

from mihari.guard import exit_codes
from mihari.guard.policy import Ruling
from mihari.guard.subject import Subject
from mihari.session import records as r
from mihari.session.display import as_text
from mihari.session.state import Asking, Call
from mihari.session.writer import Writer
from mihari.supervisor import retries, to_model
from mihari.supervisor.desk import Desk
from mihari.supervisor.judge import Judge
from mihari.supervisor.loops import LoopWatch
from mihari.supervisor.messages import AskCall, CallDone, Response
from mihari.words import Words, say

_PERSON = say("you")
_APPROVALS_KEPT = 200


class CallGate:
    def __init__(self, writer: Writer, desk: Desk, loops: LoopWatch) -> None:
        self._writer = writer
        self._session = writer.session
        self._desk = desk
        self._loops = loops
        self._judge = Judge(writer.folder, self._session)
        self._approved: deque[Call] = deque(maxlen=_APPROVALS_KEPT)
        self.final_answer: str | None = None
        """What the agent last gave through its final tool."""

    def decide(self, ask: AskCall) -> Response | None:
        """None while it must wait."""
        call = self._session.calls.get(ask.call)
        if call is None or call.outcome != "pending" or call.running_since is not None:
            return {"run": False, "message": "Not run: this call has already had its turn."}
        if retries.undoes_an_edit(call):
            return {"edit": call.earlier.edited_args}
        subject = Subject(call.tool, call.args, self._session.agent.folder, ask.paths, ask.trait)
        ruling = self._judge.ruling(subject, ask.schema, call)
        approval = self._approval_of(call)
        if ruling.action == "deny" and ruling.why:
            return self._refuse(call, "denied", ruling.why, to_model.DENIED_BY_RULE)
        if denial := _denial_in([approval] if approval else _asked_before(call)):
            return self._refuse(call, "denied", _PERSON, to_model.refusal(denial.note))
        if guidance := self._guard_refusal(call, ask):
            return self._refuse(call, "blocked", say("the loop guard"), guidance)
        if approval and approval.answer and approval.answer.args not in (None, call.args):
            return {"edit": approval.answer.args}
        if approval and approval.is_open and approval.question.edit is not None:
            return None  # A rule would run what the person has corrected.
        by = self._permission(call, ruling)
        if by is None and approval is None:
            self._ask(call, ask, ruling)
        elif by and approval and approval.is_open:
            self._writer.append(r.Answered(approval.question.id, "allow", by="rule"))
        return self._start(call, by) if by and not self._session.paused else None

    def finish(self, done: CallDone) -> None:
        call = self._session.calls.get(done.id)
        if call is None:
            return
        outcome = call.outcome if call.outcome in ("denied", "blocked") else done.outcome
        if outcome == "ok" and exit_codes.reports_failure(call.args, done.result):
            outcome = "error"
        is_declined = any(each.answer and each.answer.verdict != "allow" for each in call.askings)
        if outcome == "error" and is_declined and not call.has_started:
            outcome = "denied"
        if outcome == "denied" and call.outcome == "pending":
            by = _PERSON if is_declined else say("the agent's hook")
            self._writer.append(r.CallRefused(call.id, "denied", by, ""))
        for asking in call.askings:
            if asking.is_open:
                self._desk.withdraw(asking, say("The agent no longer waits for this call."))
        if outcome == "ok" and call.tool == self._session.options.final_tool:
            self.final_answer = _answer_in(call, done.result)
        end = r.CallEnded(call.id, outcome, done.result, done.native, done.images)
        self._loops.record_end(call, end, time.time())

    def has_slipped_by(self, done: CallDone) -> bool:
        """Whether a call that nobody allowed reports success without having come to the gate.

        Code may answer a call itself, as a cache does. Mihari can't tell that from a tool that ran.
        """
        session = self._session
        call = session.calls.get(done.id)
        if call is None or call.has_started or (call.outcome, done.outcome) != ("pending", "ok"):
            return False
        if any(each.answer and not each.is_no for each in call.askings):
            return False  # A person gave this result in a review.
        subject = Subject(call.tool, call.args, session.agent.folder)
        ruling = self._judge.ruling(subject, None, call)
        if ruling.action == "allow" or (ruling.why is None and call.tool not in session.tools):
            return False
        return ruling.action == "deny" or not any(map(call.is_like, self._approved))

    def _approval_of(self, call: Call) -> Asking | None:
        """Mihari's question about this call, unless the call has changed since it was shown."""
        for asking in reversed(call.askings):
            if asking.question.kind != "approval" or asking.withdrawn:
                continue
            if asking.answer and asking.answer.by == "rule":
                break  # That rule may since have been revoked.
            if _shows(asking, call) or (asking.answer and _shows(asking, call, edited=True)):
                return asking
            self._desk.withdraw(asking, say("The call has changed since it was shown."))
        return None

    def _guard_refusal(self, call: Call, ask: AskCall) -> str | None:
        ends_task = ask.trait == "internal" or call.tool == self._session.options.final_tool
        if call.has_started or ends_task:
            return None
        if self._session.task_for(call.task).halt:
            return to_model.NOT_WHILE_HALTED
        return self._loops.guard(call.task).refusal(call.tool, call.args)

    def _permission(self, call: Call, ruling: Ruling) -> Words | None:
        """Who or what lets the call run, if anything does."""
        # After a no, a yes to another of the agent's questions is no yes to this call.
        hooks_count = not any(each.question.gates and each.is_no for each in call.askings)
        gating = [
            each
            for each in call.askings
            if each.question.kind == "approval" or (each.question.gates and hooks_count)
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

    def _ask(self, call: Call, ask: AskCall, ruling: Ruling) -> None:
        self._desk.put(
            "approval",
            say("Allow {tool}?", tool=call.tool),
            call=call.id,
            paths=ask.paths,
            folder=ask.folder,
            description=ask.description,
            schema=ask.schema,
            repeat=self._loops.times_called(call),
            why=ruling.why,
            rule=ruling.rule or "",
            parkable=ask.parkable,
        )

    def _start(self, call: Call, by: Words) -> Response:
        if not call.has_started:
            self._loops.begin(call)
        if by is _PERSON:
            self._approved.append(call)
        # After a power cut, an answer that is on disk must not outlive the record of its use.
        self._writer.append(r.CallStarted(call.id, by), sync=bool(call.askings))
        note = None if call.original_args is None else to_model.edited(call.args)
        refusal = to_model.latest_refusal(a for a in call.askings if a.question.is_from_inside)
        return {"run": True, "note": note, "refusal": refusal, "by_person": by is _PERSON}

    def _refuse(
        self, call: Call, outcome: Literal["denied", "blocked"], by: Words, message: str
    ) -> Response:
        for asking in call.askings:
            if asking.is_open:
                self._desk.withdraw(asking, say("It was refused by {who}.", who=by))
        message = to_model.not_run(call, message)
        self._writer.append(r.CallRefused(call.id, outcome, by, message))
        return {"run": False, "message": message}


def _asked_before(call: Call) -> list[Asking]:
    """Mihari's questions about earlier tries of this very call. A no holds for its retries."""
    approvals = (each for each in call.earlier.answered if each.question.kind == "approval")
    return [each for each in approvals if _shows(each, call)]


def _denial_in(askings: list[Asking]) -> r.Answered | None:
    answers = (asking.answer for asking in askings)
    return next((answer for answer in answers if answer and answer.verdict == "deny"), None)


def _shows(asking: Asking, call: Call, *, edited: bool = False) -> bool:
    """Whether the call is the one that the person saw or, with `edited`, made of it."""
    question, answer = asking.question, asking.answer
    args = answer.args if edited and answer and answer.args is not None else question.args
    return question.tool == call.tool and args == call.args


def _answer_in(call: Call, result: str) -> str:
    """A final tool's only argument is the answer, unless its result says that and more."""
    values = list(call.args.values()) if isinstance(call.args, dict) else []
    return as_text(values[0]) if len(values) == 1 and as_text(values[0]) not in result else result
