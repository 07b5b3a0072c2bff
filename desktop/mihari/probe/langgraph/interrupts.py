"""Which questions a LangGraph interrupt holds, and what a person's answers mean to it."""

import re
from typing import Any

from .. import people
from ..people import Interruption
from .batches import GraphCall
from .runs import Run

_REVIEW = "human_in_the_loop"
_YES = ("y", "yes", "allow", "approve", "t", "trust", "はい")


def note(run: Run, interrupts: Any, node: str) -> None:
    """The run has raised these, and will end once its step has."""
    for each in interrupts:
        run.questions[each.id] = run.raised_below.get(each.id) or questions_in(each, run, node)
    run.set_aside()
    if run.outer:
        run.outer.raised_below.update(run.questions)
    if not run.is_nested:
        people.pending[hash(run.thread)] = [q for group in run.questions.values() for q in group]


def note_in_tool(run: Run, call: GraphCall, interrupts: Any) -> None:
    for each in interrupts:
        own = Interruption(each, each.id, call.tool, each.value, call.task, call.agent, call)
        run.raised_below.setdefault(each.id, [own])


def questions_in(interrupt: Any, run: Run, node: str) -> list[Interruption]:
    """The human-in-the-loop middleware asks about several calls at once. Each gets its own."""
    task, id = run.scope.task, interrupt.id
    questions: list[Interruption] = []
    for action in _actions(interrupt.value):
        taken = [each.call for each in questions]
        call = run.batch.find(action.get("tool_call_id"), action["name"], action["args"], taken)
        reason = _reason(action) if call else action
        questions.append(Interruption(action, id, _REVIEW, reason, task, run.label, call))
        if call:
            call.reviewed = questions[-1].gates = True
            call.tool, call.args = action["name"], action["args"]
    return questions or [Interruption(interrupt, id, node, interrupt.value, task, run.label)]


def _actions(value: Any) -> list[Any]:
    match value:
        case {"action_requests": list(actions), "review_configs": list()}:
            return actions if all({"name", "args"} <= set(each) for each in actions) else []
        case {"type": "tool_approval", "tool_call_id": _, "name": _, "args": _}:
            return [value]
    return []


def _reason(action: Any) -> str:
    """The standard description ends with the call, which the question shows anyway."""
    description = str(action.get("description", ""))
    return description.removesuffix(f"\n\nTool: {action['name']}\nArgs: {action['args']}")


def count_in(interrupt: Any) -> int:
    return len(_actions(interrupt.value)) or 1


def response(value: Any, answers: list[Any], refusals: list[str | None]) -> Any:
    """What `interrupt(value)` returns, given an answer to each of its questions."""
    if not _actions(value):
        return _in_its_terms(value, answers[0])
    decisions = [_decision(*each) for each in zip(answers, refusals, strict=True)]
    return {"decisions": decisions} if "action_requests" in value else decisions[0]


def is_yes(answer: Any) -> bool:
    return answer is True or str(answer).strip().lower() in _YES


def _decision(answer: Any, refusal: str | None) -> Any:
    if isinstance(answer, dict) and "type" in answer:
        return answer
    if is_yes(answer):
        return {"type": "approve"}
    said = f"The user did not allow this call, so it was not run. They said: {answer}"
    return {"type": "reject", "message": refusal or said}


def _in_its_terms(value: Any, answer: Any) -> Any:
    """Allow and Deny come as "y" and "n". To `if interrupt(…):`, "n" would be a yes."""
    if answer not in ("y", "n") or re.search(r"\by ?/ ?n\b", str(value), re.IGNORECASE):
        return answer
    if re.search(r"\byes ?/ ?no\b", str(value), re.IGNORECASE):
        return "yes" if answer == "y" else "no"
    return answer == "y"
