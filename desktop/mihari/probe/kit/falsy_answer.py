"""A person's no as text that tests as false. To `if interrupt(…):`, a plain "n" would be a yes.

A serializer or a validator makes it a plain string again. So the texts that were a no are kept,
and an adapter passes what comes back from either through `with_false_noes`.
"""

import copy
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_CARRIERS = ("langchain_", "openai.", "anthropic.", "strands.models.", "strands.event_loop.")
"""Modules that only carry text to a model. Their `content or ""` must not drop a no's words."""

_noes: set[str] = set()


class No(str):
    def __bool__(self) -> bool:
        return str(sys._getframe(1).f_globals.get("__name__")).startswith(_CARRIERS)

    def __str__(self) -> str:
        return self


def _staying_false(name: str) -> Callable[..., No]:
    return lambda self, *args: No(getattr(str, name)(self, *args))


for _name in ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "capitalize"):
    setattr(No, _name, _staying_false(_name))


def falsy(value: object) -> object:
    return No(value) if isinstance(value, str) else value


def remember_no(answer: object) -> None:
    """Note the text of a no. An adapter may pass it on as "n" or "no", so those count too."""
    _noes.update(("n", "no"))
    if isinstance(answer, str):
        _noes.add(_normal(answer))


def with_false_noes(value: T) -> T:
    """The value, with each text in it that a person has given as a no made false."""
    if not _noes:
        return value
    longest = max(map(len, _noes)) + 100  # Spares copying a long text to compare it.
    return with_texts(
        value, lambda text: No(text) if len(text) < longest and _normal(text) in _noes else text
    )


def _normal(text: str) -> str:
    return str.lower(str.strip(text))


def with_texts(value: T, change: Callable[[str], str]) -> T:
    """A copy of a value in which each string is changed."""
    changed: Any = value
    if type(value) is str:
        changed = change(changed)
    elif type(value) is dict:
        changed = {key: with_texts(each, change) for key, each in changed.items()}
    elif type(value) in (list, tuple):
        changed = type(changed)(with_texts(each, change) for each in changed)
    elif type(value).__name__ == "Send":  # LangGraph's, which carries a node's input.
        changed = copy.copy(value)
        changed.arg = with_texts(changed.arg, change)
    result: T = changed
    return result
