"""A tool call in a graph, which may be replayed or restored."""

import builtins
import contextlib
from dataclasses import dataclass

from langchain_core.messages import ToolMessage

from ..langchain.tool_call import ToolCall, error_result
from ..langchain.tool_inputs import ToolInput
from ..protocol import Json, PastCall
from .serializing import pack, unpack


@dataclass(eq=False)
class GraphCall(ToolCall):
    asked_at: int | None = None
    """The step at which the model, or a node, asked for it."""
    reached_at: int | None = None
    """The step at which it last came to the gate."""
    node: str = ""
    given: str = ""
    """A digest of the arguments that it came with, before any edit."""
    injected: str = ""
    """A digest of those that are hidden from the model."""
    taken_by: object = None
    """The run in which it came."""
    known: bool = False
    """The supervisor has heard of it."""

    def is_same(self, input: ToolInput) -> bool:
        has_same_args = self.given == input.digest or self.args == input.shown
        return self.tool == input.tool and has_same_args and self.injected in ("", input.injected)

    def report(self) -> None:
        self.known = True
        super().report()

    @property
    def is_in_history(self) -> bool:
        """Whether a message asks for it. If not, its node may ask for another next time."""
        return self.asked_at is None or self.asked_at != self.reached_at

    @property
    def parkable(self) -> bool:
        return super().parkable and self.is_in_history

    @property
    def place(self) -> dict[str, Json]:
        """What is kept of it beside its step's checkpoint."""
        names = ("key", "tool", "node", "given", "injected", "is_in_history")
        return {name: getattr(self, name) for name in names}

    def _native(self, text: str) -> str | None:
        """The output, where its text alone would not restore it."""
        output = self.output
        is_plain = (
            isinstance(output, ToolMessage) and output.content == text and output.artifact is None
        )
        if self.owner is not None and not self.raised and not is_plain:
            with contextlib.suppress(TypeError):
                return pack(output)
        return None


def output_on_record(record: PastCall) -> object:
    """The output of a call from before a restart."""
    return unpack(record.native) if record.native else message_on_record(record)


def message_on_record(record: PastCall) -> ToolMessage:
    message = error_result(record.key, record.tool, record.result)
    message.status = "success" if record.outcome == "ok" else "error"
    return message


def exception_on_record(record: PastCall) -> Exception | None:
    """What the tool raised, as near as its text allows: a node may be waiting to catch it."""
    if record.outcome != "error" or record.native:
        return None
    name, _, text = record.result.partition(": ")
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception):
        with contextlib.suppress(TypeError):
            return kind(text)
    return RuntimeError(record.result)
