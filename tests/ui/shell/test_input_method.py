import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from mihari.ui.shell.input_method import fcitx_fallback

if sys.platform != "linux":
    pytest.skip("fcitx runs on Linux", allow_module_level=True)

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

VARIABLES = ("QT_IM_MODULE", "QT_IM_MODULES", "XMODIFIERS", "IBUS_USE_PORTAL")
DBUS_DAEMON = shutil.which("dbus-daemon")
# The real start-up as far as the window, which is where agents get their environment.
START = """
import subprocess, sys
from mihari.ui import app

child = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]
app._run = lambda *_: subprocess.run(child)
app.main()
"""


@pytest.fixture
def set_variables(monkeypatch, tmp_path):
    """Starts from a desktop with no input method, and without ibus-daemon."""
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)

    def set_all(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


@pytest.fixture
def private_bus(monkeypatch):
    if not DBUS_DAEMON:
        pytest.skip("needs a D-Bus of its own")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        command = [DBUS_DAEMON, "--session", "--print-address", f"--address=unix:dir={folder}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env={}, text=True, **pipes) as daemon:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().strip())
            yield
            daemon.terminate()


async def serve_ibus_portal(calls):
    """Answer under the name that fcitx5 takes, and record the methods called."""

    def handle(message):
        if message.message_type != MessageType.METHOD_CALL:
            return None
        calls.append(message.member)
        if message.member == "CreateInputContext":
            return Message.new_method_return(message, "o", ["/context"])
        return Message.new_method_return(message)

    bus = await MessageBus().connect()
    bus.add_message_handler(handle)
    await bus.request_name("org.freedesktop.portal.IBus")
    return bus


@pytest.mark.parametrize(
    ("variables", "connects"),
    [
        ({"QT_IM_MODULE": "fcitx"}, True),
        ({"QT_IM_MODULES": "wayland;fcitx;compose"}, True),
        ({"XMODIFIERS": "@im=fcitx"}, True),
        ({}, False),
    ],
)
async def test_qt_connects_to_fcitx_and_children_get_the_users_variables(
    private_bus, set_variables, mihari, variables, connects
):
    set_variables(variables)
    calls = []
    bus = await serve_ibus_portal(calls)
    output = await asyncio.to_thread(subprocess.check_output, [sys.executable, "-c", START])
    bus.disconnect()
    assert ("CreateInputContext" in calls) == connects
    inherited = json.loads(output)
    assert {name: inherited[name] for name in VARIABLES if name in inherited} == variables


@pytest.mark.parametrize(
    ("variables", "order"),
    [
        ({"QT_IM_MODULE": "fcitx"}, "fcitx;ibus"),
        ({"QT_IM_MODULE": "Fcitx5", "QT_IM_MODULES": ""}, "fcitx5;ibus"),
        ({"QT_IM_MODULES": "wayland;fcitx;ibus"}, "wayland;fcitx;ibus"),
        ({"QT_IM_MODULES": "fcitx;wayland;compose"}, "fcitx;wayland;ibus"),
        ({"XMODIFIERS": "@im=fcitx5"}, "wayland;ibus"),
        ({"XMODIFIERS": "@im=fcitx", "QT_IM_MODULE": "xim"}, "xim;ibus"),
        ({"XMODIFIERS": "@im=fcitx", "QT_IM_MODULE": "ibus"}, "ibus"),
    ],
)
def test_ibus_comes_after_the_modules_that_may_already_work(set_variables, variables, order):
    set_variables(variables)
    with fcitx_fallback():
        assert os.environ["QT_IM_MODULES"] == order


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=ibus"},
        {"QT_IM_MODULE": "ibus", "XMODIFIERS": "@im=fcitx"},
        {"QT_IM_MODULE": "none", "XMODIFIERS": "@im=fcitx"},
        {"QT_IM_MODULE": "fcitx", "QT_IM_MODULES": "uim"},
        {"QT_IM_MODULES": "wayland;fcitx;ibus"},
    ],
)
def test_real_ibus_and_other_choices_are_left_alone(set_variables, tmp_path, variables):
    (tmp_path / "ibus-daemon").touch(mode=0o755)
    set_variables(variables)
    before = dict(os.environ)
    with fcitx_fallback():
        assert os.environ == before


def test_the_variables_are_put_back_after_an_error(set_variables):
    set_variables({"QT_IM_MODULE": "fcitx", "QT_IM_MODULES": "", "IBUS_USE_PORTAL": "yes"})
    before = dict(os.environ)
    with pytest.raises(RuntimeError), fcitx_fallback():
        raise RuntimeError
    assert os.environ == before
