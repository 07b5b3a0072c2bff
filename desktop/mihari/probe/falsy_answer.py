"""A person's no as text that tests as false. To `if interrupt(…):`, a plain "n" would be a yes."""

import copy
from collections.abc import Callable
from typing import Any

MARK = "\0mihari-no:"
"""Stands before a stored no, which a serializer would make a plain string again."""


class No(str):
    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return self


def _staying_false(name: str) -> Callable[..., No]:
    return lambda self, *args: No(getattr(str, name)(self, *args))


for _name in ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "capitalize"):
    setattr(No, _name, _staying_false(_name))


def as_no(answer: Any) -> Any:
    return No(answer) if isinstance(answer, str) else answer


def restored_answer(answer: Any) -> Any:
    """Older journals hold Deny's own words with no mark."""
    return No(answer) if answer in ("n", "no") else unmarked(answer)


def marked(value: Any) -> Any:
    return with_texts(value, lambda text: MARK + text if isinstance(text, No) else text)


def unmarked(value: Any) -> Any:
    return with_texts(value, lambda text: No(text[len(MARK) :]) if text.startswith(MARK) else text)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a value in which each string is changed."""
    if isinstance(value, str):
        return change(value)
    if type(value) is dict:
        return {key: with_texts(each, change) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(with_texts(each, change) for each in value)
    if type(value).__name__ == "Send":  # LangGraph's, which carries a node's input.
        value = copy.copy(value)
        value.arg = with_texts(value.arg, change)
    return value
