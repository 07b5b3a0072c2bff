"""What kind of answer a result is, from its flags and its wording (English and Japanese)."""

import re
from enum import Enum, auto

from mihari.guard.loops.steps import Step

_HEAD = 120  # a result announces a failure at its start; further in, it only quotes one
_BRIEF = 400  # a longer result is content, not a status
_TERSE = 40  # a shorter one may well be the right answer to many questions


class Kind(Enum):
    CONTENT = auto()
    RECEIPT = auto()  # the call worked, and other calls may rightly get the same words
    FAILURE = auto()
    EMPTY = auto()
    REFUSED = auto()
    RUNNING = auto()
    THROTTLED = auto()


_FAILURE = re.compile(
    r"(?:error|exception)\b|\b(?:fail(?:ed|ure|s)?|fatal|traceback|invalid|unable|cannot|denied"
    r"|unknown|unavailable|unauthori[sz]ed|forbidden|refused|rejected|missing|timed out|timeout"
    r"|incorrect|wrong|unsupported|unrecogni[sz]ed|not(?:\b|_?found)|nothing (?:found|happen\w+)"
    r"|no (?:such|results?|match\w*|data|records?|\w+ (?:\w+ )?(?:found|available))|0 results"
    r"|try again|(?:success|ok|found)\W+false)(?![a-z])|n['’]t\b"
    r"|エラー|失敗|ません|できな|見つからな|無効|不正|拒否|該当なし|タイムアウト|(?<!\d)0 ?件"
)
_NO_FAILURE = re.compile(
    r"\b(?:no|0|without) (?:errors?|fail\w+)|(?:エラー|問題)(?:なし|は?ありません)"
    r"|(?:error|fail)\w*\W{1,4}(?:null|none|false|0\b|\[\]|\"\")"
)
_SUCCESS = re.compile(
    r"\b(?:ok|success\w*|done|sent|saved|written|wrote|created|updated|deleted|added|edited)\b"
    r"|(?<!失敗)しました|完了|成功"
)
_RUNNING = re.compile(
    r"\b(?:running|pending|queued|processing|in[ _-]progress|waiting|starting|building"
    r"|not (?:yet )?(?:ready|finished|done|complete))"
    r"|(?:実行|処理|進行|待機|準備)中|まだ(?:完了|終)"
)
_RUNNING_FIELD = re.compile(rf"stat(?:us|e)\W{{1,4}}(?:{_RUNNING.pattern})")
_THROTTLED = re.compile(
    r"rate[ _-]?limit|too many requests|throttl|retry[ _-]after|レート制限|リクエストが多すぎ"
)
_BLANK = frozenset({"", "none", "null", "{}", '""', "()"})
_NO_ITEMS = re.compile(r"(?:\w*\()?\[\s*\](?:,[^\[]{0,40})?\)?")
_NO_ITEMS_INSIDE = re.compile(r"\{[^\[]*\[\s*\][^\[]*\}")
_ASKS = re.compile(r"search|find|look_?up|query|grep|fetch|retrieve|(?<![a-z])(?:get|list|read)")
_ACTS = re.compile(r"(?<![a-z])(?:write|send|create|update|delete|insert|add|set|save|post|move)")


def kind_of(step: Step, values: list[str], text: str) -> Kind:
    """`values` are the arguments' values and `text` the steady form of the result."""
    if step.denied or step.blocked:
        return Kind.REFUSED
    tool = step.tool.lower()
    if not step.error and _is_empty(tool, values, text):
        return Kind.EMPTY
    brief = len(text) <= _BRIEF
    head = text[:_HEAD] if brief else text[:_HEAD].lstrip("{\n").partition("\n")[0]
    failure = _failure_at(head, values)
    if (brief or step.error) and _THROTTLED.search(text, 0, _BRIEF):
        return Kind.THROTTLED
    running = (_RUNNING if brief else _RUNNING_FIELD).search(text)
    if step.error:
        return Kind.FAILURE
    # Of words of several kinds the first decides, but a search that ran well may still miss.
    if running and (failure is None or running.start() <= failure):
        return Kind.RUNNING
    success = _SUCCESS.search(head)
    if failure is not None and (not success or failure <= success.end() or _ASKS.search(tool)):
        return Kind.FAILURE
    return Kind.RECEIPT if success or len(text) < _TERSE or _ACTS.search(tool) else Kind.CONTENT


def _is_empty(tool: str, values: list[str], text: str) -> bool:
    """Silence from a search is a miss; from an action it is how success looks."""
    if _NO_ITEMS.fullmatch(text):
        return not (_ACTS.search(tool) or any(map(_ACTS.match, values)))
    if text in _BLANK or (len(text) <= _HEAD and _NO_ITEMS_INSIDE.fullmatch(text)):
        return bool(_ASKS.search(tool)) and not _ACTS.search(tool)
    return False


def _failure_at(head: str, values: list[str]) -> int | None:
    if not _FAILURE.search(head):
        return None
    for value in values:
        if len(value) > len("error"):  # the echo of a subject or a file name is not a verdict
            head = head.replace(value, " " * len(value))
    found = _FAILURE.search(_NO_FAILURE.sub(lambda denial: " " * len(denial[0]), head))
    return found.start() if found else None
