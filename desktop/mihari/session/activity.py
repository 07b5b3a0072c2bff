"""What a running session is doing now."""

from msgspec import Struct

from mihari.session.state import Session
from mihari.words import Words, say


class Activity(Struct, frozen=True):
    what: Words
    since: float


def activity_of(session: Session) -> Activity | None:
    """The innermost work that is under way. None if it rests, or waits for a person."""
    if not (session.run and session.working):
        return None
    work: list[Activity] = []
    for model_call in session.model_calls.values():
        what = say("The model is replying") if model_call.speech else say("Waiting for the model")
        work.append(Activity(what, model_call.start.at))
    for call in session.busy_calls():
        work.append(Activity(say("Running {tool}", tool=call.tool), call.running_since or 0))
    if work:
        return max(work, key=lambda each: each.since)
    if not session.coverage.sees_agent and session.coverage.restorable:
        return Activity(say("Starting"), session.run.at)
    return Activity(say("In the program's own code"), session.updated)
