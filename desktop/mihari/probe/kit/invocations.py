"""An agent's invocation, for an adapter that gates tools and leaves model calls to the API gate."""

import contextlib
from collections.abc import Iterable, Iterator

from .. import protocol as p
from ..protocol import Json
from ..wire import wire
from . import attaching, questions, scope
from .calls import Call
from .histories import LOST
from .questions import Interruption

_awaiting_approval: dict[tuple[str, str], Call] = {}
"""By the call's key and tool: those for which a framework has asked the program."""
_turn_to_resume = ""


class Invocation:
    def __init__(self, framework: str, prompt: str | None, agent: str) -> None:
        """None for `prompt` means that it resumes after its requests for approval."""
        outer = scope.current()
        self._is_outermost = outer is None
        self.scope = scope.for_invocation(prompt, _turn_to_resume)
        self.scope.gated_tools = set()
        self.scope.agent = (agent or (outer.call.tool if outer.call else "")) if outer else ""
        self._undecided = dict(_awaiting_approval) if prompt is None and not outer else {}
        questions.pending.pop(id(_awaiting_approval), None)
        attaching.announce(framework, [], gates_models=False)

    def end(self, answer: Json, approvals: Iterable[tuple[object, str, str, Json]] = ()) -> None:
        """`approvals` are the framework's own requests: each with a call's key, tool and arguments.

        The program's `input` is then a question about that call, and a yes is its approval.
        """
        global _turn_to_resume
        waiting = [self._interruption(*each) for each in approvals]
        for key, call in self._undecided.items():
            is_asked_again = any(each.call is call for each in waiting)
            if _awaiting_approval.get(key) is call and not is_asked_again:
                _awaiting_approval.pop(key).end("denied", "")
        if waiting:
            questions.pending[id(_awaiting_approval)] = waiting
            _turn_to_resume = self.scope.turn
        elif self._is_outermost and not wire.stopped:
            wire.tell(p.Result(answer.strip() if isinstance(answer, str) else _as_json(answer)))

    def _interruption(self, native: object, key: str, tool: str, args: Json) -> Interruption:
        call = call_for(self.scope, key, tool, args)
        call.report()
        _awaiting_approval[key, tool] = call
        return Interruption(native, key, "approval", None, call.turn, call.agent, call, gates=True)


def _as_json(answer: Json) -> str:
    return answer.model_dump_json() if hasattr(answer, "model_dump_json") else p.to_json(answer)


def offer(framework: str, tools: list[p.Tool]) -> None:
    """Declare that the adapter gates these tools of the agent that is running."""
    if (inside := scope.current()) and inside.gated_tools is not None:
        inside.gated_tools.update(each.name for each in tools)
        attaching.announce(framework, tools, gates_models=False)


def call_for(inside: scope.Scope | None, key: str, tool: str, args: Json) -> Call:
    """A new call, or the one for which the program was asked."""
    inside = inside or scope.Scope(wire.start.turn)
    call = _awaiting_approval.pop((key, tool), None)
    call = call or Call(key, inside.turn, inside.agent, inside.call, tool=tool)
    call.args = args
    return call


def keep_for_approval(call: Call) -> None:
    """A tool has given way to a request for approval, and will run again from its top."""
    call.suspend()
    _awaiting_approval[call.key, call.tool] = call


def with_notes(call: Call, result: Json, *, failed: bool = False) -> Json:
    """End a call. Returns its result, with what the model must be told beside it."""
    text = result if isinstance(result, str) else _as_json(result)
    call.end("error" if failed else "ok", text)
    notes = call.notes_on(text, failed=failed)
    return "\n".join([text, *notes]) if notes else result


@contextlib.contextmanager
def running(call: Call, approval_requests: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Run an allowed call, and end it if it raises."""
    try:
        with scope.running(call), scope.cancelled_at_stop():
            yield
    except approval_requests:
        keep_for_approval(call)
        raise
    except Exception as error:
        call.end("error", f"{type(error).__name__}: {error}")
        raise
    except BaseException:
        call.end("unknown", LOST)
        raise
