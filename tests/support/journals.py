"""Stored sessions, for what needs no process."""

import itertools
import time

import msgspec

from mihari.session import origin
from mihari.session import records as r
from mihari.session.options import AgentRef, Options
from mihari.session.store import Store
from mihari.session.writer import write_journal
from mihari.words import say

_ids = itertools.count()


def store(id, *records, name="Orders", prompt="Find the order.", options=None, into=None):
    agent = AgentRef(spec=f"/work/{name}.py:agent", name=name, python="python", folder="/work")
    opening = [
        r.Header(r.FORMAT, id, agent, options or Options(), origin=origin.own()),
        r.RunStarted(attended=True),
        r.Prompted("t1", prompt),
    ]
    now, folder = time.time(), (into or Store()).root / id
    write_journal(folder, [msgspec.structs.replace(each, at=now) for each in (*opening, *records)])
    return folder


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
