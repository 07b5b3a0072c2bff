"""A person's no as a word. To `if interrupt(…):`, a plain "n" would be a yes.

The serializer would make it a plain string again, so it is stored with a mark.
"""

import copy
from collections.abc import Callable
from typing import Any

from langgraph.types import Send

MARK = "\0mihari-no:"


class _No(str):
    def __bool__(self) -> bool:
        return False


def false_if_no(answer: Any) -> Any:
    return _No(answer) if answer in ("n", "no") else answer


def marked(value: Any) -> Any:
    return _with_words(value, lambda word: MARK + word if isinstance(word, _No) else word)


def unmarked(value: Any) -> Any:
    return _with_words(
        value, lambda word: _No(word[len(MARK) :]) if word.startswith(MARK) else word
    )


def _with_words(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if type(value) is dict:
        return {key: _with_words(each, change) for key, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_words(each, change) for each in value)
    if isinstance(value, Send):
        value = copy.copy(value)
        value.arg = _with_words(value.arg, change)
    return value
