"""Python collects cycles on whichever thread is allocating, and Qt crashes if that frees one of
its objects off the window's thread. So the window does all the collecting, between events."""

import gc

from PySide6.QtCore import QAbstractEventDispatcher


def collect_on_this_thread() -> None:
    gc.disable()
    QAbstractEventDispatcher.instance().aboutToBlock.connect(_collect_if_due)


def _collect_if_due() -> None:
    due = [count > most for count, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(max(generation for generation, is_due in enumerate(due) if is_due))
