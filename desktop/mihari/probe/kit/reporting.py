"""Telling the supervisor what went wrong."""

import os
import traceback
from typing import Literal, NoReturn

from .. import open_files
from .. import protocol as p
from ..wire import wire
from .user_code import is_own_file

_FROM_MODEL = "_mihari_from_model"


def say(text: str, /, **values: object) -> p.Sentence:
    """A sentence for a person. `text` is a literal, so that it can be translated."""
    return p.Sentence(text, {name: str(value) for name, value in values.items()})


def notice(text: p.Sentence, *, warning: bool = False) -> None:
    wire.tell(p.Notice(text, warning))


class CannotRun(Exception):
    """The agent can't be run, for a cause that the probe can put plainly."""

    def __init__(
        self,
        cause: p.Sentence,
        advice: p.Sentence | None = None,
        kind: Literal["agent", "input"] = "agent",
    ) -> None:
        super().__init__(cause.text.format(**cause.values))
        self.problem = p.Problem(cause, advice, kind)


def end_run(cause: p.Sentence, advice: p.Sentence) -> NoReturn:
    """Exit at once, where the user's code might catch an exception and go on unguarded."""
    open_files.finish()
    try:
        wire.tell(p.Failed(problem=p.Problem(cause, advice), ends_run=True))
    finally:
        os._exit(1)


def mark_model_error(error: BaseException) -> None:
    """Mark an error as the model's, so that a tool's failed connection is not blamed on it."""
    error.__dict__[_FROM_MODEL] = True


def report_failure(error: BaseException) -> None:
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    failed = p.Failed(
        chain=[p.Raised(type(each).__name__, _message(each)) for each in chain],
        traceback="".join(traceback.format_exception(error))[-100_000:],
        place=next(filter(None, map(_place, chain)), ""),
        in_model_call=any(_FROM_MODEL in each.__dict__ for each in chain),
        problem=next((each.problem for each in chain if isinstance(each, CannotRun)), None),
    )
    wire.tell(failed)


def _message(error: BaseException) -> str:
    return (error.msg or "") if isinstance(error, SyntaxError) else str(error)[:2000]


def _place(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{os.path.basename(error.filename)}:{error.lineno}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if is_own_file(frame.filename):
            return f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return ""
