"""What a journal holds for restoring the agent."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Raw

from mihari.session import fold
from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.session.state import Call, Session


@dataclass
class History:
    """One agent's messages and state. Only the probe knows what they mean."""

    messages: list[Raw] = field(default_factory=list)
    values: dict[str, Raw] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    """The calls that its latest model call asked for."""

    def change(self, saved: r.Saved) -> None:
        if saved.keep != ((0, len(self.messages)),):
            self.messages = [
                message for start, end in saved.keep for message in self.messages[start:end]
            ]
        self.messages += saved.add
        self.values.update(saved.put)
        for name in saved.drop:
            self.values.pop(name, None)


@dataclass
class Past:
    histories: dict[str, History] = field(default_factory=dict)
    """By owner: "" for the session's own agent, else the path of an agent used as a tool."""
    turn_calls: list[Call] = field(default_factory=list)
    """The calls of the latest turn, from which its loop guard is built again."""


def recall(folder: Path) -> Past:
    past = Past()
    session = Session(folder.name)
    for record in Reader(folder).read():
        is_new_call = isinstance(record, r.CallRequested) and record.id not in session.calls
        fold.apply(session, record)
        match record:
            case r.Saved(owner=owner):
                past.histories.setdefault(owner, History()).change(record)
            case r.ModelStarted(owner=str(owner)):
                past.histories.setdefault(owner, History()).calls = []
            case r.Prompted():
                past.turn_calls = []
            case r.CallRequested(owner=whose) if is_new_call:
                call = session.calls[record.id]
                past.turn_calls.append(call)
                if whose is not None:
                    past.histories.setdefault(whose, History()).calls.append(call)
    return past
