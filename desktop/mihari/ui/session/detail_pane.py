"""The pane beside the timeline."""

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
from mihari.ui.session.detail_writer import Sheet, write_value
from mihari.ui.session.overview import Overview
from mihari.ui.session.row_summary import fate_of, line_for, state_of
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
        self._sought: RowFilter | None = None
        self._progress: object = None
        self._overview = Overview(Session(""))
        self._sheet = Sheet({}, 0)
        self.anchorClicked.connect(self._follow_link)
        theme.changed.connect(self._write)

    def show_row(
        self, row: Row | None, overview: Overview, sought: RowFilter | None = None
    ) -> None:
        """Leaves the selection and the scrolling alone unless the row or `sought` has changed."""
        self._overview = overview
        if row is not self.row or self._progress is None or sought != self._sought:
            self.row, self._sought = row, sought
            self._sheet.state.clear()
            self.verticalScrollBar().setValue(0)
            self._write()
            self._show_match()
        elif _progress_of(row) != self._progress:
            self._write()

    def _show_match(self) -> None:
        if self._sought and any(self.find(form) for form in self._sought.forms):
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cursorRect().top() - self.viewport().height() // 2)

    def _write(self) -> None:
        self._progress = _progress_of(self.row)
        sheet = Sheet(self._sheet.state, self.viewport().width(), self._sought)
        if self.row is None:
            sheet.line(tr("Select a row to see all of it."), "muted")
        else:
            write_row(sheet, self.row, self._overview, self.jumped.emit)
        scrolled = self.verticalScrollBar().value()
        self.setDocument(sheet.document)
        self._sheet.discard()
        self._sheet = sheet
        if scrolled:
            sheet.document.size()  # Completes the layout, so that there is room to scroll.
            self.verticalScrollBar().setValue(scrolled)

    def _follow_link(self, address: QUrl) -> None:
        row, state = self.row, dict(self._sheet.state)
        if action := self._sheet.actions.get(address.toString()):
            action()
        if self.row is row and self._sheet.state != state:
            self._write()


def _progress_of(row: Row | None) -> object:
    """Differs whenever a row has changed in place."""
    match row:
        case Speech():
            return len(row.parts)
        case AskedQuestion():
            return row.is_open
        case Call():
            answers = [asking.is_open for asking in row.asked_questions]
            return (row.outcome, row.running_since, row.end is None, id(row.args), answers)
        case _:
            return ()


def write_row(sheet: Sheet, row: Row, overview: Overview, jump: Callable[[int], object]) -> None:
    match row:
        case Call():
            _call(sheet, row)
            _related(sheet, row, overview, jump)
        case Ending():
            _ending(sheet, row)
        case AskedQuestion():
            _title(sheet, tr("Question"), row.at, row.question.agent)
            _asking(sheet, row)
        case Speech():
            _title(sheet, tr("Reasoning") if row.reasoning else tr("Reply"), row.at, row.agent)
            sheet.heading(tr("Text"), copies=lambda: row.text)
            sheet.markdown(row.text)
        case r.Prompted() | r.Told():
            _title(sheet, tr("Message") if isinstance(row, r.Told) else tr("Prompt"), row.at)
            sheet.heading(tr("Text"), copies=lambda: row.text)
            sheet.prose(row.text)
        case r.Output():
            _title(sheet, tr("Output"), row.at)
            name = tr("Standard error") if row.stderr else tr("Standard output")
            write_value(sheet, name, row.text)
        case r.Notice():
            _title(sheet, tr("Notice"), row.at)
            _section(sheet, tr("Text"), str(row.text))
        case _:
            _title(sheet, line_for(row).title, row.at)
            if isinstance(row, r.Alarmed | r.Halted):
                _section(sheet, tr("Why"), row.why)
            if isinstance(row, r.Alarmed):
                _section(sheet, tr("What the model was told"), row.guidance)


def _title(sheet: Sheet, title: str, at: float, *facts: str, tone: str = "text") -> None:
    sheet.line(title, tone, theme.font(1.15, bold=True))
    when = time.strftime(tr("%Y-%m-%d %H:%M:%S"), time.localtime(at)) if at else ""
    sheet.line(" · ".join(filter(None, (*facts, when))), "muted", theme.font(0.88))


def _section(sheet: Sheet, heading: str, text: object) -> None:
    if text:
        sheet.heading(heading)
        sheet.prose(str(text), heading)


def _call(sheet: Sheet, call: Call) -> None:
    _title(sheet, call.tool, call.at, call.agent, tr("Iteration {n}", n=call.iteration))
    look, state = state_of(call)
    sheet.heading(tr("Outcome"))
    sheet.line(state, look.tone, theme.font(bold=True))
    if call.has_started and call.running_since is None:
        sheet.write(f" · {display.duration(call.seconds)}", "muted")
    if remark := display.remark_on(call):
        sheet.write(f" · {remark}", "warning")
    if call.outcome == "unknown":
        sheet.line(tr("It was cut off, and may or may not have had its effect."))
    _section(sheet, tr("Decided by"), call.by)
    write_value(sheet, tr("Arguments"), call.args)
    if call.original_args is not None:
        write_value(sheet, tr("Arguments before they were edited"), call.original_args)
    if call.result:
        heading = tr("Result") if call.has_started else tr("What the model was told")
        write_value(sheet, heading, call.result)
    for image in call.end.images if call.end else ():
        sheet.image(image)
    for asking in call.asked_questions:
        _asking(sheet, asking, in_brief=True)


def _related(sheet: Sheet, call: Call, overview: Overview, jump: Callable[[int], object]) -> None:
    numbers = [overview.numbers[id] for id in call.related[-_MOST_LINKS:] if id in overview.numbers]
    if numbers:
        sheet.heading(tr("Repeats") if call.repeat else tr("Related calls"))
    for number in numbers:
        other = overview.calls[number]
        sheet.new_line()
        sheet.link(
            tr("{tool}, iteration {n}", tool=display.one_line(other.tool), n=other.iteration),
            functools.partial(jump, overview.positions[number]),
        )


def _asking(sheet: Sheet, asking: AskedQuestion, *, in_brief: bool = False) -> None:
    question, answer = asking.question, asking.answer
    _section(sheet, tr("Asked"), question.text)
    if isinstance(question, CodeQuestion) and question.reason is not None and not in_brief:
        write_value(sheet, tr("What the agent sent"), question.reason)
    remark = asking.withdrawn or (answer.note if answer else "")
    sheet.line(f"→ {fate_of(asking)}" + (f" · {remark}" if remark else ""), "muted")
    if answer and answer.value is not None and not in_brief:
        write_value(sheet, tr("What the agent received"), answer.value)


def _ending(sheet: Sheet, ending: Ending) -> None:
    record = ending.record
    status = display.status_word(record.status, record.reason)
    _title(sheet, status, record.at, tone=icons.STATUS[record.status].tone)
    _section(sheet, tr("Why"), record.why)
    if problem := record.problem:
        _section(sheet, tr("Cause"), problem.cause)
        _section(sheet, tr("What to do"), problem.advice)
        if problem.details and sheet.state.get("traceback"):
            write_value(sheet, tr("Traceback"), problem.details)
        elif problem.details:
            sheet.new_line(10)
            sheet.switch(tr("Show the traceback"), "traceback", True)
    _section(sheet, tr("The record says"), display.tally_line(ending.tally))
    if cut_off := display.cut_off_line(ending):
        sheet.line(cut_off, "danger")
    if answer := record.answer:
        sheet.heading(tr("Answer"), copies=lambda: answer)
        sheet.markdown(answer)
