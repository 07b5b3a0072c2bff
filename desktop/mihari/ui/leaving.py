"""What becomes of the sessions when the window closes."""

from PySide6.QtWidgets import QWidget

from mihari.ui.batch.corner import BatchCorner
from mihari.ui.intents import Intents
from mihari.ui.messages import choose
from mihari.ui.watcher import SessionWatcher
from mihari.words import tr


async def settle_sessions(
    window: QWidget, watcher: SessionWatcher, intents: Intents, batches: BatchCorner
) -> bool:
    """Park those that only wait, and ask about the rest. False: the person is staying."""

    def live(*, parkable: bool) -> list[str]:
        watcher.poll()  # An answer may have been given a moment ago.
        sessions = watcher.summaries.values()
        return [each.id for each in sessions if each.live and each.parkable == parkable]

    if working := live(parkable=False) or batches.watcher.running:
        stop, leave = tr("Stop Them"), tr("Leave Them Running")
        text = tr(
            "Not finished: {count}. Left running, they keep to their rules and limits, and any "
            "question waits until you are back.",
            count=len(working),
        )
        choice = await choose(window, tr("Stop the agents before you go?"), text, leave, stop)
        if choice is None:
            return False
        if choice == stop:
            await batches.stop_runners()
            await intents.stop_each(live(parkable=False))
    # One that a terminal is running goes on waiting there.
    waiting = [id for id in live(parkable=True) if not watcher.summaries[id].foreground]
    await intents.park_each(waiting)
    return True
