"""Offscreen Qt, and `async def` tests on the same kind of loop as the real window."""

import asyncio
import inspect
import os
import time

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
import qasync
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from mihari.ui import background
from mihari.ui.dialogs import input_guard
from mihari.ui.widgets import theme
from tests.support.person import Person


@pytest.fixture(scope="session")
def themed_app(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    theme.apply(qapp, "light")
    background.collect_garbage_on_this_thread()
    return qapp


@pytest.fixture(autouse=True)
def loop(themed_app):
    """Set before other fixtures are made, so that they can schedule work."""
    loop = qasync.QEventLoop(themed_app)
    asyncio.set_event_loop(loop)
    yield loop
    loop.run_until_complete(_cancel_other_tasks())
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    loop.close()
    asyncio.set_event_loop(None)
    if theme.is_dark():
        theme.choose("light")


async def _cancel_other_tasks():
    await asyncio.sleep(0)  # One that never began would leave its work unawaited.
    if left := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in left:
            task.cancel()
        await asyncio.wait(left, timeout=10)


async def _to_the_end(test, person):
    """Qt's events go on after the loop has stopped, so no task may be left to wake then."""
    try:
        await asyncio.wait_for(test, 100)  # What pytest's own timeout raises, a slot swallows.
    finally:
        if person:
            person.close_windows()
        await _cancel_other_tasks()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    fixtures = pyfuncitem.funcargs
    fixtures["loop"].run_until_complete(_to_the_end(test(**arguments), fixtures.get("person")))
    return True


@pytest.fixture
def until():
    """`await until(condition)` gives the condition's first true value."""

    async def wait(condition, timeout=40):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"Never true: {inspect.getsource(condition)}"
            await asyncio.sleep(0.01)
        return value

    return wait


@pytest.fixture
def person(qtbot, until, mihari, monkeypatch):
    """Someone at the real window. Dialogs take their answer without the usual delay."""
    monkeypatch.setattr(input_guard, "DELAY_MS", 1)
    person = Person(until)
    yield person
    for window in person.windows:  # Only now, since an answer on its way still uses its dialog.
        window.deleteLater()
