"""What Mihari says to a model. It is in English; the model answers in the user's language."""

import json
from typing import Any

from mihari.session.state import Call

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
    because = f" Their reason: {reason}" if reason else ""
    return (
        "The user denied this action, so it was not carried out. "
        f"Do not retry it, and tell the user that it was not done.{because}"
    )


def edited(args: Any) -> str:
    shown = json.dumps(args, ensure_ascii=False)
    return f"[Supervisor] The user edited the arguments of this call. It ran with: {shown}"


def result_of_unfinished(call: Call) -> str:
    return UNKNOWN if call.outcome == "unknown" else call.result or CANCELLED
