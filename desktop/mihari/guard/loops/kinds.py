"""What kind of answer a result is, from its flags and its wording (English and Japanese)."""

import re
from enum import Enum, auto

from mihari.guard.loops.steps import Step

_HEAD = 120  # a result announces a failure at its start; further in, it only quotes one
_BRIEF = 400  # a longer result is content, not a status


class Kind(Enum):
    CONTENT = auto()
    RECEIPT = auto()  # an action was carried out, and there is little to say
    FAILURE = auto()
    EMPTY = auto()
    REFUSED = auto()
    RUNNING = auto()
    THROTTLED = auto()


_FAILURE = re.compile(
    r"(?:error|exception)\b|\b(?:fail(?:ed|ure|s)?|fatal|traceback|invalid|unable|cannot|denied"
    r"|unknown|unavailable|unauthori[sz]ed|forbidden|refused|rejected|missing|timed out|timeout"
    r"|incorrect|wrong|unsupported|unrecogni[sz]ed|not|nothing (?:found|happen\w+)|try again"
    r"|no (?:such|results?|match\w*|data|records?|\w+ (?:\w+ )?(?:found|available))|0 results"
    r"|(?:success|ok|found)\W+false)\b|n't\b"
    r"|エラー|失敗|ません|できな|見つからな|無効|不正|拒否|該当なし|タイムアウト|(?<!\d)0 ?件"
)
_NO_FAILURE = re.compile(
    r"\b(?:no|0|without) (?:errors?|fail\w+)|(?:error|fail)\w*\W{1,4}(?:null|none|false|0\b|\[\]|\"\")"
    r"|(?:エラー|問題)(?:なし|は?ありません)"
)
_RUNNING = re.compile(
    r"\b(?:running|pending|queued|processing|in[ _-]progress|waiting|starting|building"
    r"|not (?:yet )?(?:ready|finished|done|complete))|(?:実行|処理|進行|待機|準備)中"
)
_THROTTLED = re.compile(
    r"rate[ _-]?limit|too many requests|throttl|retry[ _-]after|レート制限|リクエストが多すぎ"
)
_RECEIPT = re.compile(
    r"\b(?:ok|success\w*|done|sent|saved|written|wrote|created|updated|deleted|added|edited)\b"
    r"|しました|完了|成功"
)
_NO_ITEMS = re.compile(r"(?:\w*\(|\{\W*\w+\W+)?\[\s*\](?:[^\[{]{0,40})")
_BLANK = frozenset({"", "none", "null", "{}", '""', "()"})
_ASKS = re.compile(r"search|find|look_?up|query|grep|fetch|retrieve|(?:^|[\W_])(?:get|list|read)")


def kind_of(step: Step, text: str) -> Kind:
    """`text` is the steady form of the step's result."""
    if step.denied or step.blocked:
        return Kind.REFUSED
    if text in _BLANK and not step.error:
        # Silence from a search is a miss; from anything else it is how success looks.
        return Kind.EMPTY if _ASKS.search(step.tool.lower()) else Kind.RECEIPT
    if _NO_ITEMS.fullmatch(text):
        return Kind.EMPTY
    brief = len(text) <= _BRIEF
    head = text[:_HEAD]
    failed = step.error or (_FAILURE.search(head) and _FAILURE.search(_NO_FAILURE.sub("", head)))
    if (brief or failed) and _THROTTLED.search(text, 0, _BRIEF):
        return Kind.THROTTLED
    if brief and not step.error and _RUNNING.search(text):
        return Kind.RUNNING
    if failed:
        return Kind.FAILURE
    return Kind.RECEIPT if len(text) < 40 or _RECEIPT.search(head) else Kind.CONTENT
