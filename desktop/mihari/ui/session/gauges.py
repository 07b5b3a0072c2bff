"""How much of each limit a session has used."""

import time

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from mihari.render import display
from mihari.session import records as r
from mihari.session.state import Session
from mihari.ui.widgets import icons, paint, theme
from mihari.ui.widgets.layout import row
from mihari.words import sentences, tr


class Gauge(QAbstractButton):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setText(name)
        self.setToolTip(tr("Change the limits"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.used, self.limit, self.share = "", "", 0.0
        self.warns = True

    @property
    def tone(self) -> str:
        return paint.gauge_tone(self.share) if self.warns else "accent"

    def set(self, used: str, limit: str, share: float) -> None:
        if (used, limit, share) != (self.used, self.limit, self.share):
            self.used, self.limit, self.share = used, limit, share
            self.setAccessibleDescription(
                tr("{used} of {limit}", used=used, limit=limit) if limit else used
            )
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(110, self.fontMetrics().height() + 19)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.underMouse():
                paint.box(painter, self.rect(), "hover")
            if self.hasFocus():
                paint.outline(painter, self.rect(), "accent")
            inner = self.rect().adjusted(8, 4, -8, -7)
            line = paint.Line(painter, inner.adjusted(0, 0, 0, -7), gap=4)
            calm = self.tone == "accent"
            whole = f"{self.text()}  {self.used}  / {self.limit}"
            if QFontMetrics(theme.font(0.9)).horizontalAdvance(whole) <= inner.width():
                line.right(self.limit and f"/ {self.limit}", theme.font(0.88))
            line.right(self.used, theme.font(0.95, bold=True), "text" if calm else self.tone)
            if not calm:
                icons.draw(painter, line.take_right(14), "warning", self.tone)
            line.left(self.text(), theme.font(0.88), "muted")
            paint.bar(
                painter,
                QRect(inner.left(), inner.bottom() - 3, inner.width(), 4),
                self.share,
                self.tone,
            )


class Gauges(QWidget):
    clicked = Signal(str)
    """With the name of the gauge's limit in `Options`."""

    def __init__(self) -> None:
        super().__init__()
        self.iterations = self._gauge(tr("Iterations"), "max_iterations")
        self.cost = self._gauge(tr("Cost"), "max_cost")
        self.tokens = self._gauge(tr("Tokens"), "max_tokens")
        self.time = self._gauge(tr("Time"), "max_time")
        self.context = Gauge(tr("Context"))
        self.context.setToolTip(tr("The size of the latest request. Click to see what fills it."))
        self._all = self.iterations, self.context, self.cost, self.tokens, self.time
        self.setLayout(row(*self._all, spacing=4))
        self._session = Session("")
        self._clock = QTimer(self, singleShot=True, interval=250)
        self._clock.timeout.connect(self._show_time)

    def show_session(self, session: Session) -> None:
        self._session = session
        options, done, tokens = session.options, session.turn.iterations, session.spending.tokens
        self.iterations.set(str(done), str(session.limit), _share(done, session.limit))
        spent = _share(session.spending.known_cost, options.max_cost)
        cost = display.roughly(display.money(session.spending.cost), session.spending.estimated)
        self.cost.set(cost, display.money(options.max_cost), spent)
        most = options.max_tokens
        used = display.roughly(display.count(tokens), session.spending.estimated)
        self.tokens.set(used, display.count(most), _share(tokens, most))
        hint = (
            tr("~ marks an estimate: the server reported no usage.")
            if session.spending.estimated
            else ""
        )
        for gauge in (self.cost, self.tokens):
            gauge.setToolTip(sentences(hint, tr("Change the limits")))
        ended = session.context or r.ModelEnded("")
        size, window = ended.usage.input, ended.context_window
        used = display.roughly(display.count(size), ended.usage.estimated)
        self.context.set(used, display.count(window) if window else "", _share(size, window))
        for gauge in self._all:  # A limit that a finished run came near is nothing to act on.
            gauge.warns = session.status != "done"
        self._show_time()
        self.update()

    def _show_time(self) -> None:
        seconds, most = self._session.working_time(time.time()), self._session.options.max_time
        self.time.set(display.clock(seconds), display.clock(most), _share(int(seconds), most))
        if self._session.working:
            self._clock.start()

    def _gauge(self, name: str, limit: str) -> Gauge:
        gauge = Gauge(name)
        gauge.clicked.connect(lambda: self.clicked.emit(limit))
        return gauge


def _share(used: float, limit: float) -> float:
    return used / limit if limit > 0 else 0.0
