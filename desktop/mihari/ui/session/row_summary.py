"""What the timeline says of each kind of row."""

import re
from dataclasses import dataclass
from typing import Literal

import msgspec

from mihari.render import display
from mihari.render.call_gist import gist_of
from mihari.render.context_change import summary_of
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.context_changes import ContextChange
from mihari.session.state import Call, Ending, Row, Speech
from mihari.ui.widgets import icons
from mihari.ui.widgets.icons import StateIcon
from mihari.ui.widgets.markdown import MarkdownParts
from mihari.words import tr

_LONGEST_REPLY, _MOST_REPLY_LINES = 6000, 150
_BARE_PROMPT = re.compile(r"\W*(you|user|human|me|あなた|ユーザー)?\W*", re.IGNORECASE)
"""Such as "You:" or ">", which says nothing that the row doesn't."""
_NOT_BLANK = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class RowSummary:
    """A heading on one line, with text wrapped below it. Either may be empty."""

    icon: StateIcon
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


def summarize_row(row: Row, before: Row | None = None, folder: str = "") -> RowSummary:
    """Summarize a row. `before` is the row above, so that a reason is not shown twice."""
    match row:
        case Call():
            return _call(row, folder)
        case Speech():
            return _speech(row)
        case AskedQuestion(answer=r.Answered(value=str(line))) if row.question.is_chat_turn:
            body = _truncate(line) if line.strip() else tr("(empty)")
            prompt = display.one_line(str(row.question.text))
            title = "" if _BARE_PROMPT.fullmatch(prompt) else prompt
            return RowSummary(StateIcon("person", "accent"), title, body=body, tint="accent")
        case AskedQuestion() if row.question.is_chat_turn and row.is_open:
            prompt = _truncate(str(row.question.text))
            return RowSummary(StateIcon("speech", "accent"), tr("Your turn"), body=prompt)
        case AskedQuestion():
            return _question(row)
        case ContextChange():
            return RowSummary(
                StateIcon("swap", "accent"),
                body=summary_of(row),
                style="aside",
                iteration=row.iteration,
                depth=row.depth,
            )
        case Ending():
            return _ending(row, before)
        case r.Prompted(by="continue"):
            return RowSummary(StateIcon("play", "accent"), tr("Continued"), tint="accent")
        case r.Prompted(by="script"):
            return RowSummary(
                StateIcon("terminal", "accent"), body=_truncate(row.text), tint="accent"
            )
        case r.Prompted() | r.Told():
            return RowSummary(
                StateIcon("person", "accent"), body=_truncate(row.text), tint="accent"
            )
        case r.Output():
            icon = StateIcon("terminal", "warning" if row.stderr else "muted")
            return RowSummary(icon, body=_truncate(row.text), style="mono")
        case r.Notice():
            icon = StateIcon("warning", "warning") if row.warning else StateIcon("info", "muted")
            return RowSummary(icon, body=_truncate(str(row.text)))
        case r.Alarmed():
            title = tr("The agent was told to change course")
            return RowSummary(
                StateIcon("warning", "warning"), title, body=_truncate(str(row.why)), tint="warning"
            )
        case r.Recovered():
            return RowSummary(
                StateIcon("done", "ok"), tr("The agent recovered from the loop"), tint="ok"
            )
        case r.Halted():
            titles = {"loop": tr("Halted by the loop guard"), "price": tr("A price is needed")}
            title = titles.get(row.reason) or tr("Limit reached")
            return RowSummary(
                StateIcon("halted", "danger"), title, body=_truncate(str(row.why)), tint="danger"
            )
        case r.Paused(on=True):
            return RowSummary(StateIcon("pause", "muted"), tr("Paused"))
        case r.Paused():
            return RowSummary(StateIcon("play", "muted"), tr("Resumed"))


def state_of(call: Call) -> tuple[StateIcon, str]:
    if call.outcome == "pending" and any(asked.is_open for asked in call.asked_questions):
        return icons.STATUS["waiting"], tr("needs approval")
    if call.running_since is not None:
        return icons.STATUS["running"], tr("running")
    if call.outcome == "ok" and call.related:
        return StateIcon("repeat", "warning"), display.outcome_word(call.outcome)
    if call.outcome == "ok" and display.remark_on(call):
        return StateIcon("info", "warning"), display.outcome_word(call.outcome)
    return icons.OUTCOME[call.outcome], display.outcome_word(call.outcome)


def answer_status(asked: AskedQuestion) -> str:
    """What became of a question."""
    answer = asked.answer
    if answer is None:
        return tr("withdrawn") if asked.withdrawn else tr("waiting for you")
    if answer.by == "trust":
        return tr("trusted")
    if answer.by == "rule":
        return tr("answered by a rule")
    if asked.question.kind == "limit":
        return tr("raised") if answer.verdict == "allow" else tr("not raised")
    return {"allow": tr("approved"), "deny": tr("denied"), "text": tr("answered")}[answer.verdict]


def is_truncated(reply: str | None) -> bool:
    return _truncate_reply(reply or "").endswith(_truncation_note())


def _call(call: Call, folder: str) -> RowSummary:
    icon, note = state_of(call)
    if call.outcome in ("ok", "error") and call.has_started:
        took = display.duration(call.seconds)
        note = took if call.outcome == "ok" else f"{note} · {took}"
    note = " · ".join(filter(None, [display.remark_on(call), note]))
    gist = gist_of(call, folder)
    return RowSummary(
        icon,
        gist.name,
        code=gist.rest,
        note=note,
        badge=f"×{call.repeat + 1}" if call.repeat else "",
        iteration=call.iteration,
        depth=call.depth,
        agent=display.one_line(call.agent),
    )


def _speech(speech: Speech) -> RowSummary:
    text = speech.text
    return RowSummary(
        StateIcon("thought" if speech.reasoning else "speech", "muted"),
        body=_truncate(text) if speech.reasoning else _truncate_reply(text),
        style="aside" if speech.reasoning else "markdown",
        iteration=speech.iteration,
        depth=speech.depth,
        agent=display.one_line(speech.agent),
    )


def _question(asked: AskedQuestion) -> RowSummary:
    return RowSummary(
        StateIcon("question", "warning" if asked.is_open else "muted"),
        tr("Question"),
        note=answer_status(asked),
        body=_truncate(str(asked.question.text)),
        footnote=_answer_to(asked),
        tint="warning" if asked.is_open else "",
        agent=display.one_line(asked.question.agent),
    )


def _answer_to(asked: AskedQuestion) -> str:
    answer = asked.answer
    if answer is None or (answer.verdict != "text" and asked.question.kind != "input"):
        return ""
    value = answer.value
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return f"→ {display.one_line(text) or tr('(empty)')}"


def _ending(ending: Ending, before: Row | None) -> RowSummary:
    record = ending.record
    if record.status == "waiting":
        return RowSummary(StateIcon("pause", "muted"), tr("Parked until the question is answered"))
    problem = record.problem
    told_above = isinstance(before, r.Halted) and before.why == record.why
    remarks = [
        None if told_above else record.why,
        problem and problem.cause,
        problem and problem.advice,
        display.cut_off_line(ending),
        display.tally_sentence(ending.tally),
    ]
    return RowSummary(
        icons.STATUS[record.status],
        display.status_word(record.status, record.reason),
        body=_truncate_reply(ending.unsaid_answer),
        style="markdown",
        footnote="\n".join(_truncate(str(remark)) for remark in remarks if remark),
        tint="danger" if record.status == "failed" else "muted",
    )


def _truncation_note() -> str:
    """The note after a reply that was cut. It is a paragraph, or a table would swallow it."""
    return "\n\n" + tr("… Select this row to read the rest in the details.")


def _truncate_reply(text: str) -> str:
    text = text[: 2 * _LONGEST_REPLY].replace("\r\n", "\n")
    return _truncate(
        text, len(MarkdownParts(text[:_LONGEST_REPLY])[0]), _MOST_REPLY_LINES, _truncation_note()
    )


def _truncate(text: str, most: int = 700, most_lines: int = 12, more: str = " …") -> str:
    kept = "\n".join(text[:most].split("\n")[:most_lines])
    cut = _NOT_BLANK.search(text, len(kept))
    return kept.strip("\r\n") + (more if cut else "")
