"""Builds stored sessions, for tests that need no process."""

import itertools
import time

import msgspec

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
