"""Reading the folders that Strands' own session managers write, with no framework imported.

They are converted into journals in a private temporary folder, and never written to.
"""

import contextlib
import itertools
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from mihari.guard.loops import LoopGuard, Step
from mihari.render import display
from mihari.session import records as r
from mihari.session.journal import journal_of
from mihari.session.options import AgentRef, Options
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import MihariError, Words, say

ORIGIN = "strands"

_MESSAGE = re.compile(r"message_(\d+)\.json")

_LARGEST_FILE = 200_000_000


class ReadOnlyStore(Store):
    """A temporary copy of Strands' sessions. Its journals last as long as it does."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._temporary = tempfile.TemporaryDirectory(prefix="mihari-")
        super().__init__(Path(self._temporary.name))

    def new_folder(self) -> Path:
        raise self.refusal()

    def refusal(self) -> MihariError:
        return MihariError(
            "{folder} was written by Strands, so its sessions can only be listed, shown and "
            "exported. Go back to your own sessions for anything else.",
            folder=str(self.source),
        )

    def close(self) -> None:
        self._temporary.cleanup()


def place_of(store: Store) -> Path:
    """The folder as the person knows it."""
    return store.source if isinstance(store, ReadOnlyStore) else store.root


def is_read_only(session: Session) -> bool:
    return session.header is not None and session.header.origin == ORIGIN


def open_folder(folder: Path) -> Store:
    """Mihari's own sessions as they are, or a copy of Strands' to read."""
    conversations = conversations_in(folder.resolve())
    if not conversations:
        return Store(folder)

    store = ReadOnlyStore(folder.resolve())
    for conversation in conversations:
        id = name = re.sub(r"\W+", "-", conversation.title.lower())[:60].strip("-") or "session"
        twins = 1
        while (store.root / id).exists():
            twins += 1
            id = f"{name}-{twins}"
        write_journal(store.root / id, records_of(conversation, id, ORIGIN))
    return store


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
    """The Strands sessions in a storage root or one session's folder; none in Mihari's own."""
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


class ToolUse(Struct, rename="camel"):
    tool_use_id: str
    name: str
    input: Any = None


class Encoded(Struct):
    data: bytes


class Source(Struct):
    content: Encoded | None = msgspec.field(default=None, name="bytes")


class Image(Struct):
    format: str
    source: Source


class ToolResult(Struct, rename="camel"):
    tool_use_id: str
    content: list[dict[str, Any]]
    status: str = "success"


class Thought(Struct):
    text: str = ""


class Reasoning(Struct, rename="camel"):
    reasoning_text: Thought | None = None


class Block(Struct, rename="camel"):
    text: str | None = None
    tool_use: ToolUse | None = None
    tool_result: ToolResult | None = None
    reasoning_content: Reasoning | None = None


class Usage(Struct, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0


class Metadata(Struct):
    usage: Usage = msgspec.field(default_factory=Usage)


class Message(Struct):
    role: Literal["user", "assistant"]
    content: list[Block]
    metadata: Metadata = msgspec.field(default_factory=Metadata)


class _Logged(Struct):
    message: Message
    created_at: datetime
    redact_message: Message | None = None


class _State(Struct):
    messages: list[Message]


class _Snapshot(Struct):
    schema_version: Literal["1.0"]
    created_at: datetime
    data: _State


def _messages_of(conversation: Conversation) -> Iterator[tuple[float, Message] | Words]:
    """Each message with its time, or why a file could not be read."""
    for file in conversation.files:
        try:
            if conversation.is_snapshot:
                snapshot = msgspec.convert(_load(file), _Snapshot, strict=False)
                for message in snapshot.data.messages:
                    yield snapshot.created_at.timestamp(), message
            else:
                logged = msgspec.convert(_load(file), _Logged, strict=False)
                yield logged.created_at.timestamp(), logged.redact_message or logged.message
        except (OSError, ValueError, RecursionError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            yield say("{file} can't be read, and was skipped: {cause}", file=file.name, cause=cause)


def _load(file: Path) -> Any:
    if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        raise ValueError(say("It is not a file of at most 200 MB."))
    # Python's own parser: it wrote these, with NaN. Half of a surrogate pair can't be journalled.
    value = json.loads(file.read_bytes())
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def records_of(conversation: Conversation, id: str, origin: str) -> Iterator[r.Record]:
    read = list(_messages_of(conversation))
    times = (each[0] for each in read if not isinstance(each, Words))
    at = next(times, conversation.folder.stat().st_mtime)
    agent = AgentRef(str(conversation.folder), conversation.agent, python="", folder="")
    yield r.Header(r.FORMAT, id, agent, Options(), origin=origin, at=at)
    yield r.Renamed(conversation.title, at=at)
    timeline = _Timeline()
    for each in read:
        if isinstance(each, Words):
            timeline.problem = r.Problem(each, kind="input")
            yield r.Notice(each, warning=True, at=at)
        else:
            at, message = each
            yield from (replace(record, at=at) for record in timeline.add(message))
    yield from (replace(record, at=at) for record in timeline.end())


class _Timeline:
    def __init__(self) -> None:
        self.problem: r.Problem | None = None
        self._ids = map(str, itertools.count(1))
        self._task = ""
        self._guard = LoopGuard("")
        self._iteration = 0
        self._calls: dict[str, r.CallRequested] = {}
        self._answer: str | None = None

    def add(self, message: Message) -> Iterator[r.Record]:
        text = "\n".join(block.text for block in message.content if block.text)
        results = [block.tool_result for block in message.content if block.tool_result]
        if message.role == "assistant":
            yield from self._reply(message, text)
        elif results:
            for result in results:
                yield from self._result(result)
            if text:
                self._guard.add_message(text)
                yield r.Told(text)
        else:
            yield from self._prompt(text)

    def end(self) -> Iterator[r.Record]:
        if self.problem:
            yield r.RunEnded("failed", "error", problem=self.problem)
        elif self._answer is not None:
            yield r.RunEnded("done", answer=self._answer)
        else:
            yield r.RunEnded("stopped", why=say("The stored messages end here, with no answer."))

    def _prompt(self, text: str) -> Iterator[r.Record]:
        if self._answer is not None:
            yield r.RunEnded("done", answer=self._answer)
            yield r.RunStarted(attended=False)
        self._task, self._guard, self._answer = next(self._ids), LoopGuard(text), None
        yield r.Prompted(self._task, text)

    def _reply(self, message: Message, text: str) -> Iterator[r.Record]:
        id, usage = next(self._ids), message.metadata.usage
        self._iteration += 1
        yield r.ModelStarted(id, self._task)
        for block in message.content:
            if block.reasoning_content and (thought := block.reasoning_content.reasoning_text):
                yield r.Text(id, thought.text, reasoning=True)
        if text:
            yield r.Text(id, text)
        yield r.ModelEnded(id, r.Usage(usage.input_tokens, usage.output_tokens))
        uses = [block.tool_use for block in message.content if block.tool_use]
        self._answer = None if uses else text
        for use in uses:
            call = r.CallRequested(next(self._ids), self._task, use.name, use.input)
            self._calls[use.tool_use_id] = call
            yield call
            yield r.CallStarted(call.id, say("the agent's own code, outside Mihari"))

    def _result(self, result: ToolResult) -> Iterator[r.Record]:
        call = self._calls.pop(result.tool_use_id, None)
        if call is None:
            return
        parts = (part[kind] for part in result.content for kind in ("text", "json") if kind in part)
        text, images = "\n".join(map(display.as_text, parts)), tuple(_images(result))
        failed = result.status == "error"
        seen = text + "".join(f"\n{hash(image.data)}" for image in images)
        step = Step(call.id, call.tool, call.args, seen, failed or None, iteration=self._iteration)
        found = self._guard.observe(step)
        outcome: r.Outcome = "error" if failed else "ok"
        yield r.CallEnded(
            call.id,
            outcome,
            text,
            images=images,
            repeat=found.repeat,
            related=found.related,
            reads_as_failure=found.is_failure,
        )


def _images(result: ToolResult) -> Iterator[r.Image]:
    for part in result.content:
        with contextlib.suppress(KeyError, ValueError):
            image = msgspec.convert(part["image"], Image)
            if image.source.content:
                yield r.Image(image.format, image.source.content.data)
