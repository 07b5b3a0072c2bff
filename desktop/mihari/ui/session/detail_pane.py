"""The pane beside the timeline."""

from PySide6.QtCore import QUrl, Signal
from PySide6.QtWidgets import QTextBrowser

from mihari.render.row_filter import RowFilter
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Row, Session, Speech
from mihari.ui.session.detail_contents import write_row
from mihari.ui.session.detail_writer import Sheet
from mihari.ui.session.overview import Overview
from mihari.ui.widgets import theme
from mihari.words import tr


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
