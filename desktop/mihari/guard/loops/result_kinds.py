"""What kind of answer a result is, from its flags and its wording (English and Japanese)."""

import re
from enum import Enum, auto

from mihari.guard.loops.steps import Step

_HEAD = 120  # a result announces a failure at its start; further in, it only quotes one
BRIEF = 400  # a longer result is content, not a status
_TERSE = 40  # a shorter one may well be the right answer to many questions

NONE_FOUND = re.compile(r"no (?:[\w-]+ ){1,4}(?:found|detected)|検出されません")
FAILURE = re.compile(
    r"(?:error|exception)\b|\b(?:fail(?:ed|ure|s)?|fatal|traceback|invalid|unable|cannot|denied"
    r"|unknown|unavailable|unauthori[sz]ed|forbidden|refused|rejected|missing|timed out|timeout"
    r"|incorrect|wrong|unsupported|unrecogni[sz]ed|insufficient|expired|bad (?:request|gateway)"
    r"|not(?:\b|_?found)|nothing (?:found|happen\w+)|empty (?:set|result)|0 (?:results|hits)"
    r"|0 rows(?! affected)"
    r"|no (?:such|results?|match\w*|data|records?|rows|relevant|\w+ (?:\w+ )?(?:found|available))"
    r"|try again|(?:success|ok|found)\W+false"
    r"|(?:http[/\d.]*|status(?:[ _]?code)?|response)\W{1,4}[45]\d\d\b"
    r"|(?:exit|return)[ _]?(?:code|status)\W{1,4}[1-9])(?![a-z])|n['’]t\b"
    r"|エラー|失敗|ません|できな|見つからな|無効|不正|拒否|該当なし|タイムアウト|(?<!\d)0 ?件"
)
OUTRIGHT_FAILURE = re.compile(r"error\b|exception\b|failed|timed out|エラー|失敗")
ERROR_FIELD = re.compile(r"""["']error["']: ?(?:\{\s*["']|["']\w)""")
RAISED = re.compile(r"[\w.]+(?:error|exception): ")
# 400 and 500 on their own are as likely to be an amount.
BARE_STATUS = re.compile(r"4(?:0[1345]|09|10|22)|50[234]")

# Finding none of these is good news.
_TROUBLE = (
    r"(?:error|fail|issue|problem|warning|conflict|violation|vulnerab|threat|virus|malware"
    r"|bug|typo|leak|offen[sc]e|anomal|duplicate|difference|change|finding|broken)\w*"
)
_TROUBLE_JA = (
    "(?:エラー|失敗|問題|異常|警告|競合|違反|脆弱性|脅威|不具合|不備|誤り|ミス|重複|差分|変更)"
)
ALL_CLEAR = re.compile(
    r"(?:(?<![\w./-])(?:no|0|zero|without|none of the)"
    r"|(?:did not|didn['’]t) (?:find|detect)(?: any)?)"
    rf" (?:(?!such |to )[a-z-]+ ){{0,2}}{_TROUBLE}(?: (?:\w+ ){{0,2}}found)?"
    r"|nothing to \w+|up[ -]to[ -]date|(?:checks|tests) passed|is valid|not vulnerable"
    r"|(?:exit|return)[ _]?(?:code|status)\W{1,4}0"
    rf"|{_TROUBLE_JA}(?:点|箇所)?[はがも:： ]*(?:特に)?"
    r"(?:なし|0 ?件|(?:あり|ござい|見つかり|見当たり|(?:検出|確認)され|認められ)ません)"
)
EMPTY_TROUBLE_FIELD = re.compile(rf"{_TROUBLE}\W{{1,4}}(?:null|none|false|0\b|\[\]|\"\")")
SUCCESS = re.compile(
    r"\b(?:ok|success\w*|done|sent|saved|written|wrote|created|updated|deleted|added|edited)\b"
    r"|(?<!失敗)しました|完了|成功"
)
YES_OR_NO = re.compile(r"\W*(?:\w+\W+)?(?:true|false|yes|no|[01])\W*")

RUNNING = re.compile(
    r"(?:\b|_(?=in_progress))(?:running|pending|queued|processing|in[ _-]?progress|starting"
    r"|building|waiting|please wait|no \w+ yet|not (?:yet )?(?:ready|finished|done|complete)"
    r"|(?:done|ready|finished|completed?)\W{1,4}false)"
    r"|(?:実行|処理|進行|待機|準備)中|まだ(?:完了|終|ありません)|お待ちください"
)
# Any verb will do, if the whole answer is that it is going on.
ONGOING = re.compile(
    r"\W*(?:still )?(?!\w*thing|missing)[a-z]{4,}ing(?:\W*|[\w ]*(?:\.\.\.|…))"
    r"|.+[^\x00-\x7f]中(?:です)?\W*"
)
STATUS_FIELD = re.compile(r"(?:stat(?:us|e)|phase)\W{1,4}")
RUNNING_FIELD = re.compile(rf"stat(?:us|e)\W{{1,4}}[a-z]*?(?:{RUNNING.pattern})")
FINISHED = re.compile(
    rf"(?:^\W*|{STATUS_FIELD.pattern})(?:[a-z]+_)?(?:done|complete|finished|succe|完了)(?!\W+false)"
)
NOT_UP = re.compile(r"connection refused|unavailable|\b50[23]\b|接続でき")
THROTTLED = re.compile(
    r"rate[ _-]?limit|too many requests|throttl|retry[ _-]after|レート制限|リクエストが多すぎ"
    r"|429(?:(?<=^429)$|(?<=\[429)\])|しばらく(?:して|待って)から"
)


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
    """Classify a result. `values` are the arguments' values, and `text` is normalized."""
    if step.denied or step.blocked:
        return Kind.REFUSED
    brief = len(text) <= BRIEF
    if (brief or step.error) and THROTTLED.search(text, 0, BRIEF):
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
    success = SUCCESS.search(head)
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
    """Whether a search found nothing. From an action, silence is how success looks."""
    if _NO_ITEMS.fullmatch(text):
        return not (_ACTS.search(tool) or _INSPECTS.search(tool) or any(map(_ACTS.match, values)))
    if text in _BLANK or (len(text) <= _HEAD and _NO_ITEMS_INSIDE.fullmatch(text)):
        return bool(_ASKS.search(tool)) and not (_ACTS.search(tool) or _INSPECTS.search(tool))
    return False


def _failure_at(tool: str, head: str, values: list[str]) -> re.Match[str] | None:
    if not FAILURE.search(head):
        return None
    for value in values:
        if len(value) > len("error"):  # the echo of a subject or a file name is not a verdict
            head = head.replace(value, " " * len(value))
    good_news = [EMPTY_TROUBLE_FIELD]
    if "search" not in tool:  # a search for issues hopes to find some
        good_news.append(ALL_CLEAR)
    if _INSPECTS.search(tool):
        good_news.append(NONE_FOUND)
    for phrase in good_news:
        head = phrase.sub(lambda found: " " * len(found[0]), head)
    return FAILURE.search(head)


def _is_running(text: str, failure: re.Match[str] | None) -> bool:
    if "stat" in text and RUNNING_FIELD.search(text):
        return not failure or len(text) > BRIEF or _runs_before(text, failure)
    if len(text) > BRIEF:
        return False
    if failure:
        return not OUTRIGHT_FAILURE.search(failure.string) and _runs_before(text, failure)
    return bool(RUNNING.search(text) or (len(text) < _TERSE and ONGOING.fullmatch(text)))


def _runs_before(text: str, failure: re.Match[str]) -> bool:
    running = RUNNING.search(text)
    return running is not None and running.start() <= failure.start()


def _is_shaped_as_failure(text: str) -> bool:
    """A bare HTTP status, an error field, or output that ends in an exception."""
    return bool(
        BARE_STATUS.fullmatch(text)
        or (len(text) <= BRIEF and ERROR_FIELD.search(text))
        or RAISED.match(text, text.rfind("\n") + 1)
    )


def _is_all_clear(tool: str, head: str) -> bool:
    return bool(_INSPECTS.search(tool) or ALL_CLEAR.search(head))


def _answers_a_question(tool: str, values: list[str], text: str) -> bool:
    """Whether the call was a query in free text, where one short answer means one question."""
    query = max(values, key=len, default="")
    return bool(
        (query.startswith("select ") or (_QUERIES.search(tool) and _FREE_TEXT.search(query)))
        and text not in _BLANK
        and not YES_OR_NO.fullmatch(text)
    )
