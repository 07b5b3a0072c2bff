"""Reading one reply from the provider, and making the bytes that the program gets of it."""

import contextlib
import copy
import json
import time
from collections.abc import Callable

from ..protocol import Json, Usage, to_json
from .codecs import ModelRequest
from .codecs.base import MISSHAPEN, Codec, EventKind
from .codecs.invoke import usage_of_invocation
from .framing import DONE, Frame, framing_of
from .histories import Round, uses_in
from .upstream import Chunks, Upstream


class ReplyReader:
    """Passes a stream on as it comes, until an event of a kind in `holds`. It holds the rest."""

    def __init__(self, request: ModelRequest, upstream: Upstream, holds: set[EventKind]) -> None:
        self._codec, self._upstream = request.codec, upstream
        self._holds = holds
        content_type = upstream.headers.get("content-type", "")
        self._framing = framing_of(content_type, bool(request.body.get("stream")))
        self._held: list[Frame] = []
        self.first_token_at: float | None = None
        self.sent: list[Json] = []
        """The events that were passed on."""

    async def read(self, on_delta: Callable[[str, str], None], *, hold_all: bool) -> Chunks:
        """Yields what may be passed on at once."""
        if self._framing is None:
            pieces = []
            while piece := await self._upstream.read():
                pieces.append(piece)
            self._held.append(Frame(b"".join(pieces), None))
            return
        is_over = False
        while not is_over:
            data, passed = await self._upstream.read(), []
            for frame in self._framing.feed(data):
                is_over = is_over or frame.event == DONE
                if self._must_hold(frame, on_delta) or self._held or hold_all:
                    self._held.append(frame)
                else:
                    passed.append(frame.raw)
                    self.sent += [frame.event] if isinstance(frame.event, dict) else []
            is_over = is_over or not data
            if passed:
                yield b"".join(passed)

    def _must_hold(self, frame: Frame, on_delta: Callable[[str, str], None]) -> bool:
        if frame.event is None:
            return False
        if self._codec is None:
            return None in self._holds
        try:
            kind, delta = self._codec.kind_of(frame.event), self._codec.delta_in(frame.event)
        except MISSHAPEN:
            return frame.event == DONE or None in self._holds
        if not self.first_token_at and (any(delta) or kind == "call"):
            self.first_token_at = time.monotonic()
        on_delta(*delta)
        return kind in self._holds

    @property
    def is_stream(self) -> bool:
        return self._framing is not None

    def _held_events(self) -> list[Json]:
        return [each.event for each in self._held if each.event not in (None, DONE)]

    def whole(self, codec: Codec) -> Json:
        """The reply as if it had not been streamed. Raises `MISSHAPEN` if it makes no sense."""
        if not self.is_stream:
            return json.loads(self._held[0].raw)
        held = self._held_events()
        if any(codec.kind_of(each) is None for each in held) and None in self._holds:
            raise ValueError("it holds an event of an unknown kind")
        return codec.assemble([*self.sent, *held])

    def error(self, codec: Codec | None) -> Json:
        """What the provider reported in place of a reply or of its end, if anything."""
        events = [each for each in self._held_events() if isinstance(each, dict)]
        with contextlib.suppress(*MISSHAPEN):
            if not self.is_stream:
                return self._error_in_whole()
            if not any(codec and codec.kind_of(each) == "call" for each in events):
                return next(filter(None, map(_error_in, events)), None)
        return None

    def _error_in_whole(self) -> Json:
        """An error that came with the status 200, and has no list that could hold a call."""
        raw = self._held[0].raw
        return _error_in(json.loads(raw)) if b'"error"' in raw and b"[" not in raw else None

    def invocation_usage(self) -> Usage:
        events = [each for each in [*self.sent, *self._held_events()] if isinstance(each, dict)]
        return usage_of_invocation(self._upstream.headers, events)

    def rest(self) -> bytes:
        """What was held, just as it came."""
        return b"".join(each.raw for each in self._held)

    def rewritten_rest(self, codec: Codec, round: Round, sent: list[Json]) -> bytes:
        """What was held, with the round's refusals and edits, to follow the events in `sent`."""
        whole = codec.assemble(self._held_events()) if self.is_stream else self.whole(codec)
        whole = copy.deepcopy(whole)
        uses = uses_in(codec, codec.reply_in(whole).messages)
        if len(uses) != len(round.uses):
            raise ValueError("its calls can't be told apart")
        for at, args in round.edits.items():
            codec.set_args(uses[at], args)
        if refused := {id(uses[at].block) for at in round.refusals}:
            blocks = codec.blocks_in(whole)
            blocks[:] = [each for each in blocks if id(each) not in refused]
        if self._framing is None:
            return to_json(whole).encode(errors="replace")
        ending = [each.raw for each in self._held if each.event == DONE]
        return b"".join([*map(self._framing.encode, codec.events_of(whole, sent)), *ending])


def _error_in(event: dict[str, Json]) -> Json:
    if event.get("type") == "error":
        return event
    return next((v for name, v in event.items() if name == "error" or "Exception" in name), None)
