"""How results word a failure, an all-clear or a wait, in lower-case English and Japanese."""

import re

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
