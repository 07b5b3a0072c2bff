"""Showing what would run, and under which rules, before it does."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mihari.agents import review
from mihari.render.display import one_line
from mihari.render.parts import Part
from mihari.session import origin
from mihari.session.options import AgentRef
from mihari.session.state import Session
from mihari.ui import background
from mihari.ui.dialogs import cards
from mihari.ui.dialogs.framed import FramedDialog
from mihari.ui.dialogs.input_guard import InputGuard
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.messages import finished
from mihari.words import tr


class ConfirmDialog(FramedDialog):
    def __init__(
        self, parent: QWidget, heading: str, agent: AgentRef, warning: str, parts: list[Part]
    ) -> None:
        super().__init__(parent, "shield", heading, one_line(agent.name))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.body.fill([cards.note(warning), *cards.part_cards(parts)])
        run = button(tr("Accept and run"), self.accept, kind="primary")
        self.foot.addLayout(row(STRETCH, button(tr("Cancel"), self.reject), run))
        InputGuard(self, [run], self.body)
        self.fit()


async def confirm_definition(parent: QWidget, agent: AgentRef) -> bool:
    """Show a definition's rules if they are new. Returns whether the agent may run."""
    pending = await background.call(review.pending, agent)
    if pending is None:
        return True
    heading = tr("This agent comes with rules")
    if pending.is_change:
        heading = tr("This agent's rules have changed")
    warning = tr("Whoever wrote its definition chose these. What they allow runs without asking.")
    if not await finished(ConfirmDialog(parent, heading, agent, warning, pending.parts)):
        return False
    await background.call(review.accept, agent, pending)
    return True


async def confirm_foreign(parent: QWidget, session: Session) -> bool:
    """Show what someone else's session would run. Returns whether the session may run."""
    if not origin.is_foreign(session):
        return True
    heading = tr("This session came from someone else")
    warning = tr(
        "Continuing runs the program below on this computer, with your permissions and "
        "your keys. Do so only if you trust where the session came from."
    )
    parts = review.launch_parts(session.agent) + review.rule_parts(session.options)
    return bool(await finished(ConfirmDialog(parent, heading, session.agent, warning, parts)))
