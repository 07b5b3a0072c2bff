"""A loop guard for each turn, with its findings written into the journal."""

import itertools

import msgspec

from mihari.guard.loops import Finding, LoopGuard, Step
from mihari.session import records as r
from mihari.session.state import Call
from mihari.session.writer import Writer

_GUARDS_KEPT = 64


class LoopWatch:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._session = writer.session
        self._guards: dict[str, LoopGuard] = {}
        self._options = self._session.options
        self._max_repeat: dict[str, int] = {}
        """Shared with every guard, so that a change reaches them all."""
        self._calls_ended = itertools.count(1)

    def guard(self, turn_id: str) -> LoopGuard:
        turn = self._session.turn_for(turn_id)
        guard = self._guards.pop(turn.id, None)
        if guard is None:
            options = self._session.options
            self._max_repeat.update(options.max_repeat)
            guard = LoopGuard(turn.text, self._max_repeat)
            for tool in options.not_loops:
                guard.excuse(tool)
        self._guards[turn.id] = guard
        if len(self._guards) > _GUARDS_KEPT:
            del self._guards[next(iter(self._guards))]
        return guard

    def forget(self, turn_id: str) -> None:
        self._guards.pop(turn_id, None)

    def replay(self, calls: list[Call]) -> None:
        """Bring the guard back to where it stood when the session was parked."""
        for call in calls:
            guard = self.guard(call.turn)
            if call.has_started:
                guard.begin(call.tool, call.args)
            if call.end:
                guard.observe(_step(call, call.end, call.seconds))

    def begin(self, call: Call) -> None:
        self.guard(call.turn).begin(call.tool, call.args)

    def times_called(self, call: Call) -> int:
        return self.guard(call.turn).times_called(call.tool, call.args)

    def add_message(self, text: str) -> None:
        for guard in self._guards.values():
            guard.add_message(text)

    def take_changes(self) -> None:
        self._max_repeat.update(self._session.options.max_repeat)
        for tool in set(self._session.options.not_loops) - set(self._options.not_loops):
            for guard in self._guards.values():
                guard.excuse(tool)
        self._options = self._session.options

    def record_end(self, call: Call, end: r.CallEnded, now: float) -> None:
        seconds = call.seconds + (now - call.running_since if call.running_since else 0.0)
        step = _step(call, end, seconds)
        if not (call.iteration or call.by_code):  # Its model's calls are not seen: each is one.
            step = msgspec.structs.replace(step, iteration=next(self._calls_ended))
        finding = self.guard(call.turn).observe(step)
        self._writer.append(
            msgspec.structs.replace(
                end,
                repeat=finding.repeat,
                related=finding.related,
                reads_as_failure=finding.is_failure and end.outcome == "ok",
            )
        )
        if not self._session.turn_for(call.turn).halt:
            self._respond(call, finding)

    def _respond(self, call: Call, finding: Finding) -> None:
        if halt := finding.halt:
            self._writer.append(r.Halted(call.turn, "loop", halt.why, halt.tool, halt.first))
        elif alarm := finding.alarm:
            self._writer.append(
                r.Alarmed(call.turn, alarm.tool, alarm.why, alarm.guidance, alarm.first, call.agent)
            )
        elif finding.recovered:
            self._writer.append(r.Recovered(call.turn))


def _was_declined(call: Call) -> bool:
    return any(each.is_from_tool and each.is_no for each in call.asked_questions)


def _step(call: Call, end: r.CallEnded, seconds: float) -> Step:
    return Step(
        id=call.id,
        tool=call.tool,
        args=call.args,
        result=end.result + "".join(f"\n[image {hash(image.data)}]" for image in end.images),
        error=True if end.outcome == "error" else None,
        denied=end.outcome == "denied" or _was_declined(call),
        blocked=end.outcome == "blocked",
        seconds=seconds,
        iteration=call.iteration,
    )
