"""A person's reply as a decision of LangChain's human-in-the-loop middleware.

The middleware would fail the run on a decision that it doesn't take, so that is refused here.
"""

from typing import Any

import msgspec
from msgspec.structs import replace

from mihari.guard import replies
from mihari.guard.edits import check_edit
from mihari.session.options import Options
from mihari.session.question import Interrupt, Reply
from mihari.session.records import Answered
from mihari.words import MihariError


def interpret(review: Interrupt, reply: Reply) -> Answered:
    plain = replace(reply, args=None) if reply.verdict == "allow" else reply
    answered = replies.interpret(replace(review, choices=()), plain, Options())
    if reply.verdict == "text" and reply.text.lstrip().startswith("{"):
        return _decided(review, replies.typed_value(reply.text))
    if reply.verdict == "allow" and reply.args not in (None, review.args):
        return _decided(review, {"type": "edit", "edited_action": {"args": reply.args}})
    if ("approve" if answered.verdict == "allow" else "reject") not in review.choices:
        raise _not_taken(review)
    return answered


def _decided(review: Interrupt, decision: Any) -> Answered:
    if not isinstance(decision, dict) or decision.get("type") not in review.choices:
        raise _not_taken(review)
    match decision:
        case {"type": "approve"}:
            return Answered(review.id, "allow", decision)
        case {"type": "reject"}:
            return Answered(review.id, "deny", "n", note=str(decision.get("message") or ""))
        case {"type": "respond", "message": str()}:
            return Answered(review.id, "text", decision)
        case {"type": "edit", "edited_action": {"args": args} as action} if (
            action.get("name", review.tool) == review.tool
        ):
            check_edit(args, review.schema)
            edit = {"type": "edit", "edited_action": {"name": review.tool, "args": args}}
            return Answered(review.id, "allow", edit, args=args)
    raise _not_taken(review)


def _not_taken(review: Interrupt) -> MihariError:
    forms: dict[str, dict[str, Any]] = {
        "edit": {"edited_action": {"name": review.tool, "args": review.args}},
        "respond": {"message": "…"},
    }
    taken = [msgspec.json.encode({"type": each} | forms.get(each, {})) for each in review.choices]
    return MihariError(
        "The agent doesn't take that decision. It takes: {decisions}",
        decisions=b" | ".join(taken).decode()[:1000],
    )
