"""The welcome page: the demos, and how to bring your own agent."""

import functools

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from mihari.agents import catalog
from mihari.ui.widgets.controls import IconLabel, button
from mihari.ui.widgets.icons import app_icon
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label
from mihari.words import tr

_ICONS = {
    "demo:cleanup": "trash",
    "demo:counter": "hash",
    "demo:lookup": "search",
    "demo:night": "list",
}


class WelcomePage(QScrollArea):
    demo_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        logo = QLabel()
        logo.setPixmap(app_icon().pixmap(QSize(52, 52), self.devicePixelRatioF()))
        pitch = tr("Approve what they do, catch them in a loop, and stop them at once.")
        title = Label(tr("Watch over your agents"), kind="title")
        words = column(STRETCH, title, Label(pitch, tone="muted", wrap=True), STRETCH, spacing=2)
        self.tiles = {demo.spec: _Tile(demo) for demo in catalog.demos()}
        grid = QGridLayout()
        grid.setSpacing(12)
        for number, (spec, tile) in enumerate(self.tiles.items()):
            tile.clicked.connect(functools.partial(self.demo_chosen.emit, spec))
            is_odd_one = number == len(self.tiles) - 1 and number % 2 == 0
            grid.addWidget(tile, *divmod(number, 2), 1, 2 if is_odd_one else 1)
        self.open_agent = button(tr("Run an Agent…"), icon="folder")
        self.new_agent = button(tr("New Agent…"), icon="plus")
        scripted = tr("Each is a real agent on a scripted model. It needs no key and no network.")
        own = tr("Drop a .py, .toml or langgraph.json file here, or run it with “mihari run”.")
        top = row(logo, words, spacing=14)
        top.setStretch(1, 1)
        body = QWidget()
        body.setMaximumWidth(self.fontMetrics().height() * 44)
        body.setLayout(
            column(
                top,
                22,
                _section(tr("Try a demo"), scripted),
                grid,
                16,
                _section(tr("Bring your own"), own),
                row(self.open_agent, self.new_agent, STRETCH),
                spacing=10,
            )
        )
        middle = row(STRETCH, body, STRETCH)
        middle.setStretchFactor(body, 100)
        page = QFrame()
        page.setProperty("kind", "page")
        page.setLayout(column(STRETCH, middle, STRETCH, margins=(24, 8, 24, 24)))
        self.setWidget(page)


class _Tile(QPushButton):
    def __init__(self, demo: catalog.Demo) -> None:
        super().__init__()
        self.setProperty("kind", "tile")
        self.setAccessibleName(demo.name)
        self.setAccessibleDescription(demo.description)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        icon = IconLabel(22, _ICONS.get(demo.spec, "swap"), "accent")
        about = Label(demo.description, tone="muted", wrap=True)
        words = column(Label(demo.name, kind="heading"), about, STRETCH, spacing=2)
        layout = row(column(icon, STRETCH), words, spacing=12, margins=(14, 12, 14, 12))
        layout.setStretch(1, 1)
        self.setLayout(layout)

        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def sizeHint(self) -> QSize:
        """A button would ask only for the room of its own text."""
        return QSize(200, self.fontMetrics().height() * 3)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


def _section(heading: str, text: str) -> QWidget:
    section = QWidget()
    about = Label(text, tone="muted", wrap=True)
    section.setLayout(column(Label(heading, kind="heading"), about, spacing=2))
    return section
