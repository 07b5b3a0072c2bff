"""What Mihari says to a model. It is in English; the model answers in the user's language."""

import json
from collections.abc import Iterable
from typing import Any

from mihari.session.display import as_text, one_line
from mihari.session.state import Asking, Call

_LONGEST_QUOTE = 2000

CONTINUE = "Continue with the task from where you stopped. You may use your tools again."

LAST_CALL = (
    "[Supervisor] This is your last turn for this prompt; no attempt follows. Give your final "
    "answer now, in the user's language: say what you tried, what you found, and what is still "
    "unknown. Do not promise to keep trying."
)
OVER = "The supervisor ended this task before it was finished."
NOT_WHILE_HALTED = "Not run: the supervisor has ended this task."
UNKNOWN = (
    "The outcome of this call is unknown: it was cut off while it ran, and may or may not "
    "have taken effect. Check before you do it again."
)
CANCELLED = "This call was cancelled before it was carried out."
DENIED_BY_RULE = (
    "Denied: the user's rules do not allow this call, so it was not run. "
    "Do not retry it, and tell the user that it was not done."
)


def through_tool(tool: str) -> str:
    return f"{LAST_CALL} Give it by calling {tool}."


def refusal(reason: str) -> str:
    return (
        "The user denied this action, so that was not carried out. "
        f"Do not retry it, and tell the user that it was not done.{_because(reason)}"
    )


def _because(reason: str) -> str:
    return f" Their reason: {reason}" if reason else ""


def about_answer(asking: Asking) -> dict[str, str | None]:
    """What to tell the model of a person's answer to the agent's own question, if anything.

    A `refusal` is always told, and a `remark` where the tool's result says nothing.
    """
    question, answer = asking.question, asking.answer
    is_plain_talk = answer and answer.verdict == "text" and question.free_text
    if answer is None or answer.verdict == "allow" or is_plain_talk:
        return {"refusal": None, "remark": None}
    asked = f'[Supervisor] The user was asked "{one_line(question.text.english)}"'
    if answer.verdict == "text":
        told = f"{asked}, and answered: {as_text(answer.value)}"
        return (
            {"refusal": told, "remark": None} if asking.is_no else {"refusal": None, "remark": told}
        )
    if not question.is_from_inside:
        return {"refusal": refusal(answer.note), "remark": None}
    # What the tool did about it, only its result can say.
    told = (
        f"{asked} by this tool, and said no.{_because(answer.note)} The tool then returned the "
        "result above. Tell the user that they declined, report as done only what that result "
        "shows, and do not retry."
    )
    return {"refusal": told, "remark": None}


def latest_refusal(askings: Iterable[Asking]) -> str | None:
    return next(filter(None, (about_answer(each)["refusal"] for each in [*askings][::-1])), None)


def edited(args: Any) -> str:
    shown = json.dumps(args, ensure_ascii=False)
    return f"[Supervisor] The user edited the arguments of this call. It ran with: {shown}"


def overtaken(result: str) -> str:
    return f"{UNKNOWN} After the run was told to end, it returned: {result}"


def not_run(call: Call, why: str) -> str:
    """The model gets one result for its request, however often the agent's code has tried it."""
    if call.earlier.result is None:
        return why
    result = one_line(call.earlier.result or UNKNOWN, _LONGEST_QUOTE)
    return (
        f"This call did run, and may have taken effect; tell the user so. It gave: {result}\n"
        f"The agent's code then tried it again. What follows is about that retry alone. {why}"
    )


def result_of_unfinished(call: Call) -> str:
    return UNKNOWN if call.outcome == "unknown" else call.result or not_run(call, CANCELLED)
