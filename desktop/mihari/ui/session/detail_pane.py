"""The pane beside the timeline, which shows the whole of one row."""

import functools
import time
from collections.abc import Callable

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from mihari.render import display
from mihari.render.row_filter import RowFilter
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.question import CodeQuestion
from mihari.session.state import Call, Ending, Row, Session, Speech
from mihari.ui.session.detail_writer import DetailWriter, write_value
from mihari.ui.session.overview import Overview
from mihari.ui.session.row_summary import answer_status, state_of, summarize_row
from mihari.ui.widgets import icons, theme
from mihari.words import tr

_MOST_LINKS = 20


class DetailPane(QTextBrowser):
    jumped = Signal(int)
    """To this position among the session's rows."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Details of the selected row"))
        self.setProperty("kind", "bare")
        self.setMinimumWidth(240)
        self.setOpenLinks(False)
        self.row: Row | None = None
        self._row_filter: RowFilter | None = None
        self._version: object = None
        self._overview = Overview(Session(""))
        self._writer = DetailWriter({}, 0)
        self.anchorClicked.connect(self._follow_link)
        theme.changed.connect(self._write)

    def show_row(
        self, row: Row | None, overview: Overview, row_filter: RowFilter | None = None
    ) -> None:
        """Show a row. The scrolling and selection stay unless the row or the filter changed."""
        self._overview = overview
        if row is not self.row or self._version is None or row_filter != self._row_filter:
            self.row, self._row_filter = row, row_filter
            self._writer.state.clear()
            self.verticalScrollBar().setValue(0)
            self._write()
            self._show_match()
        elif _version_of(row) != self._version:
            self._write()

    def _show_match(self) -> None:
        if self._row_filter and any(self.find(form) for form in self._row_filter.forms):
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cursorRect().top() - self.viewport().height() // 2)

    def _write(self) -> None:
        self._version = _version_of(self.row)
        writer = DetailWriter(self._writer.state, self.viewport().width(), self._row_filter)
        if self.row is None:
            writer.line(tr("Select a row to see all of it."), "muted")
        else:
            write_row(writer, self.row, self._overview, self.jumped.emit)
        scrolled = self.verticalScrollBar().value()
        self.setDocument(writer.document)
        self._writer.discard()
        self._writer = writer
        if scrolled:
            writer.document.size()  # Completes the layout, so that there is room to scroll.
            self.verticalScrollBar().setValue(scrolled)

    def _follow_link(self, address: QUrl) -> None:
        row, state = self.row, dict(self._writer.state)
        if action := self._writer.actions.get(address.toString()):
            action()
        if self.row is row and self._writer.state != state:
            self._write()


def _version_of(row: Row | None) -> object:
    """A value that differs whenever a row has changed in place."""
    match row:
        case Speech():
            return len(row.parts)
        case AskedQuestion():
            return row.is_open
        case Call():
            answers = [asked.is_open for asked in row.asked_questions]
            return (row.outcome, row.running_since, row.end is None, id(row.args), answers)
        case _:
            return ()


def write_row(
    writer: DetailWriter, row: Row, overview: Overview, jump: Callable[[int], object]
) -> None:
    match row:
        case Call():
            _call(writer, row)
            _related(writer, row, overview, jump)
        case Ending():
            _ending(writer, row)
        case AskedQuestion():
            _title(writer, tr("Question"), row.at, row.question.agent)
            _question(writer, row)
        case Speech():
            _title(writer, tr("Reasoning") if row.reasoning else tr("Reply"), row.at, row.agent)
            writer.heading(tr("Text"), copies=lambda: row.text)
            writer.markdown(row.text)
        case r.Prompted() | r.Told():
            _title(writer, tr("Message") if isinstance(row, r.Told) else tr("Prompt"), row.at)
            writer.heading(tr("Text"), copies=lambda: row.text)
            writer.prose(row.text)
        case r.Output():
            _title(writer, tr("Output"), row.at)
            name = tr("Standard error") if row.stderr else tr("Standard output")
            write_value(writer, name, row.text)
        case r.Notice():
            _title(writer, tr("Notice"), row.at)
            _section(writer, tr("Text"), str(row.text))
        case _:
            _title(writer, summarize_row(row).title, row.at)
            if isinstance(row, r.Alarmed | r.Halted):
                _section(writer, tr("Why"), row.why)
            if isinstance(row, r.Alarmed):
                _section(writer, tr("What the model was told"), row.guidance)


def _title(writer: DetailWriter, title: str, at: float, *facts: str, tone: str = "text") -> None:
    writer.line(title, tone, theme.font(1.15, bold=True))
    when = time.strftime(tr("%Y-%m-%d %H:%M:%S"), time.localtime(at)) if at else ""
    writer.line(" · ".join(filter(None, (*facts, when))), "muted", theme.font(0.88))


def _section(writer: DetailWriter, heading: str, text: object) -> None:
    if text:
        writer.heading(heading)
        writer.prose(str(text), heading)


def _call(writer: DetailWriter, call: Call) -> None:
    _title(writer, call.tool, call.at, call.agent, tr("Iteration {n}", n=call.iteration))
    icon, state = state_of(call)
    writer.heading(tr("Outcome"))
    writer.line(state, icon.tone, theme.font(bold=True))
    if call.has_started and call.running_since is None:
        writer.write(f" · {display.duration(call.seconds)}", "muted")
    if remark := display.remark_on(call):
        writer.write(f" · {remark}", "warning")
    if call.outcome == "unknown":
        writer.line(tr("It was cut off, and may or may not have had its effect."))
    _section(writer, tr("Decided by"), call.by)
    write_value(writer, tr("Arguments"), call.args)
    if call.original_args is not None:
        write_value(writer, tr("Arguments before they were edited"), call.original_args)
    if call.result:
        heading = tr("Result") if call.has_started else tr("What the model was told")
        write_value(writer, heading, call.result)
    for image in call.end.images if call.end else ():
        writer.image(image)
    for asked in call.asked_questions:
        _question(writer, asked, in_brief=True)


def _related(
    writer: DetailWriter, call: Call, overview: Overview, jump: Callable[[int], object]
) -> None:
    numbers = [overview.numbers[id] for id in call.related[-_MOST_LINKS:] if id in overview.numbers]
    if numbers:
        writer.heading(tr("Repeats") if call.repeat else tr("Related calls"))
    for number in numbers:
        other = overview.calls[number]
        writer.new_line()
        writer.link(
            tr("{tool}, iteration {n}", tool=display.one_line(other.tool), n=other.iteration),
            functools.partial(jump, overview.positions[number]),
        )


def _question(writer: DetailWriter, asked: AskedQuestion, *, in_brief: bool = False) -> None:
    question, answer = asked.question, asked.answer
    _section(writer, tr("Asked"), question.text)
    if isinstance(question, CodeQuestion) and question.reason is not None and not in_brief:
        write_value(writer, tr("What the agent sent"), question.reason)
    remark = asked.withdrawn or (answer.note if answer else "")
    writer.line(f"→ {answer_status(asked)}" + (f" · {remark}" if remark else ""), "muted")
    if answer and answer.value is not None and not in_brief:
        write_value(writer, tr("What the agent received"), answer.value)


def _ending(writer: DetailWriter, ending: Ending) -> None:
    record = ending.record
    status = display.status_word(record.status, record.reason)
    _title(writer, status, record.at, tone=icons.STATUS[record.status].tone)
    _section(writer, tr("Why"), record.why)
    if problem := record.problem:
        _section(writer, tr("Cause"), problem.cause)
        _section(writer, tr("What to do"), problem.advice)
        if problem.details and writer.state.get("traceback"):
            write_value(writer, tr("Traceback"), problem.details)
        elif problem.details:
            writer.new_line(10)
            writer.state_link(tr("Show the traceback"), "traceback", True)
    _section(writer, tr("The record says"), display.tally_line(ending.tally))
    if cut_off := display.cut_off_line(ending):
        writer.line(cut_off, "danger")
    if answer := record.answer:
        writer.heading(tr("Answer"), copies=lambda: answer)
        writer.markdown(answer)
