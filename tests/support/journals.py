"""Builds stored sessions, for tests that need no process."""

import itertools
import time

import msgspec

from mihari.probe.kit.requests import spans_in
from mihari.session import origin
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.session.question import Approval
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import say

_ids = itertools.count()


def store(
    id,
    *records,
    name="Orders",
    prompt="Find the order.",
    options=None,
    batch=None,
    at=None,
    into=None,
):
    """Write a session whose run has begun, followed by `records`. Returns its folder."""
    agent = AgentRef(spec=f"/work/{name}.py:agent", name=name, python="python", folder="/work")
    opening = [
        r.Header(r.FORMAT, id, agent, options or Options(), batch=batch, origin=origin.own()),
        r.RunStarted(attended=True),
        *([r.Prompted("t1", prompt)] if prompt else []),
    ]
    at, folder = at or time.time(), (into or Store()).root / id
    write_journal(folder, [msgspec.structs.replace(each, at=at) for each in (*opening, *records)])
    return folder


def parked(name, *questions, at=1.0, **more):
    """Write a session that waits for these questions, with no agent behind it."""
    asked = [r.Asked(msgspec.structs.replace(each, parkable=True)) for each in questions]
    return store(name, *asked, r.RunEnded("waiting"), name=name, prompt=None, at=at, **more)


def approval(id="q1", tool="lookup", **args):
    return Approval(id, say("Allow {tool}?", tool=tool), tool=tool, args=args)


def reply(text, *, cost=0.01, tokens=100, reasoning=False, **started):
    id = f"m{next(_ids)}"
    return [
        r.ModelStarted(id, "t1", **started),
        r.Text(id, text, reasoning),
        r.ModelEnded(id, r.Usage(tokens), cost),
    ]


def call(tool, args, result="ok", outcome="ok", *, id=None, inside=(), ended=None, **requested):
    id = id or f"c{next(_ids)}"
    return [
        r.CallRequested(id, "t1", tool, args, **requested),
        r.CallStarted(id, say("the rule {rule}", rule=tool)),
        *inside,
        r.CallEnded(id, outcome, result, **ended or {}),
    ]


def done(answer="Found it."):
    return [*reply(answer), r.RunEnded("done", answer=answer)]


class Conversation:
    """Makes the records of model calls, each request as its difference from the last."""

    def __init__(self):
        self._id, self._messages = "", []

    def call(self, body, text="Done.", *, tokens=100, model="gpt", **started):
        id, base = f"m{next(_ids)}", self._id
        spans, added = spans_in(self._messages, body["messages"])
        self._id, self._messages = f"{id}.request", list(body["messages"])
        fields = {name: _raw(value) for name, value in body.items() if name != "messages"}
        sent = base, (), fields, "messages", tuple(spans), tuple(map(_raw, added))
        return [
            r.ModelStarted(id, "t1", model, **started),
            r.RequestSent(self._id, id, "http://127.0.0.1/v1/messages", *sent),
            r.Text(id, text),
            r.ModelEnded(id, r.Usage(tokens), 0.01, context_window=200_000),
        ]


def _raw(value):
    return msgspec.Raw(msgspec.json.encode(value))
