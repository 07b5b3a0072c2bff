"""Where the session managers keep an agent's messages.

FileSessionManager:      session_ID/agents/agent_NAME/messages/message_N.json
SnapshotSessionManager:  session/ID/scopes/agent/NAME/snapshots/snapshot_latest.json
"""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from mihari.session.journal import journal_of

_MESSAGE = re.compile(r"message_(\d+)\.json")


@dataclass(frozen=True)
class Conversation:
    session: str
    agent: str
    folder: Path
    files: list[Path]
    is_snapshot: bool

    @property
    def title(self) -> str:
        return self.session if self.agent == "default" else f"{self.session} ({self.agent})"


def conversations_in(folder: Path) -> list[Conversation]:
    """`folder` is a storage root, or one session. With any journal in it, it is Mihari's."""
    found = []
    with contextlib.suppress(OSError):
        if any(journal_of(each).exists() for each in folder.iterdir()):
            return []
    for session in [folder, *sorted(folder.glob("*/")), *sorted(folder.glob("session/*/"))]:
        found += [_logged(session, agent) for agent in sorted(session.glob("agents/agent_*/"))]
        found += [_snapshot(session, agent) for agent in sorted(session.glob("scopes/agent/*/"))]
    return [each for each in found if each.files or (each.folder / "agent.json").exists()]


def _logged(session: Path, agent: Path) -> Conversation:
    named = ((_MESSAGE.fullmatch(file.name), file) for file in agent.glob("messages/*"))
    files = [file for _, file in sorted((int(name[1]), file) for name, file in named if name)]
    id, name = session.name.removeprefix("session_"), agent.name.removeprefix("agent_")
    return Conversation(id, name, agent, files, is_snapshot=False)


def _snapshot(session: Path, agent: Path) -> Conversation:
    # The names of immutable snapshots sort by time.
    files = sorted(agent.glob("snapshots/immutable_history/snapshot_*.json"))
    files += agent.glob("snapshots/snapshot_latest.json")
    return Conversation(session.name, agent.name, agent, files[-1:], is_snapshot=True)
