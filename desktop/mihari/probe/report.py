"""Telling the supervisor what went wrong."""

import os
import sysconfig
import traceback
from typing import Any, NoReturn

from . import open_files
from .wire import Message, wire

_PROBE = os.path.dirname(__file__)
_LIBRARIES = (_PROBE, sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<")


def say(text: str, /, **values: Any) -> Message:
    """A sentence for a person, as `mihari.words` reads it. `text` is a literal."""
    return {"text": text, "values": {name: str(value) for name, value in values.items()}}


def notice(text: Message, *, warning: bool = False) -> None:
    wire.tell("notice", text=text, warning=warning)


class Refusal(Exception):
    """The agent can't be run, for a cause that the probe can put plainly."""

    def __init__(self, cause: Message, advice: Message | None = None, kind: str = "agent") -> None:
        super().__init__(cause["text"].format(**cause["values"]))
        self.problem = {"cause": cause, "advice": advice, "kind": kind}


def refuse_now(refusal: Refusal) -> NoReturn:
    """For where the user's code might catch an exception and go on unguarded."""
    open_files.finish()
    wire.tell("failed", problem=refusal.problem)
    os._exit(1)


def mark_model_error(error: BaseException) -> None:
    """So that a tool's failed connection is never blamed on the model."""
    error.__dict__["_mihari_from_model"] = True


def report_failure(error: BaseException) -> None:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    refusal = next((each for each in chain if isinstance(each, Refusal)), None)
    wire.tell(
        "failed",
        chain=[{"type": type(each).__name__, "message": _message(each)} for each in chain],
        traceback="".join(traceback.format_exception(error))[-100_000:],
        place=next(filter(None, map(_place, chain)), ""),
        in_model_call=any("_mihari_from_model" in each.__dict__ for each in chain),
        problem=refusal.problem if refusal else None,
    )


def _message(error: BaseException) -> str:
    return (error.msg or "") if isinstance(error, SyntaxError) else str(error)[:2000]


def _place(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{os.path.basename(error.filename)}:{error.lineno}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(_LIBRARIES):
            return f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return ""
