"""One request of the program's to a model, from its permission to the reply that it gets."""

import atexit
import contextlib
from collections import deque
from typing import NoReturn

from .. import protocol as p
from ..kit import attaching, scope
from ..kit.model_calls import ModelCall
from ..kit.reporting import end_run, say
from ..protocol import Json, to_json
from ..wire import wire
from . import codecs, histories, hosted_tools, open_calls, tool_gate
from .codecs import ModelRequest
from .codecs.base import MISSHAPEN, EventKind, Reply
from .histories import Round
from .place import Place, find_place, is_for_structure
from .replies import ReplyReader
from .upstream import Chunks, Upstream


class TurnOver(BaseException):
    """A guard has ended the turn, and the program still asks. No client retries this."""


_failed: deque["_Exchange"] = deque(maxlen=64)
"""A client that sends one of these again is retrying, and begins no new turn."""
atexit.register(open_calls.end_all)


def through_gate(url: str, content: bytes | str, upstream: Upstream) -> Chunks | None:
    """The body that the program gets in reply. None if the request is not for a model."""
    request = codecs.model_request(url, content)
    return _Exchange(request, upstream).chunks() if request else None


class _Exchange:
    place: Place

    def __init__(self, request: ModelRequest, upstream: Upstream) -> None:
        self._request, self._upstream, self._codec = request, upstream, request.codec
        self._asked = self._codec.messages_in(request.body) if self._codec else []
        self._body = request.body
        """What the provider is sent next."""
        self._continues = False
        self._notes: list[str] = []
        self._rounds: list[Round] = []
        self._sent: list[Json] = []
        """The events that the program has had."""

    async def chunks(self) -> Chunks:
        """Ask the model, and again for as long as every call of its reply is refused."""
        await self._prepare()
        while True:
            call = await self._permission()
            is_own = call is not self.place.adapter
            call.record(self._request.url, self._body, self._codec.history if self._codec else "")
            try:
                with call.under_way(self._body) if is_own else contextlib.nullcontext():
                    reader = await self._send()
                    async for chunk in self._read(reader, call):
                        yield chunk
            except Exception:
                self._expect_retry()
                raise
            finally:
                await self._upstream.close()
            round = self._round_of(reader, call)
            if not (round and self._codec):
                yield reader.rest()
                return
            if self._gates_calls:
                await tool_gate.decide(
                    round, self._request, self.place, self._upstream, self._asked
                )
            if not round.is_all_refused:
                yield self._ending(reader, round)
                return
            answers = round.answers(self._codec, [])
            self._body = self._codec.follow_up(self._body, round.reply, answers)

    async def _prepare(self) -> None:
        request, codec = self._request, self._codec
        continued = open_calls.end_answered(codec, self._asked) if codec else None
        tried = next((each for each in list(_failed) if each._request.body == request.body), None)
        if tried:
            _failed.remove(tried)
        self._continues = bool(continued or (codec and codec.previous_id(request.body)))
        self.place = find_place(request, tried.place.scope if tried else continued)
        self._announce()
        if tried:  # It goes on with the notes and the refusals so far.
            self._body, self._notes, self._rounds = tried._body, tried._notes, tried._rounds
            request.body, request.offers = tried._request.body, tried._request.offers
        elif codec:
            self._body = histories.restored(codec, self._body)
            allowed = await hosted_tools.allowed_offers(request, self.place, self._upstream)
            if allowed != request.offers:
                self._body, request.offers = codec.with_offers(self._body, allowed), allowed

    def _announce(self) -> None:
        place = self.place
        others = {*place.gated, *place.likely_gated}
        ours = [] if is_for_structure(self._request) else self._request.offers
        tools = [p.Tool(each.name, each.description) for each in ours if each.name not in others]
        if tools or not (place.adapter or (place.is_aside and not scope.runs_own_loop())):
            has_tools = any(not each.is_hosted for each in self._request.offers)
            gates_tools = has_tools or self._continues or not place.is_main
            attaching.announce_api(tools, gates_tools=gates_tools)

    async def _permission(self) -> ModelCall:
        """The model call to make next, with the supervisor's notes put into the request."""
        request, place, codec = self._request, self.place, self._codec
        if place.adapter and not self._rounds:
            return place.adapter
        call = ModelCall(request.model, request.provider, request.url)
        aside = place.is_aside and not self._rounds
        asked = call.permission(
            place.scope, agent=place.agent, aside=aside, new_prompt=place.new_prompt
        )
        verdict = await self._upstream.wait(asked)
        wire.raise_if_stopped()
        if isinstance(verdict, p.SkipModel):
            self._end_turn(verdict.text)
        if place.new_prompt is not None:
            place.scope.turn, place.new_prompt = verdict.turn, None
        self._notes += verdict.notes
        if codec and verdict.notes:
            messages = histories.with_notes(codec, codec.messages_in(self._body), verdict.notes)
            self._body = self._body | {codec.history: messages}
        answer_tools = {verdict.final_tool, *place.scope.answer_tools}
        names = {each.name for each in request.offers}
        has_tools = names or (codec and codec.previous_id(self._body))
        if codec and verdict.is_last and has_tools and names.isdisjoint(answer_tools):
            self._body = codec.forbidding_calls(self._body)
        return call

    def _end_turn(self, why: str) -> NoReturn:
        """Inside a tool it is that tool's error, since the agent above still owes its answer."""
        raise RuntimeError(why) if self.place.scope.call else TurnOver(why)

    @property
    def _offers_ungated(self) -> bool:
        """Whether the request offers a tool that no adapter is sure to gate."""
        names = {each.name for each in self._request.offers if not each.is_hosted}
        return not names <= set(self.place.gated)

    @property
    def _gates_calls(self) -> bool:
        """With no adapter, also if none is offered: a stored prompt may hold tools."""
        return self._offers_ungated or not (self.place.adapter or self.place.gated)

    async def _send(self) -> ReplyReader:
        is_changed = self._body is not self._request.body
        content = to_json(self._body).encode(errors="replace") if is_changed else None
        await self._upstream.send(content)
        holds: set[EventKind] = {"end"}
        holds |= {"call"} if self._gates_calls else set()
        holds |= {None} if self._offers_ungated else set()
        return ReplyReader(self._request, self._upstream, holds)

    def _expect_retry(self) -> None:
        if self._rounds or not self.place.adapter:
            _failed.append(self)

    async def _read(self, reader: ReplyReader, call: ModelCall) -> Chunks:
        def on_delta(text: str, reasoning: str) -> None:
            self._show(call, text, reasoning)
            if call.is_cut and not self.place.adapter:
                self._end_turn(call.cut_text())

        # After a refusal the next reply's text is joined to this one's, which would spoil JSON.
        is_fragile = self._offers_ungated and codecs.asks_for_json(self._request.body)
        async for chunk in reader.read(on_delta, hold_all=bool(self._rounds) or is_fragile):
            wire.raise_if_stopped()
            yield chunk
        self._sent += reader.sent
        call.note_first_token(reader.first_token_at)

    def _show(self, call: ModelCall, text: str, reasoning: str) -> None:
        if not self.place.adapter:  # Else the adapter reports what the program gets.
            for words, is_reasoning in ((reasoning, True), (text, False)):
                if words:
                    call.text(words, reasoning=is_reasoning)

    def _round_of(self, reader: ReplyReader, call: ModelCall) -> Round | None:
        """Report what the model call cost. None if its reply is only to be passed on."""
        codec, status = self._codec, self._upstream.status
        if error := f"HTTP {status}" if status >= 300 else reader.error(codec):
            self._fail(call, f"{error}: {reader.rest()[:400].decode(errors='replace')}")
            return None
        try:
            if codec is None:
                raise ValueError("its format is unknown")
            reply = codec.reply_in(reader.whole(codec))
            uses = histories.uses_in(codec, reply.messages)
            text = histories.text_in(codec, reply.messages)
        except MISSHAPEN as error:
            self._finish(call, Reply([], reader.invocation_usage()), is_empty=False)
            if self._offers_ungated or self._rounds:
                self._refuse_reply(error)
            return None
        if not reader.is_stream:
            self._show(call, text, reply.reasoning)
        self._finish(call, reply, is_empty=not (text.strip() or uses or reply.hosted))
        for each in reply.hosted:
            hosted_tools.report(each, self.place)
        self._rounds.append(Round(self._notes, reply, uses))
        self._notes = []
        return self._rounds[-1]

    def _fail(self, call: ModelCall, error: str) -> None:
        if call is not self.place.adapter:
            call.fail(error)
        if self._rounds and self._sent:  # The program has had a status of 200 already.
            raise ConnectionError(error)
        self._expect_retry()

    def _finish(self, call: ModelCall, reply: Reply, *, is_empty: bool) -> None:
        request = self._request
        call.add_served(reply.usage, request.model, request.provider, request.url)
        if call is not self.place.adapter:
            call.end(reply=reply.messages, stop=reply.stop, is_empty=is_empty)

    def _refuse_reply(self, error: Exception) -> NoReturn:
        cause = say(
            "A reply from {url} can't be read ({cause}). It may hold a tool call, so the run was "
            "ended.",
            url=self._request.url,
            cause=error,
        )
        end_run(cause, say("Use another API of this provider, or upgrade Mihari."))

    def _ending(self, reader: ReplyReader, round: Round) -> bytes:
        """The rest of the reply, as the program gets it."""
        codec = self._codec
        assert codec
        text = histories.text_in(codec, round.reply.messages)
        if self.place.is_main and not round.uses:
            wire.tell(p.Result(text.strip()))
        is_as_sent = not round.is_changed and not (self._rounds[1:] and self._sent)
        if self._rounds[1:]:
            text = "".join(codec.delta_in(each)[0] for each in self._sent) + text
        histories.remember(codec, self._asked, self._rounds, text)
        try:
            return reader.rest() if is_as_sent else reader.rewritten_rest(codec, round, self._sent)
        except MISSHAPEN as error:
            self._refuse_reply(error)
