"""The tools that would ask and the rules that a trial needed, to be allowed for this batch."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QListWidget, QListWidgetItem

from mihari.batch import wording
from mihari.batch.preflight import Survey
from mihari.guard.rules import suggest_rule
from mihari.render import display
from mihari.ui.widgets.controls import column
from mihari.ui.widgets.text import Label, tooltip
from mihari.words import tr

_MOST_SHOWN = 6


class ToolsBox(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "note")
        self.setProperty("tone", "warning")
        self._asking: list[str] = []
        self._items: dict[str, QListWidgetItem] = {}
        """By the rule that ticking it adds."""
        self.about = Label(wrap=True)
        self.tools = QListWidget()
        self.tools.setProperty("kind", "bare")
        self.tools.setAccessibleName(tr("Tools to allow"))
        self.tools.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.tools.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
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
        self._items.clear()
        self.tools.clear()
        self.tools.hide()
        self.about.setText(wording.tools_line(found))
        self.anyway.setChecked(False)
        self.anyway.setVisible(found is not None and found.is_hopeless)
        self.setVisible(found is None)
        if found:
            for name in found.asking:
                self._offer(suggest_rule(name, {}), wording.asking_tool(found, name))

    def offer_rules(self, rules: list[str]) -> None:
        for rule in rules:
            self._offer(rule, rule)

    def allowed(self) -> list[str]:
        ticked = Qt.CheckState.Checked
        return [rule for rule, item in self._items.items() if item.checkState() == ticked]

    def _offer(self, rule: str, text: str) -> None:
        if rule in self._items:
            return
        item = self._items[rule] = QListWidgetItem(display.one_line(text), self.tools)
        item.setCheckState(Qt.CheckState.Unchecked)
        item.setToolTip(tooltip(text))
        rows = min(len(self._items), _MOST_SHOWN)
        self.tools.setFixedHeight(rows * self.tools.sizeHintForRow(0) + 2)
        self.about.setText(
            tr(
                "A task that calls one of these tools waits for you. Tick those that may run "
                "unasked."
            )
        )
        self.tools.show()
        self.show()
