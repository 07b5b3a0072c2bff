"""The dialog that sets each of an agent's tools to allow, ask or deny."""

from concurrent.futures import Future

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mihari import client
from mihari.agents import remembered
from mihari.guard.policy import blanket_rule
from mihari.guard.rules import Rule, suggest_rule
from mihari.render.display import one_line
from mihari.session.options import without
from mihari.session.records import ToolInfo
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.ui.dialogs.cards import CardList, framed
from mihari.ui.dialogs.framed import FramedDialog
from mihari.ui.rules.rule_box import action_titles
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import SegmentedButtons, button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import tooltip
from mihari.ui.widgets.text_view import TextBlock
from mihari.words import MihariError, tr


class ToolsDialog(FramedDialog):
    """Saves a rule for each change. Ask, the default, is saved only to beat a wider rule."""

    reconsidering: Future[None]
    """Once accepted: ends when the waiting calls have been decided again."""

    def __init__(self, parent: QWidget, store: Store, session: Session) -> None:
        self._store, self._spec, self._options = store, session.agent.spec, session.options
        self._known = remembered.load(self._spec)
        heading = tr("The tools of {agent}", agent=one_line(session.agent.name, 80))
        hint = tr("Remembered for this agent. An allowed tool runs with any arguments, unasked.")
        super().__init__(parent, "sliders", heading, hint)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._before: dict[str, str] = {}
        self.choices: dict[str, SegmentedButtons] = {}
        tools = session.tools
        cards: CardList[str] = CardList(lambda name: self._card(tools[name]), 12)
        cards.show_cards(name for name, tool in tools.items() if tool.trait != "internal")
        cards.grew.connect(self.fit_soon)
        self.body.fill([cards])
        save = button(tr("Save"), self._save, kind="primary")
        self.foot.addLayout(row(STRETCH, button(tr("Cancel"), self.reject), save))
        self.fit()
        self.body.setFocus()

    def _card(self, tool: ToolInfo) -> QWidget:
        action, _ = blanket_rule(tool.name, [self._known]) or ("ask", None)
        self._before[tool.name] = action
        choice = self.choices[tool.name] = SegmentedButtons(action_titles(), action)
        choice.setAccessibleName(one_line(tool.name))
        font = theme.mono_font()
        font.setBold(True)
        about = TextBlock(one_line(tool.description, 240) or tr("No description."), color="muted")
        about.setToolTip(tooltip(tool.description))
        texts = column(TextBlock(one_line(tool.name), font), about, spacing=3)
        if tool.trait == "reads":
            remark = tr("With Ask, it still reads inside the agent's folder without asking.")
            texts.addWidget(TextBlock(remark, color="muted"))
        if other := self._other_rule(tool.name):
            remark = tr(
                "Another rule covers it too, and the stricter wins. {action}: {rule}",
                action=action_titles()[other[0]],
                rule=one_line(other[1].text, 80),
            )
            texts.addWidget(TextBlock(remark, color="warning"))
        return framed(row(texts, choice, spacing=16))

    def _other_rule(self, tool: str) -> tuple[str, Rule] | None:
        """A rule for this tool that the dialog doesn't change: a wildcard, or the session's."""
        others = without(self._known, dict.fromkeys(action_titles(), (suggest_rule(tool, None),)))
        return blanket_rule(tool, [self._options, others])

    def _save(self) -> None:
        add: dict[str, list[str]] = {action: [] for action in action_titles()}
        changed = []
        for tool, choice in self.choices.items():
            if choice.value != self._before[tool]:
                changed.append(rule := suggest_rule(tool, None))
                if choice.value != "ask" or self._other_rule(tool):
                    add[choice.value].append(rule)
        try:
            revoke = dict.fromkeys(action_titles(), changed)
            self.reconsidering = client.change_agent_rules(self._store, self._spec, add, revoke)
        except (MihariError, OSError) as error:
            self.show_problem(str(error))
        else:
            self.accept()
