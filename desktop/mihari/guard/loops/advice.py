"""What a person and the model are told about a loop."""

import reprlib
from collections.abc import Iterable

from mihari.guard.loops.kinds import Kind
from mihari.guard.loops.steps import Step
from mihari.words import Words, say

_ANSWER = "finish now with your best answer: say what you found and what is still unknown."
_WAY_OUT = f"Take a different approach, or {_ANSWER}"
_brief = reprlib.Repr()
_brief.maxstring, _brief.maxlevel = 100, 2


def explain(tool: str, kind: Kind, count: int) -> Words:
    match kind:
        case Kind.FAILURE:
            return say("{tool} failed the same way {count} times.", tool=tool, count=count)
        case Kind.EMPTY:
            return say("{tool} found nothing {count} times.", tool=tool, count=count)
        case Kind.REFUSED:
            return say("{tool} was asked for {count} times, to no avail.", tool=tool, count=count)
        case Kind.RUNNING | Kind.THROTTLED:
            return say("{tool} was tried {count} times without a pause.", tool=tool, count=count)
        case _:
            return say("{tool} gave the same result {count} times.", tool=tool, count=count)


def change_course(tried: Iterable[Step], kind: Kind) -> str:
    if kind in (Kind.RUNNING, Kind.THROTTLED):
        return f"{_recount(tried)}This needs time. Wait before you ask again, or {_ANSWER}"
    return f"{_recount(tried)}Repeating these is unlikely to help. {_WAY_OUT}"


def finish(tried: Iterable[Step]) -> str:
    return f"{_recount(tried)}Stop trying, and {_ANSWER}"


def not_run(guidance: str) -> str:
    return f"This call was skipped because you have already made it. {guidance}"


def limit_reached(tool: str, limit: int) -> str:
    times = "once" if limit == 1 else f"{limit} times"
    return not_run(f"The user allows {tool} to run {times} with the same arguments. {_WAY_OUT}")


def _recount(tried: Iterable[Step]) -> str:
    lines = "".join(dict.fromkeys(map(_line, tried)))
    return f"Your recent calls have brought no new information. You have tried:\n{lines}"


def _line(step: Step) -> str:
    outcome = "was not run" if step.denied or step.blocked else f"gave {_brief.repr(step.result)}"
    return f"- {step.tool} with {_brief.repr(step.args)}, which {outcome}\n"
