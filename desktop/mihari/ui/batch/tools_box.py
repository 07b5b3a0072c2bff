"""The tools that would ask, each of which can be allowed for this batch."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QListWidget, QListWidgetItem

from mihari.guard.rules import suggest_rule
from mihari.session import display
from mihari.supervisor.batch import wording
from mihari.supervisor.batch.survey import Survey
from mihari.ui.parts import column
from mihari.ui.plain import Label
from mihari.words import tr

_MOST_SHOWN = 4


class ToolsBox(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "note")
        self.setProperty("tone", "warning")
        self._asking: list[str] = []
        self.about = Label(wrap=True)
        self.tools = QListWidget()
        self.tools.setProperty("kind", "bare")
        self.tools.setAccessibleName(tr("Tools to allow"))
        self.tools.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.anyway = QCheckBox(tr("Start anyway, and answer each task later"))
        self.setLayout(column(self.about, self.tools, self.anyway, margins=(12, 10, 12, 10)))
        self.forget()

    def forget(self) -> None:
        self.show_survey(Survey([], []))

    def has_shown(self, found: Survey | None) -> bool:
        return set(found.asking) <= set(self._asking) if found else self._is_of_script

    def show_survey(self, found: Survey | None) -> None:
        """None stands for a script."""
        self._asking, self._is_of_script = found.asking if found else [], found is None
        self.tools.clear()
        for name in self._asking:
            QListWidgetItem(display.one_line(name), self.tools).setCheckState(
                Qt.CheckState.Unchecked
            )
        rows = min(len(self._asking), _MOST_SHOWN)
        self.tools.setFixedHeight(rows * max(0, self.tools.sizeHintForRow(0)) + 2)
        self.tools.setVisible(bool(rows))
        ticking = tr(
            "A task that calls one of these tools waits for you. Tick those that may run unasked."
        )
        self.about.setText(ticking if rows else wording.tools_line(found))
        self.anyway.setChecked(False)
        self.anyway.setVisible(found is not None and found.is_hopeless)
        self.setVisible(found is None or bool(rows))

    def allowed(self) -> list[str]:
        return [
            suggest_rule(name, {})
            for place, name in enumerate(self._asking)
            if self.tools.item(place).checkState() == Qt.CheckState.Checked
        ]
