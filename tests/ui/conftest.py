"""Offscreen Qt, and `async def` tests on the same kind of loop as the real window."""

import asyncio
import inspect
import os
import time

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
import qasync

from mihari.ui import garbage, theme


@pytest.fixture(scope="session")
def themed_app(qapp):
    qapp.setQuitOnLastWindowClosed(False)
    theme.apply(qapp, "light")
    garbage.collect_on_this_thread()
    return qapp


@pytest.fixture(autouse=True)
def loop(themed_app):
    """Set before other fixtures are made, so that they can schedule work."""
    loop = qasync.QEventLoop(themed_app)
    asyncio.set_event_loop(loop)
    yield loop
    if left := asyncio.all_tasks(loop):
        for task in left:
            task.cancel()
        loop.run_until_complete(asyncio.wait(left))
    loop.close()
    asyncio.set_event_loop(None)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    test = pyfuncitem.obj
    if not inspect.iscoroutinefunction(test):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
    pyfuncitem.funcargs["loop"].run_until_complete(test(**arguments))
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
