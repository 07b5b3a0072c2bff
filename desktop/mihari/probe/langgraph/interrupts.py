"""Which questions a LangGraph interrupt holds, and what a person's answers mean to it."""

import re
from typing import Any

from langgraph import errors

from .. import people
from ..falsy_answer import No, as_no
from ..people import Interruption
from ..wire import Message
from .batches import GraphCall
from .runs import Run
from .tool_inputs import schema_of, tools_of

_REVIEW = "human_in_the_loop"
_DECISIONS = ("approve", "edit", "reject", "respond")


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
            questions[-1].gates = True
            call.tool, call.args = action["name"], action["args"]
            questions[-1].choices = _decisions(interrupt, call.tool)
            tool = tools_of(run.loop).get(call.tool)
            questions[-1].schema, call.description = (
                schema_of(tool),
                getattr(tool, "description", ""),
            )
    return questions or [Interruption(interrupt, id, node, interrupt.value, task, run.label)]


def _actions(value: Any) -> list[Any]:
    match value:
        case {"action_requests": list(actions), "review_configs": list()}:
            return actions if all({"name", "args"} <= set(each) for each in actions) else []
        case {"type": "tool_approval", "tool_call_id": _, "name": _, "args": _}:
            return [value]
    return []


def _decisions(interrupt: Any, tool: str) -> tuple[str, ...]:
    for config in interrupt.value.get("review_configs", []):
        if config.get("action_name") == tool:
            return tuple(config.get("allowed_decisions", _DECISIONS))
    schema = str(getattr(interrupt, "response_schema", ""))
    return tuple(each for each in _DECISIONS if f"'const': '{each}'" in schema) or _DECISIONS


def _reason(action: Any) -> str:
    """The standard description ends with the call, which the question shows anyway."""
    description = str(action.get("description", ""))
    return description.removesuffix(f"\n\nTool: {action['name']}\nArgs: {action['args']}")


def count_in(interrupt: Any) -> int:
    return len(_actions(interrupt.value)) or 1


def response(value: Any, answered: list[Interruption]) -> Any:
    """What `interrupt(value)` returns, now that each of its questions has a reply."""
    if not _actions(value):
        answer = _in_its_terms(value, answered[0].reply["standard"])
        return as_no(answer) if answered[0].reply["is_no"] else answer
    decisions = [_decision(each.reply) for each in answered]
    return {"decisions": decisions} if "action_requests" in value else decisions[0]


def _decision(reply: Message) -> Any:
    answer = reply["value"]
    if reply["verdict"] != "deny" and isinstance(answer, dict) and answer.get("type") in _DECISIONS:
        return answer
    if reply["verdict"] == "allow":
        return {"type": "approve"}
    return {"type": "reject", "message": reply["refusal"] or reply["remark"]}


def _in_its_terms(value: Any, answer: Any) -> Any:
    """Allow and Deny come as "y" and "n", which suit only a question that offers them."""
    if answer not in ("y", "n") or re.search(r"\by ?/ ?n\b", str(value), re.IGNORECASE):
        return answer
    if re.search(r"\byes ?/ ?no\b", str(value), re.IGNORECASE):
        return "yes" if answer == "y" else "no"
    return answer == "y"


def validated(validate: Any, adapter: Any, answer: Any) -> Any:
    """A `response_schema` would make a no into a plain string, which tests as true."""
    checked = validate(adapter, answer)
    return as_no(checked) if isinstance(answer, No) and type(checked) is str else checked


def why_unfit(error: Exception) -> str | None:
    """If it was raised for an answer that doesn't fit the interrupt's `response_schema`."""
    is_unfit = getattr(errors, "is_invalid_resume", None)  # From LangGraph 1.3 on.
    if not (is_unfit and is_unfit(error)):
        return None
    faults = error.errors()  # type: ignore[attr-defined]
    return "; ".join(": ".join([*map(str, each["loc"]), each["msg"]]) for each in faults)
