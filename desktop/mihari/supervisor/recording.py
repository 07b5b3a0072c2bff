"""From the probe's reports to the journal's records, whose format must outlive the wire's."""

import base64
from typing import Any

from mihari.probe import protocol as p
from mihari.session import records as r
from mihari.words import Words, say


def words_of(sentence: p.Sentence) -> Words:
    return Words(sentence.text, {**sentence.values})


def record_of(report: p.Message) -> r.Record:
    """The record of a report that is stored as it is."""
    match report:
        case p.Text():
            return r.Text(report.model_call, report.text, report.reasoning)
        case p.Saved():
            keep, add = tuple(report.keep), tuple(report.add)
            return r.Saved(report.owner, keep, add, report.put, tuple(report.drop))
        case p.RequestSent():
            lists = {name: tuple(getattr(report, name)) for name in ("same", "spans", "added")}
            sent: dict[str, Any] = vars(report) | lists
            return r.RequestSent(**sent)
        case p.CallSeen():
            fields: dict[str, Any] = vars(report) | {"earlier_args": tuple(report.earlier_args)}
            return r.CallRequested(**fields)
        case p.CallSuspended():
            return r.CallSuspended(report.id)
        case p.Notice():
            return r.Notice(words_of(report.text), report.warning)
        case p.FrameworkLimitHit():
            return r.Halted(report.turn, "iterations", words_of(report.why))
        case p.AgentSeen():
            return r.Loaded(
                report.framework,
                tuple(r.ToolInfo(each.name, each.description, each.trait) for each in report.tools),
                report.gates_tools,
                report.gates_models,
                report.runs_own_loop,
            )
    raise TypeError(f"The probe may not send {type(report).__name__}.")


def provider_call(report: p.ProviderCalled) -> list[r.Record]:
    id = report.id
    return [
        r.CallRequested(
            id,
            report.turn,
            report.tool,
            report.args,
            agent=report.agent,
            parent=report.parent,
            by_provider=True,
        ),
        r.CallStarted(id, say("the provider")),
        r.CallEnded(id, "error" if report.failed else "ok", report.result),
    ]


def call_end(done: p.CallDone[Any], outcome: r.Outcome) -> r.CallEnded:
    images = tuple(r.Image(each.format, base64.b64decode(each.base64)) for each in done.images)
    return r.CallEnded(done.id, outcome, done.result, done.native, images)


def model_start(ask: p.AskModel, *, last: bool, is_retry: bool) -> r.ModelStarted:
    place = (ask.agent, ask.parent, ask.owner)
    return r.ModelStarted(
        ask.id, ask.turn, ask.model, *place, last, ask.ceiling, ask.echo, is_retry, ask.node
    )
