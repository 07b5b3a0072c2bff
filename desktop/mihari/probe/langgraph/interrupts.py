"""Which questions a LangGraph interrupt holds, and what a person's answers mean to it."""

import re
from collections.abc import Sequence

from langgraph import errors
from langgraph.types import Interrupt

from ..kit import questions
from ..kit.falsy_answer import falsy
from ..kit.questions import Interruption
from ..langchain.tool_inputs import schema_of, tools_of
from ..protocol import Answer, Json
from . import inbox
from .graph_call import GraphCall
from .runs import Run

_REVIEW = "human_in_the_loop"
_DECISIONS = ("approve", "edit", "reject", "respond")


def note(run: Run, interrupts: Sequence[Interrupt], node: str) -> None:
    """The run has raised these, and will end once its step has."""
    for each in interrupts:
        run.questions[each.id] = run.raised_below.get(each.id) or _questions_in(each, run, node)
    run.suspend()
    if run.outer:
        run.outer.raised_below.update(run.questions)
    if not run.is_nested:
        questions.pending[hash(run.thread)] = [q for group in run.questions.values() for q in group]


def note_in_tool(run: Run, call: GraphCall, interrupts: Sequence[Interrupt]) -> None:
    for each in interrupts:
        own = Interruption(each, each.id, call.tool, each.value, call.turn, call.agent, call)
        run.raised_below.setdefault(each.id, [own])


def _questions_in(interrupt: Interrupt, run: Run, node: str) -> list[Interruption]:
    """The human-in-the-loop middleware asks about several calls at once. Each gets its own."""
    turn, id = run.scope.turn, interrupt.id
    found: list[Interruption] = []
    for action in _actions(interrupt.value):
        key, taken = action.get("tool_call_id"), [each.call for each in found]
        question = Interruption(action, id, _REVIEW, action, turn, run.label)
        if call := run.step_calls.find(key, action["name"], action["args"], taken):
            call.tool, call.args = action["name"], action["args"]
            if tool := tools_of(run.loop).get(call.tool):
                call.schema, call.description = schema_of(tool), tool.description
            question.call, question.gates, question.reason = call, True, _reason(action)
            question.choices = _decisions(interrupt, call.tool)
        found.append(question)
    for request in inbox.requests_in(interrupt.value):
        name, args = inbox.action_of(request)
        question = Interruption(
            request, id, name or node, inbox.reason_of(request), turn, run.label
        )
        if call := run.step_calls.find(None, name, args, [each.call for each in found]):
            call.tool, call.args = name, args
            question.call, question.gates = call, True
        question.choices = inbox.decisions_of(request)
        found.append(question)
    return found or [Interruption(interrupt, id, node, interrupt.value, turn, run.label)]


def _actions(value: Json) -> list[Json]:
    match value:
        case {"action_requests": list(actions), "review_configs": list()}:
            return actions if all({"name", "args"} <= set(each) for each in actions) else []
        case {"type": "tool_approval", "tool_call_id": _, "name": _, "args": _}:
            return [value]
    return []


def _decisions(interrupt: Interrupt, tool: str) -> tuple[str, ...]:
    for config in interrupt.value.get("review_configs", []):
        if config.get("action_name") == tool:
            return tuple(config.get("allowed_decisions", _DECISIONS))
    schema = str(getattr(interrupt, "response_schema", ""))
    return tuple(each for each in _DECISIONS if f"'const': '{each}'" in schema) or _DECISIONS


def _reason(action: Json) -> str:
    """The standard description ends with the call, which the question shows anyway."""
    description = str(action.get("description", ""))
    return description.removesuffix(f"\n\nTool: {action['name']}\nArgs: {action['args']}")


def count_in(interrupt: Interrupt) -> int:
    return len(_actions(interrupt.value) or inbox.requests_in(interrupt.value)) or 1


def response(value: Json, answers: list[Answer]) -> Json:
    """What `interrupt(value)` returns, given the answer to each of its questions."""
    if requests := inbox.requests_in(value):
        return list(map(inbox.response, requests, answers))
    if not _actions(value):
        answer = _in_its_terms(value, answers[0].standard_value)
        return falsy(answer) if answers[0].is_no else answer
    decisions = list(map(_decision, answers))
    return {"decisions": decisions} if "action_requests" in value else decisions[0]


def _decision(answer: Answer) -> Json:
    given = answer.value
    if answer.verdict != "deny" and isinstance(given, dict) and given.get("type") in _DECISIONS:
        return given
    if answer.verdict == "allow":
        return {"type": "approve"}
    return {"type": "reject", "message": answer.refusal or answer.remark}


def _in_its_terms(value: Json, answer: Json) -> Json:
    """Turn "y" and "n" into what the question offers: those, "yes" and "no", or booleans."""
    if answer not in ("y", "n") or re.search(r"\by ?/ ?n\b", str(value), re.IGNORECASE):
        return answer
    if re.search(r"\byes ?/ ?no\b", str(value), re.IGNORECASE):
        return "yes" if answer == "y" else "no"
    return answer == "y"


def why_unfit(error: Exception) -> str | None:
    """Why an answer doesn't fit the interrupt's `response_schema`, if that is the error."""
    is_unfit = getattr(errors, "is_invalid_resume", None)  # From LangGraph 1.3 on.
    if not (is_unfit and is_unfit(error)):
        return None
    faults = error.errors()  # type: ignore[attr-defined]
    return "; ".join(": ".join([*map(str, each["loc"]), each["msg"]]) for each in faults)
