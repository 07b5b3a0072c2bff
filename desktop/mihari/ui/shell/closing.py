"""What becomes of the sessions when the window closes."""

from PySide6.QtWidgets import QWidget

from mihari.batch import wording
from mihari.render.display import one_line
from mihari.ui.batch.controller import BatchController
from mihari.ui.session.controller import SessionController
from mihari.ui.widgets.messages import choose
from mihari.words import tr


async def confirm_close(
    window: QWidget, sessions: SessionController, batches: BatchController
) -> bool:
    """Ask about running sessions, and park those that only wait. Returns whether to close."""

    watcher = batches.watcher.sessions

    def live(*, parkable: bool) -> list[str]:
        watcher.poll()  # An answer may have been given a moment ago.
        summaries = watcher.summaries.values()
        return [each.id for each in summaries if each.live and each.parkable == parkable]

    working = [watcher.summaries[id] for id in live(parkable=False)]
    runners = batches.watcher.running
    if working or runners:
        names = [each.title or each.name for each in working if not (each.batch and runners)]
        names += map(wording.title, runners)
        stop, leave = tr("Stop Them"), tr("Leave Them Running")
        text = tr(
            "Still running: {names}. If you leave them running, they keep to their rules and "
            "limits, and any question waits until you are back.",
            names=one_line(", ".join(names), 200),
        )
        choice = await choose(
            window, tr("Stop the running agents before quitting?"), text, leave, stop
        )
        if choice is None:
            return False
        if choice == stop:
            await batches.stop_runners()
            await sessions.stop_each(live(parkable=False))
    # One that a terminal is running goes on waiting there.
    waiting = [id for id in live(parkable=True) if not watcher.summaries[id].foreground]
    await sessions.park_each(waiting)
    return True
