"""The box in which a rule is shown and edited."""

import contextlib
import re

from PySide6.QtGui import QResizeEvent

from mihari.guard.rules import Rule, parse_rule
from mihari.render.display import SHOWN_CHARACTER
from mihari.render.parts import single_line
from mihari.ui.widgets import theme
from mihari.ui.widgets.text import TextEdit
from mihari.words import MihariError, tr

_MOST_LINES = 5


def action_titles() -> dict[str, str]:
    return {"allow": tr("Allow"), "ask": tr("Ask"), "deny": tr("Deny")}


class RuleBox(TextEdit):
    """Wraps and grows, so that all of a rule can be seen."""

    def __init__(self) -> None:
        super().__init__(placeholder=tr("TOOL or TOOL(ARG=GLOB)"), enter_submits=True)
        self.setAccessibleName(tr("Rule"))
        self.setFont(theme.mono_font())
        self._given = ""
        self.textChanged.connect(self._fit)
        self._fit()

    def show_rule(self, text: str) -> None:
        if len(text) > 2000:
            text = ""  # Nobody could check it by eye.
        self._given = text
        self.setPlainText(single_line(text))

    def is_edited(self) -> bool:
        return self.text() != single_line(self._given)

    def rule(self) -> Rule:
        """Parse the text. Raises `MihariError` unless it is a rule."""
        if not self.text().strip():
            raise MihariError("Write a rule, such as shell(command=git status*).")
        if not self.is_edited():
            return parse_rule(self._given)
        return parse_rule(SHOWN_CHARACTER.sub(_character, self.text()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        self.blockBoundingRect(self.document().firstBlock())  # Lays it out, to count its lines.
        lines = min(self.document().lineCount(), _MOST_LINES)
        self.setFixedHeight(self.fontMetrics().lineSpacing() * lines + 16)


def _character(shown: re.Match[str]) -> str:
    with contextlib.suppress(ValueError):
        return chr(int(shown[0][3:-1], 16)).encode().decode()
    return shown[0]
