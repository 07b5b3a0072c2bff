"""What a person said of a call still counts when the agent's code goes on, or makes it again."""

from mihari.guard.policy import Ruling
from mihari.session.display import brief_args
from mihari.session.state import Call, Session
from mihari.words import say


def undoes_an_edit(call: Call) -> bool:
    """A retry comes with the model's arguments, even if a person replaced them on the first try."""
    earlier = call.earlier
    if earlier.original_args is None or call.args == earlier.edited_args:
        return False
    is_chosen = any(each.answer and each.answer.args == call.args for each in call.askings)
    return call.args == earlier.original_args and not is_chosen


def reconsidered(ruling: Ruling, call: Call, session: Session) -> Ruling:
    """The ruling, unless the call must be put to the person whatever the rules allow."""
    if ruling.action == "deny":
        return ruling
    # A call that a node makes up has no id, by which a retry could be told from a new call.
    if any(map(call.is_like, session.objections)):
        return Ruling("ask", say("You denied or edited this same call, and it has come again."))
    if follows_a_no(call, session):
        return Ruling(
            "ask", say("You said no to the agent's question, and it still wants to run this.")
        )
    if call.earlier_args:
        why = say(
            "This step is being run again. Mihari can't tell whether this call is new, or repeats "
            "one that it made last time: {earlier}",
            earlier="; ".join(brief_args(each, 120) for each in call.earlier_args),
        )
        return Ruling("ask", why)
    if ruling.action == "allow" and _retries_a_review(call, session):
        return Ruling("ask", say("You approved this call once, and the agent is trying it again."))
    return ruling


def follows_a_no(call: Call, session: Session) -> bool:
    """A no to a hook's question about it, or to one that may be about any of the model's calls."""
    if any(each.question.gates and each.is_no for each in (*call.askings, *call.earlier.answered)):
        return True
    return not (call.by_code or call.has_started) and (call.parent, call.agent) in session.noes


def _retries_a_review(call: Call, session: Session) -> bool:
    """A retry skips the agent's own question, on which whoever allowed the tool relies."""
    was_reviewed = any(each.question.gates for each in call.earlier.answered)
    return was_reviewed and call.tool not in session.trusted_tools
