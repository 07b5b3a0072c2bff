"""Agent Inbox's `HumanInterrupt`: a list of requests, which takes a list of responses."""

from ..protocol import Answer, Json

_DECISIONS = {
    "approve": "allow_accept",
    "edit": "allow_edit",
    "respond": "allow_respond",
    "ignore": "allow_ignore",
}


def requests_in(value: Json) -> list[Json]:
    requests = value if isinstance(value, list | tuple) else [value]
    return list(requests) if all(map(_is_request, requests)) else []


def _is_request(value: Json) -> bool:
    match value:
        case {"action_request": {"action": str()}, "config": dict()}:
            return True
    return False


def action_of(request: Json) -> tuple[str, Json]:
    return request["action_request"]["action"], request["action_request"].get("args") or {}


def reason_of(request: Json) -> Json:
    """What the person is shown."""
    action, args = action_of(request)
    shown = {"description": request.get("description"), "action": action, "args": args}
    return {name: value for name, value in shown.items() if value}


def decisions_of(request: Json) -> tuple[str, ...]:
    """A no is always taken. "inbox" tells the supervisor in which form decisions are typed."""
    allowed = (name for name, flag in _DECISIONS.items() if request["config"].get(flag))
    return ("inbox", "reject", *allowed)


def response(request: Json, answer: Answer) -> Json:
    action, args = action_of(request)
    given, config = answer.value, request["config"]
    match given if isinstance(given, dict) else None, answer.verdict:
        case {"type": "edit", "args": edited}, _:
            return {"type": "edit", "args": {"action": action, "args": edited}}
        case {"type": "response"}, _:
            return given
        case _, "allow":
            return {"type": "accept", "args": {"action": action, "args": args}}
    if config.get("allow_respond") and not config.get("allow_ignore"):
        return {"type": "response", "args": answer.refusal or "No."}
    return {"type": "ignore", "args": None}
