"""Where a child process's work stands in the session.

A child's probe takes itself for a script of its own. It can't know that it works for one of its
parent's tool calls, or that Mihari drives the session's agent.
"""

from mihari.probe import protocol as p
from mihari.session.state import Call, Session
from mihari.supervisor.connection import Child


def put_in_place(message: p.Message, child: Child, session: Session) -> bool:
    """Amend a child's message. False if it is to be dropped."""
    outer = _enclosing_call(child, session)
    is_nested = outer is not None or session.coverage.restorable
    turn = outer.turn if outer else session.turn.id
    match message:
        case p.Saved():
            return False  # A fork has a copy of the agent, which must not overwrite the real one.
        case p.Result():
            return not is_nested
        case p.CallSeen() | p.CallDone() if not message.id.startswith(child.id_prefix):
            return False
        case p.AgentSeen():
            message.runs_own_loop = False
        case p.BeginTurn() if is_nested:
            message.within_turn = turn
        case p.AskModel() if is_nested and message.new_prompt is not None:
            message.turn, message.new_prompt = turn, None
        case p.AskCall() | p.AskOffer() | p.AskInterrupt():
            message.parkable = False
    if isinstance(message, p.AskModel | p.CallSeen):
        message.owner = None
    if isinstance(message, p.AskModel | p.CallSeen | p.ProviderCalled) and outer:
        message.parent, message.agent = message.parent or outer.id, message.agent or outer.tool
    if isinstance(message, p.AskInput | p.AskInterrupt) and outer:
        message.question.within = message.question.within or outer.id
    return True


def _enclosing_call(child: Child, session: Session) -> Call | None:
    """The call that started it or, for a driven agent's worker, the latest that is running."""
    if child.started_in in session.calls:
        return session.calls[child.started_in]
    if not session.coverage.restorable:
        return None
    running = (each for each in reversed(session.calls.values()) if each.running_since is not None)
    return next((each for each in running if each.owner is not None), None)
