"""The page of rules, and the look at rules that came in a file. Each loads when first used."""

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from mihari.session.options import AgentRef
from mihari.session.state import Session

if TYPE_CHECKING:
    from mihari.ui.rules.page import RulesDialog

__all__ = ["RulesDialog", "confirm_definition", "confirm_foreign"]


async def confirm_definition(parent: QWidget, agent: AgentRef) -> bool:
    """Whether the window may run the agent: its definition's rules are known, or now accepted."""
    from mihari.ui.rules import confirm

    return await confirm.definition(parent, agent)


async def confirm_foreign(parent: QWidget, session: Session) -> bool:
    """Whether the window may run the session: it is the user's own, or they have seen what runs."""
    from mihari.ui.rules import confirm

    return await confirm.foreign(parent, session)


def __getattr__(name: str) -> Any:
    if name != "RulesDialog":
        raise AttributeError(name)
    from mihari.ui.rules.page import RulesDialog

    return RulesDialog
