"""What Mihari says to a model. It is in English; the model answers in the user's language."""

import json
from collections.abc import Iterable
from typing import Any

from mihari.render.display import as_text, one_line
from mihari.session.answers import AskedQuestion
from mihari.session.question import CodeQuestion
from mihari.session.records import Answered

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


def refusal_in(asked: AskedQuestion) -> str | None:
    """What to tell the model, if a person said no to the agent's own question."""
    answer = asked.answer
    if answer is None or not asked.is_no:
        return None
    if answer.verdict == "text":
        return _quoted(asked, answer)
    if not asked.is_from_tool:
        return refusal(answer.note)
    # What the tool did about it, only its result can say.
    return (
        f"{_was_asked(asked)} by this tool, and said no.{_because(answer.note)} The tool then "
        "returned the result above. Tell the user that they declined, report as done only what "
        "that result shows, and do not retry."
    )


def latest_refusal(questions: Iterable[AskedQuestion]) -> str | None:
    return next(filter(None, map(refusal_in, reversed([*questions]))), None)


def remark_on(asked: AskedQuestion) -> str | None:
    """What to tell the model of an answer that is neither a yes nor a no."""
    answer = asked.answer
    return (
        _quoted(asked, answer) if answer and answer.verdict == "text" and not asked.is_no else None
    )


def _quoted(asked: AskedQuestion, answer: Answered) -> str | None:
    if isinstance(asked.question, CodeQuestion) and asked.question.free_text:
        return None  # The words are the tool's own result.
    return f"{_was_asked(asked)}, and answered: {as_text(answer.value)}"


def _was_asked(asked: AskedQuestion) -> str:
    return f'[Supervisor] The user was asked "{one_line(asked.question.text.english)}"'


def edited(args: Any) -> str:
    shown = json.dumps(args, ensure_ascii=False)
    return f"[Supervisor] The user edited the arguments of this call. It ran with: {shown}"


def overtaken(result: str) -> str:
    return f"{UNKNOWN} After the run was told to end, it returned: {result}"


def not_run(why: str, earlier_result: str | None) -> str:
    """The model gets one result for its request, however often the agent's code has tried it."""
    if earlier_result is None:
        return why
    result = one_line(earlier_result or UNKNOWN, _LONGEST_QUOTE)
    return (
        f"This call did run, and may have taken effect; tell the user so. It gave: {result}\n"
        f"The agent's code then tried it again. What follows is about that retry alone. {why}"
    )
