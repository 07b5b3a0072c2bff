"""Opening the window, or saying why it can't be opened."""

import gc
import os
import sys
from pathlib import Path

from mihari.words import MihariError

_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def open_window(sessions: Path | None) -> int:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAYS)):
        raise MihariError(
            "There is no display, so the window can't open. Everything also works from the "
            "command line: try `mihari run demo:lookup`, or see `mihari --help`."
        )
    gc.disable()  # Imports make little garbage. Once open, the window collects its own.
    try:
        from mihari.ui.app import main
    except ImportError as error:
        raise MihariError(
            "Qt could not be loaded: {cause}. Run packaging/start, which installs its system "
            "libraries or prints the command that does.",
            cause=str(error),
        ) from None
    return main(sessions)
