"""Whether a model call may be made, what it is told first, and what it cost."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from mihari.guard import budgets, final_replies
from mihari.guard.loops import StreamWatch
from mihari.session import records as r
from mihari.session.state import Task
from mihari.session.writer import Writer
from mihari.supervisor import prices, to_model
from mihari.supervisor.batch.purse import Purse
from mihari.supervisor.desk import Desk
from mihari.supervisor.messages import AskModel, ModelDone, Response
from mihari.words import Words, say

_REFUSALS_BEFORE_GIVING_UP = 100
_FREE_RETRIES = 20
"""Further ones in a row count as iterations, so that endless retrying meets the limit."""


_Caller = tuple[str, str | None, str]


def _caller_of(ask: AskModel) -> _Caller:
    return ask.start.task, ask.start.parent, ask.start.agent


@dataclass
class _Stream:
    ask: AskModel
    watch: StreamWatch = field(default_factory=StreamWatch)
    retries: int = 0
    cut: bool = False


class ModelGate:
    def __init__(self, writer: Writer, desk: Desk, give_up: Callable[[], None]) -> None:
        """`give_up` ends the run, once a halt is on record."""
        self._writer = writer
        self._session = writer.session
        self._desk = desk
        self._give_up = give_up
        self._streams: dict[str, _Stream] = {}
        self._heard_by: dict[str, int] = {}
        self._refusals = 0
        self._failed: dict[_Caller, _Stream] = {}
        self._flaws: dict[str, Words] = {}
        """By task: what is wrong with the latest reply of the session's own agent."""
        self._purse = Purse(writer.folder, writer.session)

    @property
    def flaw(self) -> Words | None:
        """Why the last reply of some task can't stand as its answer."""
        return next(iter(self._flaws.values()), None)

    def decide(self, ask: AskModel, final_answer: str | None) -> Response | None:
        """None while it must wait."""
        if self._session.paused or self.halt_if_spent() or self._halt_if_unpriced(ask):
            return None
        if ask.aside:
            self._follow(ask)
            return {"go": True}
        task = self._session.task_for(ask.start.task)
        failed = self._failed.get(_caller_of(ask))
        if failed and failed.retries < _FREE_RETRIES and failed.ask.start.last == bool(task.halt):
            return self._start(task, ask, failed.retries + 1)
        if not task.halt and not self._is_within_limit(task, ask):
            return None
        # A halted task has one last call, and it goes to the agent that owes the answer.
        if task.halt and (task.had_last_call or ask.start.parent):
            self._refusals += 1
            if self._refusals > _REFUSALS_BEFORE_GIVING_UP:
                self._give_up()
            return {"go": False, "text": final_answer or f"{to_model.OVER} {task.halt.why.english}"}
        self._refusals = 0
        return self._start(task, ask)

    def halt_if_spent(self) -> bool:
        if spent := budgets.spent(self._session, time.time()) or self._purse.spent():
            self._writer.append(r.Halted(self._session.task.id, *spent))
            self._give_up()
        return spent is not None

    def _halt_if_unpriced(self, ask: AskModel) -> bool:
        """A cost limit that the user set would hold nothing back."""
        options, model = self._session.options, ask.start.model
        is_for_any = options.max_cost_from == "user" or self._purse.has_own_budget
        is_for_hosted = options.max_cost_from == "settings" and not prices.is_local(ask.provider)
        if not (is_for_any or is_for_hosted) or prices.is_known(model, ask.provider, options.price):
            return False
        why = say(
            "Mihari has no price for the model {model}, so your cost limit can't be kept. Give "
            "its price, or 0/0 if it is free.",
            model=model or "?",
        )
        self._writer.append(r.Halted(self._session.task.id, "price", why))
        self._give_up()
        return True

    def _is_within_limit(self, task: Task, ask: AskModel) -> bool:
        """False while a person is being asked. At the limit, the task may end up halted."""
        asking = self._desk.find(lambda q: q.kind == "limit" and q.task == task.id)
        allowance = self._session.allowance(task)
        if task.iterations < allowance:
            if asking and asking.is_open:
                self._desk.withdraw(asking, say("The limit was raised."))
            return True
        why = say("The iteration limit of {count} is reached.", count=allowance)
        if asking is None and self._session.run and self._session.run.attended:
            asking = self._desk.put(
                "limit",
                why,
                task=task.id,
                agent=ask.start.agent,
                within=ask.start.parent,
                more=self._session.options.max_iterations,
                parkable=ask.parkable,
            )
        if asking and asking.is_open:
            return False
        self._writer.append(r.Halted(task.id, "iterations", why))
        return True

    def _start(self, task: Task, ask: AskModel, retries: int = 0) -> Response:
        start = msgspec.structs.replace(ask.start, last=bool(task.halt), is_retry=retries > 0)
        final_tool = self._session.options.final_tool
        notes = self._unheard_by(start.parent)
        if task.halt and not start.is_retry:  # A retry has its notes already.
            notes.append(to_model.through_tool(final_tool) if final_tool else to_model.LAST_CALL)
        elif not task.halt and (guidance := task.guidance.get(start.agent)):
            notes.append(guidance)
        self._writer.append(start)
        self._desk.overhear(start.agent, None)
        self._failed.pop(_caller_of(ask), None)
        self._follow(msgspec.structs.replace(ask, start=start), retries)
        terms = {"notes": notes, "last": start.last, "keep": final_tool, "is_retry": start.is_retry}
        return {"go": True, **terms}

    def _follow(self, ask: AskModel, retries: int = 0) -> None:
        self._streams[ask.start.id] = _Stream(ask, retries=retries)
        if prices.has_price_list(ask.start.model, ask.provider):
            prices.load_in_background()

    def _unheard_by(self, parent: str | None) -> list[str]:
        """A message reaches the very next model call, and the session's own agent in any case."""
        unheard = self._session.unheard
        if parent is None or not unheard:
            self._heard_by.clear()
            return list(unheard)
        heard, self._heard_by[parent] = self._heard_by.get(parent, 0), len(unheard)
        return unheard[heard:]

    def must_cut(self, text: r.Text) -> bool:
        """Follow a reply as it streams. True, once, if it repeats without end."""
        stream = self._streams.get(text.model)
        if stream is None or stream.cut:
            return False
        if not text.reasoning:
            self._desk.overhear(stream.ask.start.agent, text.text)
        stream.cut = stream.watch.feed(text.text)
        if stream.cut:
            why = say("The model's reply repeated itself without end, and was cut off.")
            self._writer.append(r.Halted(stream.ask.start.task, "loop", why))
        return stream.cut

    def finish(self, done: ModelDone) -> None:
        stream = self._streams.pop(done.id, None)
        if stream is None:
            return
        ask, usage = stream.ask, done.usage
        cost = prices.cost_of(usage, ask.start.model, ask.provider, self._session.options.price)
        stop = done.stop if final_replies.is_early_stop(done.stop) else ""
        self._writer.append(r.ModelEnded(done.id, usage, cost, done.error, stop))
        self._purse.charge(usage, cost)
        if ask.aside:
            return
        if done.error:
            self._failed[_caller_of(ask)] = stream
        elif ask.start.parent is None:
            self._flaws.pop(ask.start.task, None)
            if flaw := final_replies.flaw_of_reply(stop, is_empty=done.is_empty):
                self._flaws[ask.start.task] = flaw
