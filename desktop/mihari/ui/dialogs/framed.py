"""What the dialogs for questions and rules share: a heading, a body that scrolls, and a foot."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from mihari.render.display import one_line
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import IconLabel, button, separator
from mihari.ui.widgets.icons import themed_icon
from mihari.ui.widgets.layout import STRETCH, column, keep_on_screen, row
from mihari.ui.widgets.messages import Dialog
from mihari.ui.widgets.text import Label
from mihari.ui.widgets.text_view import TextBlock
from mihari.words import tr

_WIDTH = 700
_SIDE = 24


class ScrollingBody(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.resize(_WIDTH, self.height())

    def fill(self, cards: list[QWidget], spacing: int = 12) -> None:
        page = QWidget()
        margins = (_SIDE, 2, _SIDE, 14 if cards else 0)
        page.setLayout(column(*cards, STRETCH, spacing=spacing, margins=margins))
        page.resize(self.size())  # Or its text is first wrapped to widths that it will never have.
        if before := self.takeWidget():
            before.deleteLater()  # One of its buttons may be handling a click.
        self.setWidget(page)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, min(self.needed_height(self.width()), 60))

    def needed_height(self, width: int) -> int:
        page = self.widget()
        return max(page.heightForWidth(width), page.minimumSizeHint().height()) if page else 0


class FramedDialog(Dialog):
    """A dialog with no default button, so that Enter does nothing."""

    def __init__(self, parent: QWidget, icon: str, heading: str, subheading: str) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Mihari")
        self.addActions(parent.window().actions())  # Quit works from here too.
        self.setAccessibleName(heading)
        self._width = min(round(_WIDTH * theme.zoom()), self.screen().availableSize().width() - 20)
        self.setMinimumWidth(self._width - 60)
        self.titles = column(
            TextBlock(heading, theme.font(1.35, bold=True)),
            TextBlock(subheading, color="muted"),
            spacing=3,
        )
        self.head = row(
            column(2, IconLabel(26, icon, "accent"), STRETCH, spacing=0),
            self.titles,
            spacing=12,
            margins=(_SIDE, 20, _SIDE, 14),
        )
        self.body = ScrollingBody()
        self.body.setAccessibleName(heading)
        self._bar = self.body.verticalScrollBar()
        self._scroll_hint = button("", self._page_down, kind="flat")
        self._scroll_hint.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll_hint.setCheckable(True)
        self._bar.rangeChanged.connect(self._update_scroll_hint)
        self._bar.valueChanged.connect(self._update_scroll_hint)
        self._problem = Label(tone="danger", wrap=True, selectable=True)
        self.foot = column(self._problem, spacing=10, margins=(_SIDE, 14, _SIDE, 16))
        foot = QFrame()
        foot.setProperty("kind", "page")
        foot.setLayout(self.foot)
        whole = column(self.head, self.body, self._scroll_hint, separator(), foot, spacing=0)
        whole.setStretch(1, 1)
        self.setLayout(whole)
        self._problem.hide()
        self._scroll_hint.hide()

    def done(self, result: int) -> None:
        for inner in self.findChildren(FramedDialog):
            inner.reject()
        super().done(result)

    def show_problem(self, text: str) -> None:
        self._problem.setText(one_line(text, 600))
        self._problem.setVisible(bool(text))
        if text:
            self.fit_soon()

    def fit_soon(self) -> None:
        """Call `fit` once the layouts have been updated."""
        QTimer.singleShot(20, self, self.fit)

    def fit(self) -> None:
        """Grow to show all of the body, as far as the screen allows."""
        self.ensurePolished()
        self.head.invalidate()
        self.foot.invalidate()
        width = self.width() if self.isVisible() else self._width
        foot = max(self.foot.heightForWidth(width), self.foot.sizeHint().height())
        needed = self.head.heightForWidth(width) + self.body.needed_height(width) + foot + 4
        room = self.screen().availableGeometry()
        height = min(needed, int(room.height() * 0.88))
        self.resize(width, max(height, self.height()) if self.isVisible() else height)
        keep_on_screen(self)

    def _update_scroll_hint(self) -> None:
        below = self._bar.value() < self._bar.maximum()
        self._scroll_hint.setText(tr("There is more below") if below else tr("There is more above"))
        self._scroll_hint.setEnabled(below)
        self._scroll_hint.setIcon(themed_icon("arrow-down", "accent") if below else QIcon())
        self._scroll_hint.setChecked(below)
        own_room = self._scroll_hint.height() if self._scroll_hint.isVisible() else 0
        self._scroll_hint.setVisible(self._bar.maximum() > own_room)

    def _page_down(self) -> None:
        self._bar.setValue(self._bar.value() + self._bar.pageStep() * 9 // 10)
        self._update_scroll_hint()
