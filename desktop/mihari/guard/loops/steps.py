"""What the guard is told, and what it answers."""

from typing import Any

import msgspec

from mihari.words import Words


class Step(msgspec.Struct, frozen=True):
    """One finished tool call."""

    id: str
    tool: str
    args: Any
    result: str
    error: bool | None = None  # True if the framework flagged it
    denied: bool = False
    blocked: bool = False  # this guard refused to run it
    seconds: float = 0  # spent in the tool
    iteration: int = 0  # the model call that asked for it; parallel calls share one


class Alarm(msgspec.Struct, frozen=True):
    tool: str
    why: Words  # for a person
    guidance: str  # for the model
    first: str  # id of the loop's first call


class Finding(msgspec.Struct, frozen=True):
    repeat: int = 0  # earlier calls with the same tool, arguments and result
    related: tuple[str, ...] = ()  # ids of earlier calls that belong with it, oldest first
    alarm: Alarm | None = None  # only on the call that raises it
    halt: Alarm | None = None
    recovered: bool = False  # only on the call that lifts an alarm
    is_failure: bool = False  # by its flags or its wording
