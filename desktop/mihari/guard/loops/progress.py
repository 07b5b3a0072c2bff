"""Judges each call against the earlier ones: progress, waste, or neither."""

import msgspec

from mihari.guard.loops.fingerprints import (
    Failure,
    Failures,
    acts_on,
    middle,
    normalized,
    read_call,
    without_serials,
)
from mihari.guard.loops.lists import Lists
from mihari.guard.loops.memory import Recent, Tally
from mihari.guard.loops.result_kinds import Kind, kind_of
from mihari.guard.loops.steps import Step
from mihari.guard.loops.waiting import PAUSE, Waiting

# How often, without progress, makes a loop.
SAME_CALL = 3  # with the same result
SAME_FAILURE = 4  # whatever the arguments
FAILED_AGAIN = 4  # repeats of several failures, taken together
SAME_CONTENT = 5  # different calls, one answer
# How often, whatever happens between, from a tool that has not worked since.
FAILURES_TO_ALARM = 6
FAILURES_TO_HALT = 12

_FAILED = (Kind.FAILURE, Kind.EMPTY, Kind.REFUSED, Kind.THROTTLED)


class Verdict(msgspec.Struct):
    call: int  # the key of its tool and arguments
    kind: Kind
    repeat: int
    similar: Tally  # the calls that it belongs with, itself included
    progress: bool = False
    tolerated: bool = False
    wasted: bool = False
    looping: bool = False
    must_halt: bool = False


class History:
    """The calls of one turn. A stretch is a run of them with no progress."""

    def __init__(self) -> None:
        self._stretch = 0  # goes up with each progress
        self._failed_again = 0  # in this stretch
        self._latest_answer: Recent[int, int] = Recent()
        self._latest_values: Recent[str, list[str]] = Recent(32)
        self._exchanges: Recent[tuple[int, int], Tally] = Recent()
        self._answers: Recent[int, Tally] = Recent()
        self._failures = Failures()
        self._missed: tuple[str, set[str]] | None = None  # the last call's tool and new values
        self._lists = Lists()
        self._waiting = Waiting()

    def add_message(self, text: str) -> None:
        self._lists.add_message(text)
        self._failures = Failures()
        self._waiting = Waiting()
        self._advance()

    def judge(self, step: Step) -> Verdict:
        call, values = read_call(step.tool, step.args)
        text = normalized(step.result)
        kind = kind_of(step, values, text)
        if kind is Kind.THROTTLED:
            text = kind.name  # its countdown is no information
        elif kind in _FAILED:
            text = without_serials(text)
        answer = hash((text, middle(step.result)))
        known = call in self._latest_answer
        if step.blocked:  # it stands for the answer that it would have got again
            answer = self._latest_answer.get(call, answer)
        changed = self._latest_answer.get(call, answer) != answer
        self._latest_answer.keep(call, answer)

        same = self._exchanges.keep((call, answer), self._exchanges.get((call, answer)) or Tally())
        if self._waiting.is_poll(step, kind, values, text, hash((call, answer))):
            kind = Kind.RUNNING
        verdict = Verdict(call, kind, same.total, same)
        verdict.tolerated = self._waiting.excuses(step, kind, (call, answer))
        before = self._latest_values.get(step.tool, [])
        self._latest_values.keep(step.tool, values)
        next_item = not known and self._lists.moves_on(before, values)
        missed, self._missed = self._missed, None
        failure = content = None
        if kind in _FAILED:
            is_new_failure = changed and not same.total and kind in (Kind.FAILURE, Kind.EMPTY)
            verdict.progress = is_new_failure or (next_item and kind is not Kind.REFUSED)
            if not (step.blocked or verdict.tolerated or verdict.progress):
                failure = self._failures.match(Failure(step.tool, values, text))
                self._missed = step.tool, set(values).difference(before)
        else:
            if missed and acts_on(missed[1], values):
                self._failures.forget(missed[0])  # acted on, as in "not there, so create it"
            content = self._note_success(step, kind, answer)
            seen_before = content is not None and content.total > 0
            paused = verdict.tolerated and step.seconds >= PAUSE
            verdict.progress = next_item or paused or not (same.total or seen_before)
            verdict.tolerated |= changed  # a debugger's step may come back to a line

        if verdict.progress:
            self._advance()
        same.add(step.id, self._stretch)
        if failure:
            self._count_failure(step, failure, verdict)
        elif content:
            self._count_content(step, content, verdict)
        verdict.wasted |= verdict.repeat > 0 or step.blocked
        # Twice in this stretch: a check that follows each of many actions is not a loop.
        if same.total >= SAME_CALL and same.within(self._stretch) > 1:
            verdict.looping = True
        return verdict

    def _note_success(self, step: Step, kind: Kind, answer: int) -> Tally | None:
        """Returns the earlier calls that gave this answer, if it is content."""
        self._failures.forget(step.tool)
        if answer not in self._answers:
            self._lists.add_result(step.result)
        tally = self._answers.keep(answer, self._answers.get(answer) or Tally())
        return tally if kind is Kind.CONTENT else None

    def _count_content(self, step: Step, tally: Tally, verdict: Verdict) -> None:
        tally.add(step.id, self._stretch)
        if not verdict.progress:
            verdict.similar = tally
            verdict.wasted = True
            verdict.looping = tally.within(self._stretch) >= SAME_CONTENT

    def _count_failure(self, step: Step, failure: Failure, verdict: Verdict) -> None:
        tally = verdict.similar = failure.tally
        verdict.wasted = tally.within(self._stretch) > 0
        # Parallel guesses are one attempt: the model has seen none of them fail.
        attempt = failure.iteration != step.iteration
        failure.iteration = step.iteration
        tally.add(step.id, self._stretch, attempt)
        if attempt:
            self._failed_again += verdict.wasted
            verdict.looping = (
                tally.within(self._stretch) >= SAME_FAILURE
                or (verdict.wasted and self._failed_again >= FAILED_AGAIN)
                or tally.attempts == FAILURES_TO_ALARM
            )
            # Searches may come up empty all through work that is going well.
            tries = verdict.repeat + 1 if verdict.kind is Kind.EMPTY else tally.attempts
            verdict.must_halt = min(tally.attempts, tries) >= FAILURES_TO_HALT

    def _advance(self) -> None:
        self._stretch += 1
        self._failed_again = 0
