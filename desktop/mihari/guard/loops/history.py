"""Judges each call against the earlier ones: progress, waste, or neither."""

from typing import NamedTuple

from mihari.guard.loops.failures import Failure, Failures
from mihari.guard.loops.fingerprints import middle, read_call, steady
from mihari.guard.loops.kinds import Kind, kind_of
from mihari.guard.loops.lists import Lists
from mihari.guard.loops.recent import Recent
from mihari.guard.loops.steps import Step
from mihari.guard.loops.tally import Tally
from mihari.guard.loops.waiting import Waiting

SAME_CALL = 3  # the same call with the same result
SAME_FAILURE = 4  # whatever the arguments
ANY_FAILURES = 4  # repeats of any known failures, taken together
SAME_CONTENT = 5  # different calls, one answer
STUBBORN = 6  # the same failure from a tool that never works, whatever happens between

_FAILED = (Kind.FAILURE, Kind.EMPTY, Kind.REFUSED, Kind.THROTTLED)


class Verdict(NamedTuple):
    call: int
    kind: Kind
    repeat: int
    related: tuple[str, ...]
    progress: bool = False
    wasted: bool = False
    loop: Tally | None = None  # the calls that make this a loop
    hopeless: bool = False


class History:
    def __init__(self) -> None:
        self._stretch = 0  # goes up with each progress
        self._failed_again = 0  # in this stretch
        self._repeats: Recent[tuple[int, int], Tally] = Recent()
        self._answers: Recent[int, Tally] = Recent()
        self._calls: Recent[int, None] = Recent()
        self._last_values: Recent[str, list[str]] = Recent(32)
        self._failures = Failures()
        self._lists = Lists()
        self._waiting = Waiting()

    def hear(self, text: str) -> None:
        self._lists.add_message(text)
        self._failures = Failures()
        self._waiting.start_over()
        self._advance()

    def judge(self, step: Step) -> Verdict:
        call, values = read_call(step.tool, step.args)
        text = steady(step.result)
        kind = kind_of(step, text)
        answer = hash((text, middle(step.result)))
        known_call = call in self._calls
        self._calls.keep(call, None)
        before = self._last_values.get(step.tool, [])
        self._last_values.keep(step.tool, values)
        same = self._repeats.keep((call, answer), self._repeats.get((call, answer)) or Tally())
        repeat, related = same.total, same.ids
        patient = self._waiting.excuses(step, call, kind)

        group = None
        failure: Failure | None = None
        if kind in _FAILED:
            failure = self._failures.match(step.tool, values, text)
            group = failure.tally
            progress = known_call and not repeat and not group.total and kind is not Kind.REFUSED
        else:
            if kind is not Kind.RECEIPT or text:
                self._failures.forget(step.tool)
            if answer not in self._answers:
                self._lists.add_result(step.result)
            answers = self._answers.keep(answer, self._answers.get(answer) or Tally())
            group = answers if kind is Kind.CONTENT else None
            progress = not repeat and not (group and group.total)
        if not progress and not known_call and kind is not Kind.REFUSED:
            if self._lists.moves_on(before, values):
                progress, group, failure = True, None, None
        if progress:
            self._advance()
        same.add(step.id, self._stretch)
        if patient and not progress:
            return Verdict(call, kind, repeat, related)
        again = False
        if group:
            again = group.within(self._stretch) > 0
            related = group.ids or related
            parallel = failure is not None and failure.iteration == step.iteration
            group.add(step.id, self._stretch, not parallel)
            if failure:
                failure.iteration = step.iteration
                self._failed_again += again and not parallel
        loop = None
        if same.total >= SAME_CALL and (same.within(self._stretch) >= 2):
            loop = same
        elif failure and group:
            if (
                group.within(self._stretch) >= SAME_FAILURE
                or (again and self._failed_again >= ANY_FAILURES)
                or group.total == STUBBORN
            ):
                loop = group
        elif group and group.within(self._stretch) >= SAME_CONTENT:
            loop = group
        hopeless = bool(failure and failure.tally.total >= 2 * STUBBORN)
        return Verdict(call, kind, repeat, related, progress, bool(repeat or again), loop, hopeless)

    def _advance(self) -> None:
        self._stretch += 1
        self._failed_again = 0
