"""Whether a model call may be made, what it is told first, and what it cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from mihari.guard import budgets, final_replies
from mihari.guard.loops import StreamWatch
from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.question import LimitQuestion
from mihari.session.state import Turn
from mihari.session.writer import Writer
from mihari.supervisor import prices, recording, to_model
from mihari.supervisor.question_broker import QuestionBroker
from mihari.words import Words, say

_SKIPS_BEFORE_ENDING = 100
"""An agent that goes on asking after its turn was halted is ended."""
_FREE_RETRIES = 20
"""Further ones in a row count as iterations, so that endless retrying meets the limit."""


class SharedBudget(Protocol):
    """A budget that several sessions spend from, as a batch's tasks do."""

    @property
    def is_set_by_user(self) -> bool: ...

    def spent(self) -> tuple[r.Reason, Words] | None: ...

    def charge(self, usage: r.Usage, cost: float | None) -> None: ...


@dataclass
class _Request:
    ask: p.AskModel
    is_last: bool = False
    retries: int = 0
    watch: StreamWatch = field(default_factory=StreamWatch)
    is_cut: bool = False


def _model_of(named: p.AskModel | p.ServedBy) -> prices.Model:
    return prices.Model(named.model, named.provider, named.address)


def _sender_of(ask: p.AskModel) -> tuple[str, str | None, str]:
    return ask.turn, ask.parent, ask.agent


class ModelGate:
    def __init__(
        self,
        writer: Writer,
        questions: QuestionBroker,
        budget: SharedBudget | None,
        end_run: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._session = writer.session
        self._questions = questions
        self._budget = budget
        self._end_run = end_run
        self.under_way: dict[str, _Request] = {}
        self._failed: dict[object, _Request] = {}
        """The latest request of each sender, if it failed."""
        self._messages_heard: dict[str, int] = {}
        """By the call inside which a sub-agent runs."""
        self._skips = 0
        self._flaws: dict[str, Words] = {}
        """By turn: what is wrong with the latest reply of the session's own agent."""
        self._last_error: Words | None = None
        """Set while that agent's latest model call is one that failed."""

    @property
    def flaw(self) -> Words | None:
        """Why the last reply of some turn can't stand as its answer."""
        return next(iter(self._flaws.values()), self._last_error)

    def decide(self, ask: p.AskModel, final_answer: str | None) -> p.ModelVerdict | None:
        """The verdict on a model call. None while it must wait."""
        if self._session.paused or self.is_out_of_budget(ask) or self._halt_if_unpriced(ask):
            return None
        if ask.aside:
            self._follow(_Request(ask))
            return p.RunModel()
        turn = self._session.turn_for(ask.turn)
        failed = self._failed.get(_sender_of(ask))
        if failed and failed.retries < _FREE_RETRIES and failed.is_last == bool(turn.halt):
            return self._start(turn, ask, failed.retries + 1)
        if not turn.halt and self._waits_at_limit(turn, ask):
            return None
        # A halted turn has one last call, and it goes to the agent that owes the answer.
        if turn.halt and (turn.had_last_call or ask.parent):
            self._skips += 1
            if self._skips > _SKIPS_BEFORE_ENDING:
                self._end_run()
            return p.SkipModel(final_answer or f"{to_model.OVER} {turn.halt.why.english}")
        self._skips = 0
        return self._start(turn, ask)

    def is_out_of_budget(self, ask: p.AskModel | None = None) -> bool:
        """At a spent budget, ask a person if one is there, and else end the run."""
        session = self._session
        if self._budget and (shared := self._budget.spent()):
            self._halt_run(*shared)
            return True
        spent, asked = budgets.spent(session, time.time()), self._budget_question
        if asked and asked.is_open and not spent:
            self._questions.withdraw(asked, say("The limit was raised."))
        if not spent:
            return False
        if asked is None and session.run and session.run.attended and not session.run.park:
            question = LimitQuestion(
                id="",
                text=spent[1],
                within=ask.parent if ask else None,
                budget=spent[0],
                raised_to=budgets.shown(budgets.raised(session, spent[0]), spent[0]),
                parkable=ask is not None and ask.owner is not None,
            )
            asked = self._questions.ask(question)
        if not (asked and asked.is_open):
            self._halt_run(*spent)
        return True

    @property
    def awaits_budget(self) -> bool:
        return self._budget_question is not None

    @property
    def _budget_question(self) -> AskedQuestion | None:
        """The one that is open, or was answered with a no."""
        for asked in self._session.asked_questions.values():
            is_about_budget = isinstance(asked.question, LimitQuestion) and asked.question.budget
            if is_about_budget and (asked.is_open or asked.is_no):
                return asked
        return None

    def _halt_if_unpriced(self, ask: p.AskModel) -> bool:
        """Halt if the user set a cost limit, and the model has no price."""
        options = self._session.options
        is_for_any = options.max_cost_from == "user" or (
            self._budget and self._budget.is_set_by_user
        )
        is_for_hosted = options.max_cost_from == "settings" and not _model_of(ask).is_local
        if not (is_for_any or is_for_hosted) or prices.is_known(_model_of(ask), options.price):
            return False
        why = say(
            "Mihari has no price for the model {model}, so your cost limit can't be kept. Give "
            "its price, or 0/0 if it is free.",
            model=ask.model or "?",
        )
        self._halt_run("price", why)
        return True

    def _halt_run(self, reason: r.Reason, why: Words) -> None:
        self._writer.append(r.Halted(self._session.turn.id, reason, why))
        self._end_run()

    def _waits_at_limit(self, turn: Turn, ask: p.AskModel) -> bool:
        """At the iteration limit, ask a person if one is there, and else halt the turn."""
        asked = self._questions.find(lambda q: isinstance(q, LimitQuestion) and q.turn == turn.id)
        allowance = self._session.allowance(turn)
        if turn.iterations < allowance:
            if asked and asked.is_open:
                self._questions.withdraw(asked, say("The limit was raised."))
            return False
        why = say("Reached the limit of {count} iterations.", count=allowance)
        if asked is None and self._session.run and self._session.run.attended:
            question = LimitQuestion(
                id="",
                text=why,
                turn=turn.id,
                agent=ask.agent,
                within=ask.parent,
                more=self._session.options.max_iterations,
                raised_to=str(self._session.options.max_iterations * 2),
                parkable=ask.owner is not None,
            )
            asked = self._questions.ask(question)
        if asked and asked.is_open:
            return True
        self._writer.append(r.Halted(turn.id, "iterations", why))
        return False

    def _start(self, turn: Turn, ask: p.AskModel, retries: int = 0) -> p.RunModel:
        is_last, is_retry = bool(turn.halt), retries > 0
        final_tool = self._session.options.final_tool
        notes = self._unheard_by(ask.parent)
        if is_last and not is_retry:  # A retry has its notes already.
            notes.append(to_model.through_tool(final_tool) if final_tool else to_model.LAST_CALL)
        elif not is_last and (guidance := turn.guidance.get(ask.agent)):
            notes.append(guidance)
        self._writer.append(recording.model_start(ask, last=is_last, is_retry=is_retry))
        self._questions.remember_recent_text(ask.agent, None)
        self._failed.pop(_sender_of(ask), None)
        self._follow(_Request(ask, is_last, retries))
        return p.RunModel(notes, is_last, final_tool, is_retry, ask.turn)

    def _follow(self, request: _Request) -> None:
        self.under_way[request.ask.id] = request
        if _model_of(request.ask).has_price_list:
            prices.load_in_background()

    def _unheard_by(self, parent: str | None) -> list[str]:
        """The messages to pass on. They reach the next model call, and the main agent's too."""
        unheard = self._session.unheard
        if parent is None or not unheard:
            self._messages_heard.clear()
            return list(unheard)
        heard = self._messages_heard.get(parent, 0)
        self._messages_heard[parent] = len(unheard)
        return unheard[heard:]

    def must_cut(self, text: p.Text) -> bool:
        """Follow a reply as it streams. True, once, if it repeats without end."""
        request = self.under_way.get(text.model_call)
        if request is None or request.is_cut:
            return False
        if not text.reasoning:
            self._questions.remember_recent_text(request.ask.agent, text.text)
        request.is_cut = request.watch.feed(text.text)
        if request.is_cut:
            why = say("The model's reply repeated itself without end, and was cut off.")
            self._writer.append(r.Halted(request.ask.turn, "loop", why))
        return request.is_cut

    def finish(self, done: p.ModelDone) -> None:
        request = self.under_way.pop(done.id, None)
        if request is None:
            return
        ask, usage = request.ask, r.Usage(**vars(done.usage))
        model = _model_of(done.served_by or ask)
        cost = prices.cost_of(usage, model, self._session.options.price)
        stop = done.stop if final_replies.is_early_stop(done.stop) else ""
        details = (
            "" if stop else done.stop,
            round(done.first_token, 3),
            prices.context_window(model),
        )
        self._writer.append(r.ModelEnded(done.id, usage, cost, done.error, stop, *details))
        if self._budget:
            self._budget.charge(usage, cost)
        if ask.aside:
            return
        if done.error:
            self._failed[_sender_of(ask)] = request
        if ask.parent is None:
            self._judge_reply(ask.turn, done, stop)

    def _judge_reply(self, turn: str, done: p.ModelDone, stop: str) -> None:
        if done.error:
            self._last_error = say("The last model call failed: {error}", error=done.error)
            return
        self._last_error = None
        self._flaws.pop(turn, None)
        if flaw := final_replies.flaw_of_reply(stop, is_empty=done.is_empty):
            self._flaws[turn] = flaw
