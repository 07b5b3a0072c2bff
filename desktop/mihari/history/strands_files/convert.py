"""From Strands' messages to a journal, with the loop guard's repeat marks."""

import contextlib
import itertools
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from mihari.guard.loops import LoopGuard, Step
from mihari.history.strands_files import messages as m
from mihari.history.strands_files.layout import Conversation
from mihari.session import display
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.words import Words, say


def records_of(conversation: Conversation, id: str, origin: str) -> Iterator[r.Record]:
    read = list(m.read(conversation))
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

    def add(self, message: m.Message) -> Iterator[r.Record]:
        text = "\n".join(block.text for block in message.content if block.text)
        results = [block.tool_result for block in message.content if block.tool_result]
        if message.role == "assistant":
            yield from self._reply(message, text)
        elif results:
            for result in results:
                yield from self._result(result)
            if text:
                self._guard.hear(text)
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

    def _reply(self, message: m.Message, text: str) -> Iterator[r.Record]:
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

    def _result(self, result: m.ToolResult) -> Iterator[r.Record]:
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


def _images(result: m.ToolResult) -> Iterator[r.Image]:
    for part in result.content:
        with contextlib.suppress(KeyError, ValueError):
            image = msgspec.convert(part["image"], m.Image)
            if image.source.content:
                yield r.Image(image.format, image.source.content.data)
