"""A person's reply as one of the responses that Agent Inbox's `HumanInterrupt` allows."""

from typing import Any

from msgspec.structs import replace

from mihari.guard import replies
from mihari.guard.edits import check_edit
from mihari.session.options import Options
from mihari.session.question import Interrupt, Reply
from mihari.session.records import Answered
from mihari.words import MihariError

_TYPES = {"approve": "accept", "edit": "edit", "respond": "response", "ignore": "ignore"}


def interpret(review: Interrupt, reply: Reply) -> Answered:
    if reply.verdict == "allow" and reply.args not in (None, review.args):
        return _edited(review, reply.args)
    typed = replies.typed_value(reply.text) if reply.verdict == "text" else None
    match typed[0] if isinstance(typed, list) and len(typed) == 1 else typed:
        case {"type": "accept"}:
            reply = Reply("allow")
        case {"type": "ignore"}:
            reply = Reply("deny")
        case {"type": "edit", "args": {"args": args}}:
            return _edited(review, args)
        case {"type": "response", "args": str(text)}:
            return _responded(review, text)
        case {"type": _}:
            raise _not_taken(review)
    answered = replies.interpret(replace(review, choices=()), replace(reply, args=None), Options())
    if answered.verdict == "text":
        return _responded(review, reply.text)
    if answered.verdict == "allow" and "approve" not in review.choices:
        if reply.verdict == "text":  # The agent asked something to which the answer is "yes".
            return _responded(review, reply.text)
        raise _not_taken(review)
    return answered


def _edited(review: Interrupt, args: Any) -> Answered:
    if "edit" not in review.choices:
        raise _not_taken(review)
    check_edit(args, review.schema)
    return Answered(review.id, "allow", {"type": "edit", "args": args}, args=args)


def _responded(review: Interrupt, text: str) -> Answered:
    if "respond" not in review.choices:
        raise _not_taken(review)
    return Answered(review.id, "text", {"type": "response", "args": text})


def _not_taken(review: Interrupt) -> MihariError:
    taken = ", ".join(_TYPES[each] for each in review.choices if each in _TYPES)
    return MihariError(
        "The agent doesn't take that decision. It takes: {decisions}", decisions=taken
    )
