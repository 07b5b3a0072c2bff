"""What a person's reply means, and what the agent's code receives for it."""

import re
import unicodedata
from typing import Any, Literal

import msgspec

from mihari.guard.edits import check_edit
from mihari.render.masking import MASK
from mihari.session.options import Options, Responses
from mihari.session.question import (
    Approval,
    CodeQuestion,
    Input,
    LimitQuestion,
    Question,
    Reply,
    Verdict,
)
from mihari.session.records import Answered
from mihari.words import MihariError

_YES = ("y", "yes", "allow", "approve", "はい")
_NO = ("n", "no", "deny", "いいえ")
_TRUST = ("t", "trust")
_HINT = re.compile(r"[(\[] ?([\w*]{1,12}(?: ?/ ?[\w*]{1,12}){1,7}) ?[)\]]")
_DATE_PARTS = {"yyyy", "yy", "mm", "dd"}


def _word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()


def means_trust(text: str) -> bool:
    return _word(text) in _TRUST


def verdict_of(text: str) -> Verdict:
    """What a typed word, or one of an input's choices, comes to."""
    if _word(text) in _YES + _TRUST:
        return "allow"
    return "deny" if _word(text) in _NO else "text"


def _meaning(reply: Reply) -> Verdict:
    return verdict_of(reply.text) if reply.verdict == "text" else reply.verdict


def hinted_choices(prompt: str) -> tuple[str, ...]:
    """The choices in a hint such as `(t/y/N)`. A capital only marks the default; `*` is no."""
    hints = _HINT.findall(unicodedata.normalize("NFKC", prompt[-500:]))
    words = [word.strip() for word in hints[-1].split("/")] if hints else []
    if _DATE_PARTS & {word.lower() for word in words}:
        return ()
    return tuple("n" if w == "*" else w.lower() if len(w) == 1 else w for w in words)


def is_yes_or_no(choices: tuple[str, ...]) -> bool:
    return {"allow", "deny"} <= set(map(verdict_of, choices))


def typed_value(text: str) -> Any:
    """What an interrupt receives for typed text: JSON if it is JSON, else the text."""
    try:
        value = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text
    return text if value is None else value  # To the SDK, None means unanswered.


def to_edited(question: Question, reply: Reply) -> Reply:
    """Make a yes from a terminal that showed the question's edit a yes to that edit."""
    if not question.is_edited or _meaning(reply) != "allow" or reply.args is not None:
        return reply
    return msgspec.structs.replace(reply, verdict="allow", args=question.edit)


def interpret(question: Question, reply: Reply, options: Options) -> Answered:
    match question:
        case Approval():
            return _to_approval(question, reply)
        case LimitQuestion():
            verdict = _meaning(reply)
            if verdict == "text":
                raise MihariError("Answer allow to raise the limit, or deny to end the work.")
            return Answered(question.id, verdict)
        case Input(is_secret=True):
            return Answered(question.id, "text" if reply.verdict == "text" else "deny", MASK)
        case _:
            return _to_code(question, reply, options.interrupts.get(question.name or ""))


def standard_value(question: CodeQuestion, answer: Answered, options: Options) -> Any:
    """An interrupt's answer, with any word for yes or no as Approve or Deny would send it."""
    responses = options.interrupts.get(question.name or "", Responses())
    return {"allow": responses.approve, "deny": responses.deny}.get(answer.verdict, answer.value)


def _to_approval(question: Approval, reply: Reply) -> Answered:
    verdict = _meaning(reply)
    if verdict != "allow":
        is_bare_no = reply.verdict == "text" and verdict == "deny"
        return Answered(question.id, "deny", note="" if is_bare_no else reply.text.strip())
    edited = reply.args if reply.args != question.args else None
    if edited is not None:
        check_edit(edited, question.schema)
    return Answered(question.id, "allow", args=edited)


def _to_code(question: CodeQuestion, reply: Reply, responses: Responses | None) -> Answered:
    if reply.args is not None or reply.rule or reply.always:
        raise MihariError("Only an approval takes edited arguments or a rule.")
    unoffered = question.choices and not _choice(question, _TRUST) and question.can_trust
    if reply.verdict == "text" and means_trust(reply.text) and unoffered:
        reply = Reply("allow", trust=True)
    if question.kind == "input" or responses is None:
        responses = Responses(_choice(question, _YES) or "y", _choice(question, _NO) or "n")
    trust: Literal["", "mihari", "agent"] = "mihari" if reply.trust else ""
    verdict, note = reply.verdict, ""
    if verdict == "deny":
        value, note = responses.deny, reply.text.strip()
    elif verdict == "allow":
        value = (reply.trust and _choice(question, _TRUST)) or responses.approve
    elif question.free_text:
        value = reply.text
    else:
        value = typed_value(reply.text) if question.kind == "interrupt" else reply.text
        verdict = _verdict_of_value(value, responses)
    if verdict == "allow" and isinstance(value, str) and means_trust(value):
        trust = "agent"
    if verdict != "allow" or not question.can_trust:
        trust = ""
    return Answered(question.id, verdict, value, note, trust=trust)


def _choice(question: CodeQuestion, meaning: tuple[str, ...]) -> str | None:
    return next((choice for choice in question.choices if _word(choice) in meaning), None)


def _verdict_of_value(value: Any, responses: Responses) -> Verdict:
    if value is True or value == responses.approve:
        return "allow"
    if value is False or value == responses.deny:
        return "deny"
    return verdict_of(value) if isinstance(value, str) else "text"
