"""Asking where a project has moved to."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from mihari.agents import moved
from mihari.history import relocation
from mihari.session.options import AgentRef
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.widgets.messages import choose, finished
from mihari.words import tr


async def locate(parent: QWidget, store: Store, agent: AgentRef) -> AgentRef | None:
    """Return the agent at its current place, asking if it has moved. None if that is cancelled."""
    missing = moved.missing_path(agent)
    if missing is None:
        return agent
    about = tr(
        "{path} is no longer there. Choose the folder that it has moved to, and its sessions and "
        "rules will follow.",
        path=str(missing),
    )
    if not await choose(parent, tr("Has the project moved?"), about, tr("Choose Folder…")):
        return None
    nearest = next(folder for folder in missing.parents if folder.exists())
    chooser = QFileDialog(parent, tr("Has the project moved?"), str(nearest))
    chooser.setFileMode(QFileDialog.FileMode.Directory)
    chosen = chooser.selectedFiles() if await finished(chooser) else []
    chooser.deleteLater()
    if not chosen:
        return None
    move = moved.find_move(agent, Path(chosen[0]))
    await background.call(relocation.relocate, store, agent.spec, move)
    return move.agent(agent)
