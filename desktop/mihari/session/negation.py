"""Whether typed text opens with a no. That never allows anything: it only holds an action back."""

import re
import unicodedata

_OPENING = re.compile(
    r"(?:(?:oh|um+|hm+|well|actually|sorry|please|just|i|we|i'd|let's|absolutely|definitely"
    r"|certainly|of course|rather|better)\W+)*+"
    r"(?:n|no+|non|nope|nah|nay|negative|never|not|none|false|ng|don'?t|do not|deny|denied"
    r"|(?:reject|declin|refus|abort|disallow|cancell?)(?:e|ed)?"
    r"|stop|halt|skip|wait|hold (?:on|off))"
    r"(?![a-z0-9@_])"
    r"|(?:あ|ええと|えっと|すみません|ごめん(?:なさい)?|やっぱり|やはり|まだ|今は|絶対に?|ちょっと|\W)*+"
    r"(?:いいえ|いえ|いや|イヤ|嫌|ううん|ノー(?![ァ-ヶ])|無理|違[いう]|ちが[いう]|結構です|けっこうです|待って|まって)"
)
# Japanese says no at the end of a clause.
_IN_FIRST_CLAUSE = re.compile(
    r"[^。、,.!\n]*?(?:ないで|しない|しません|いらない|いりません|要らない|要りません|やめ|止め|だめ|ダメ|駄目"
    r"|中止|停止|禁止|拒否|却下|否認|不可|不要|不承認|キャンセル|ストップ|取り?消|見送)"
)


def opens_with_no(text: str) -> bool:
    opening = unicodedata.normalize("NFKC", text[:300]).lower().replace("’", "'")
    opening = re.sub(r"^[\W_]+", "", opening)
    return bool(_OPENING.match(opening) or _IN_FIRST_CLAUSE.match(opening))
