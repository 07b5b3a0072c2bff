"""The pane beside the timeline, which shows the whole of one row."""

from PySide6.QtCore import Signal

from mihari.render.row_filter import RowFilter
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Row, Session, Speech
from mihari.ui.session.detail_writer import DetailWriter
from mihari.ui.session.document_view import DocumentView
from mihari.ui.session.overview import Overview
from mihari.ui.session.row_details import write_row
from mihari.words import tr


class DetailPane(DocumentView):
    jumped = Signal(int)
    """To this position among the session's rows."""

    def __init__(self) -> None:
        super().__init__(tr("Details of the selected row"))
        self.row: Row | None = None
        self._version: object = None
        self._overview = Overview(Session(""))

    def show_row(
        self, row: Row | None, overview: Overview, row_filter: RowFilter | None = None
    ) -> None:
        """Show a row. The scrolling and selection stay unless the row or the filter changed."""
        self._overview = overview
        before, self._version = self._version, _version_of(row)
        if row is not self.row or before is None or row_filter != self._row_filter:
            self.row = row
            self.show_content(self._write, row_filter)
        elif before != self._version:
            self.rewrite()

    def _write(self, writer: DetailWriter) -> None:
        if self.row is None:
            writer.line(tr("Select a row to see all of it."), "muted")
        else:
            write_row(writer, self.row, self._overview, self.jumped.emit)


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
