"""Beside the timeline: the selected row, or the model call that it came from."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from mihari.ui.session.detail_pane import DetailPane
from mihari.ui.session.inspector import Inspector
from mihari.ui.widgets.controls import SegmentedButtons
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.words import tr


class SidePane(QWidget):
    switched = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumWidth(240)
        self.details, self.inspector = DetailPane(), Inspector()
        self._tabs = SegmentedButtons({"details": tr("Details"), "model": tr("Model call")})
        self._stack = QStackedLayout()
        self._stack.addWidget(self.details)
        self._stack.addWidget(self.inspector)
        self.setLayout(
            column(row(self._tabs, STRETCH, margins=(14, 6, 8, 4)), self._stack, spacing=0)
        )
        self._tabs.chosen.connect(lambda: self.inspect(self.is_inspecting))
        self.setFocusProxy(self.details)

    @property
    def is_inspecting(self) -> bool:
        return self._tabs.value == "model"

    def inspect(self, on: bool = True) -> None:
        self._tabs.choose("model" if on else "details")
        self._stack.setCurrentIndex(on)
        self.setFocusProxy(self.inspector if on else self.details)
        self.switched.emit()
