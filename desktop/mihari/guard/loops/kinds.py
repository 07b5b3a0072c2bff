"""What kind of answer a result is, from its flags and its wording (English and Japanese)."""

import re
from enum import Enum, auto

from mihari.guard.loops import wording
from mihari.guard.loops.steps import Step

_HEAD = 120  # a result announces a failure at its start; further in, it only quotes one
BRIEF = 400  # a longer result is content, not a status
_TERSE = 40  # a shorter one may well be the right answer to many questions


class Kind(Enum):
    CONTENT = auto()
    RECEIPT = auto()  # the call worked, and other calls may rightly get the same words
    FAILURE = auto()
    EMPTY = auto()
    REFUSED = auto()
    RUNNING = auto()
    THROTTLED = auto()


_BLANK = frozenset({"", "none", "null", "{}", '""', "()"})
_NO_ITEMS = re.compile(r"(?:\w*\()?\[\s*\](?:,[^\[]{0,40})?\)?")
_NO_ITEMS_INSIDE = re.compile(r"\{[^\[]*\[\s*\][^\[]*\}")
_ASKS = re.compile(r"search|find|look_?up|query|grep|fetch|retrieve|(?<![a-z])(?:get|list|read)")
_ACTS = re.compile(
    r"(?<![a-z])(?:write|send|create|update|delete|insert|add|set|save|post|move|notify|upload)"
)
_QUERIES = re.compile(r"search|query|retrieve|(?<![a-z])ask")
_FREE_TEXT = re.compile(r" \S+ |[ぁ-ん]")
_INSPECTS = re.compile(r"lint|scan|audit|detect|check$|check_?(?:file|code)")


def kind_of(step: Step, values: list[str], text: str) -> Kind:
    """`values` are the arguments' values and `text` the steady form of the result."""
    if step.denied or step.blocked:
        return Kind.REFUSED
    brief = len(text) <= BRIEF
    if (brief or step.error) and wording.THROTTLED.search(text, 0, BRIEF):
        return Kind.THROTTLED
    if step.error:
        return Kind.FAILURE
    tool = step.tool.lower()
    if _is_empty(tool, values, text):
        return Kind.EMPTY
    head = text[:_HEAD] if brief else text[:_HEAD].lstrip("{\n").partition("\n")[0]
    failure = _failure_at(tool, head, values)
    if _is_running(text, failure):
        return Kind.RUNNING
    # Of words of several kinds the first decides, but a search that ran well may still miss.
    success = wording.SUCCESS.search(head)
    if failure and (not success or failure.start() <= success.end() or _ASKS.search(tool)):
        return Kind.FAILURE
    if _is_shaped_as_failure(text):
        return Kind.FAILURE
    if success or (len(text) < _TERSE and not _answers_a_question(tool, values, text)):
        return Kind.RECEIPT
    if _ACTS.search(tool) or (brief and _is_all_clear(tool, head)):
        return Kind.RECEIPT
    return Kind.CONTENT


def _is_empty(tool: str, values: list[str], text: str) -> bool:
    """Silence from a search is a miss; from an action or an inspection it is how success looks."""
    if _NO_ITEMS.fullmatch(text):
        return not (_ACTS.search(tool) or _INSPECTS.search(tool) or any(map(_ACTS.match, values)))
    if text in _BLANK or (len(text) <= _HEAD and _NO_ITEMS_INSIDE.fullmatch(text)):
        return bool(_ASKS.search(tool)) and not (_ACTS.search(tool) or _INSPECTS.search(tool))
    return False


def _failure_at(tool: str, head: str, values: list[str]) -> re.Match[str] | None:
    if not wording.FAILURE.search(head):
        return None
    for value in values:
        if len(value) > len("error"):  # the echo of a subject or a file name is not a verdict
            head = head.replace(value, " " * len(value))
    good_news = [wording.EMPTY_TROUBLE_FIELD]
    if "search" not in tool:  # a search for issues hopes to find some
        good_news.append(wording.ALL_CLEAR)
    if _INSPECTS.search(tool):
        good_news.append(wording.NONE_FOUND)
    for phrase in good_news:
        head = phrase.sub(lambda found: " " * len(found[0]), head)
    return wording.FAILURE.search(head)


def _is_running(text: str, failure: re.Match[str] | None) -> bool:
    if "stat" in text and wording.RUNNING_FIELD.search(text):
        return not failure or len(text) > BRIEF or _runs_before(text, failure)
    if len(text) > BRIEF:
        return False
    if failure:
        return not wording.OUTRIGHT_FAILURE.search(failure.string) and _runs_before(text, failure)
    return bool(
        wording.RUNNING.search(text) or (len(text) < _TERSE and wording.ONGOING.fullmatch(text))
    )


def _runs_before(text: str, failure: re.Match[str]) -> bool:
    running = wording.RUNNING.search(text)
    return running is not None and running.start() <= failure.start()


def _is_shaped_as_failure(text: str) -> bool:
    """A bare HTTP status, an error field, or output that ends in an exception."""
    return bool(
        wording.BARE_STATUS.fullmatch(text)
        or (len(text) <= BRIEF and wording.ERROR_FIELD.search(text))
        or wording.RAISED.match(text, text.rfind("\n") + 1)
    )


def _is_all_clear(tool: str, head: str) -> bool:
    return bool(_INSPECTS.search(tool) or wording.ALL_CLEAR.search(head))


def _answers_a_question(tool: str, values: list[str], text: str) -> bool:
    """Many items share a short answer, but queries in free text that do are one question."""
    query = max(values, key=len, default="")
    return bool(
        (query.startswith("select ") or (_QUERIES.search(tool) and _FREE_TEXT.search(query)))
        and text not in _BLANK
        and not wording.YES_OR_NO.fullmatch(text)
    )
