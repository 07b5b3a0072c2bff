"""What the timeline says of each kind of row."""

import re
from dataclasses import dataclass
from typing import Literal

import msgspec

from mihari.render import display
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Ending, Row, Speech
from mihari.ui.widgets import icons
from mihari.ui.widgets.icons import Look
from mihari.ui.widgets.markdown import Parts
from mihari.words import tr

_LONGEST_REPLY, _MOST_REPLY_LINES = 6000, 150
"""A paragraph of its own, or a table would swallow it."""
_BEYOND_BLANKS = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Line:
    """A heading on one line, with text wrapped below it. Either may be empty."""

    look: Look
    title: str = ""
    code: str = ""
    """Follows the title, in a fixed-width font."""
    note: str = ""
    """At the right edge."""
    badge: str = ""
    body: str = ""
    style: Literal["plain", "markdown", "mono", "aside"] = "plain"
    footnote: str = ""
    tint: str = ""
    """The tone of a card behind it, if it has one."""
    iteration: int = 0
    depth: int = 0
    agent: str = ""

    def __str__(self) -> str:
        parts = (self.agent, self.title, self.code, self.badge, self.note, self.body, self.footnote)
        return "  ".join(part for part in parts if part)


def line_for(row: Row, before: Row | None = None) -> Line:
    """`before` is the row above, so that an answer is not shown twice."""
    match row:
        case Call():
            return _call(row)
        case Speech():
            return _speech(row)
        case AskedQuestion():
            return _asking(row)
        case Ending():
            return _ending(row, before)
        case r.Prompted(by="continue"):
            return Line(Look("play", "accent"), tr("Continued"), tint="accent")
        case r.Prompted(by="script"):
            return Line(Look("terminal", "accent"), body=_start_of(row.text), tint="accent")
        case r.Prompted() | r.Told():
            return Line(Look("person", "accent"), body=_start_of(row.text), tint="accent")
        case r.Output():
            look = Look("terminal", "warning" if row.stderr else "muted")
            return Line(look, body=_start_of(row.text), style="mono")
        case r.Notice():
            look = Look("warning", "warning") if row.warning else Look("info", "muted")
            return Line(look, body=_start_of(str(row.text)))
        case r.Alarmed():
            title = tr("The agent was told to change course")
            return Line(
                Look("warning", "warning"), title, body=_start_of(str(row.why)), tint="warning"
            )
        case r.Recovered():
            return Line(Look("done", "ok"), tr("The agent got out of the loop"), tint="ok")
        case r.Halted():
            titles = {"loop": tr("The loop guard stepped in"), "price": tr("A price is needed")}
            title = titles.get(row.reason) or tr("Limit reached")
            return Line(
                Look("halted", "danger"), title, body=_start_of(str(row.why)), tint="danger"
            )
        case r.Paused(on=True):
            return Line(Look("pause", "muted"), tr("Paused"))
        case r.Paused():
            return Line(Look("play", "muted"), tr("Resumed"))


def state_of(call: Call) -> tuple[Look, str]:
    if call.outcome == "pending" and any(asking.is_open for asking in call.asked_questions):
        return icons.STATUS["waiting"], tr("waits for you")
    if call.running_since is not None:
        return icons.STATUS["running"], tr("running")
    if call.outcome == "ok" and call.related:
        return Look("repeat", "warning"), display.outcome_word(call.outcome)
    if call.outcome == "ok" and display.remark_on(call):
        return Look("info", "warning"), display.outcome_word(call.outcome)
    return icons.OUTCOME[call.outcome], display.outcome_word(call.outcome)


def fate_of(asking: AskedQuestion) -> str:
    """What became of a question."""
    answer = asking.answer
    if answer is None:
        return tr("withdrawn") if asking.withdrawn else tr("waits for you")
    if answer.by == "trust":
        return tr("trusted")
    if answer.by == "rule":
        return tr("answered by a rule")
    if asking.question.kind == "limit":
        return tr("more allowed") if answer.verdict == "allow" else tr("wrap up")
    return {"allow": tr("approved"), "deny": tr("denied"), "text": tr("answered")}[answer.verdict]


def is_cut_short(reply: str | None) -> bool:
    return _start_of_reply(reply or "").endswith(_more())


def _call(call: Call) -> Line:
    look, note = state_of(call)
    if call.outcome in ("ok", "error") and call.has_started:
        took = display.duration(call.seconds)
        note = took if call.outcome == "ok" else f"{note} · {took}"
    note = " · ".join(filter(None, [display.remark_on(call), note]))
    result = f"→ {display.one_line(call.result)}" if call.result and call.has_started else ""
    return Line(
        look,
        display.one_line(call.tool),
        code=f"{display.brief_args(call.args)} {result}".strip(),
        note=note,
        badge=f"×{call.repeat + 1}" if call.repeat else "",
        iteration=call.iteration,
        depth=call.depth,
        agent=display.one_line(call.agent),
    )


def _speech(speech: Speech) -> Line:
    text = speech.text
    return Line(
        Look("thought" if speech.reasoning else "speech", "muted"),
        body=_start_of(text) if speech.reasoning else _start_of_reply(text),
        style="aside" if speech.reasoning else "markdown",
        iteration=speech.iteration,
        depth=speech.depth,
        agent=display.one_line(speech.agent),
    )


def _asking(asking: AskedQuestion) -> Line:
    return Line(
        Look("question", "warning" if asking.is_open else "muted"),
        tr("Question"),
        note=fate_of(asking),
        body=_start_of(str(asking.question.text)),
        footnote=_answer_to(asking),
        tint="warning" if asking.is_open else "",
        agent=display.one_line(asking.question.agent),
    )


def _answer_to(asking: AskedQuestion) -> str:
    answer = asking.answer
    if answer is None or (answer.verdict != "text" and asking.question.kind != "input"):
        return ""
    value = answer.value
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return f"→ {display.one_line(text) or tr('(empty)')}"


def _ending(ending: Ending, before: Row | None) -> Line:
    record = ending.record
    if record.status == "waiting":
        return Line(Look("pause", "muted"), tr("Parked until the question is answered"))
    problem = record.problem
    told_above = isinstance(before, r.Halted) and before.why == record.why
    remarks = [
        None if told_above else record.why,
        problem and problem.cause,
        problem and problem.advice,
        display.cut_off_line(ending),
        tr("The record says — {tally}", tally=display.tally_line(ending.tally)),
    ]
    return Line(
        icons.STATUS[record.status],
        display.status_word(record.status, record.reason),
        body=_start_of_reply(ending.unsaid_answer),
        style="markdown",
        footnote="\n".join(_start_of(str(remark)) for remark in remarks if remark),
        tint="danger" if record.status == "failed" else "muted",
    )


def _more() -> str:
    return "\n\n" + tr("… Select this row to read the rest in the details.")


def _start_of_reply(text: str) -> str:
    text = text[: 2 * _LONGEST_REPLY].replace("\r\n", "\n")
    return _start_of(text, len(Parts(text[:_LONGEST_REPLY])[0]), _MOST_REPLY_LINES, _more())


def _start_of(text: str, most: int = 700, most_lines: int = 12, more: str = " …") -> str:
    kept = "\n".join(text[:most].split("\n")[:most_lines])
    cut = _BEYOND_BLANKS.search(text, len(kept))
    return kept.strip("\r\n") + (more if cut else "")
