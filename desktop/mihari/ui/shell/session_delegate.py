"""Draws one entry of the list of sessions."""

from PySide6.QtCore import QDate, QDateTime, QLocale, QRect
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mihari.session.summary import Summary
from mihari.ui.batch.watcher import BatchEntry
from mihari.ui.shell.session_list import Heading, SessionsModel, gist_of, status_of, title_of
from mihari.ui.widgets import icons, looks, paint, theme
from mihari.ui.widgets.rows_view import Index
from mihari.words import tr

_State = QStyle.StateFlag


class SessionDelegate(QStyledItemDelegate):
    def __init__(self, model: SessionsModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry = self._model.entries[index.row()]
        card = option.rect.adjusted(8, 1, -8, -1)
        if isinstance(entry, Heading):
            line = paint.Line(painter, card.adjusted(8, 8, 0, 0))
            line.left(entry.text.upper(), theme.font(0.8, bold=True), "muted")
            return
        if option.state & _State.State_Selected:
            paint.box(painter, card, "accent_soft", 8)
        elif option.state & _State.State_MouseOver:
            paint.box(painter, card, "hover", 8)
        if option.state & _State.State_HasFocus:
            paint.outline(painter, card, "accent", 8)
        _paint_session(painter, card.adjusted(8, 6, -10, -6), entry)


def _paint_session(painter: QPainter, rect: QRect, session: Summary) -> None:
    look, small, step = looks.STATUS[session.status], theme.font(0.88), rect.height() // 3
    icons.draw(painter, QRect(rect.left(), rect.top(), 18, step), look.sign, look.tone)
    first, second, third = (
        paint.Line(painter, QRect(rect.left() + 26, rect.top() + n * step, rect.width() - 26, step))
        for n in range(3)
    )
    first.right(_when(session.updated), small)
    if (session.warning and session.status != "halted") or session.damaged or session.unsupervised:
        icons.draw(painter, first.take_right(14), "warning", "warning")
    first.left(title_of(session), theme.font(bold=True))
    second.left(gist_of(session), theme.font(0.92), "text" if session.questions else "muted")
    if session.limit:
        third.right(f"{session.iterations}/{session.limit}", small)
        gauge = third.take_right(40)
        gauge = QRect(gauge.left(), gauge.center().y() - 1, gauge.width(), 4)
        tone = "accent" if isinstance(session, BatchEntry) else ""  # There, full is good.
        paint.bar(painter, gauge, session.iterations / session.limit, tone)
    third.left(status_of(session), small, look.tone)


def _when(moment: float) -> str:
    if not moment:
        return ""
    when = QDateTime.fromSecsSinceEpoch(int(moment))
    today = when.date() == QDate.currentDate()
    return QLocale().toString(when, "H:mm" if today else tr("MMM d"))
