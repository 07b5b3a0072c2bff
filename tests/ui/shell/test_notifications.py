import asyncio
import shutil
import subprocess
import sys
import tempfile

import pytest

from mihari import settings
from mihari.ui.shell import notifications

if not shutil.which("dbus-daemon") or sys.platform != "linux":
    pytest.skip("needs a D-Bus of its own", allow_module_level=True)

from dbus_fast import Message, MessageType
from dbus_fast.aio import MessageBus

NAME, PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
TYPES = ("s", "u", "s", "s", "s", "as", "a{sv}", "i")
ARGUMENTS = "".join(f'<arg direction="in" type="{each}"/>' for each in TYPES)
INTERFACE = f"""<node><interface name="{NAME}">
<method name="Notify">{ARGUMENTS}<arg direction="out" type="u"/></method>
<method name="GetCapabilities"><arg direction="out" type="as"/></method>
<method name="GetServerInformation"><arg direction="out" type="s"/></method>
<signal name="ActionInvoked"><arg type="u"/><arg type="s"/></signal>
</interface></node>"""


class Desktop:
    """A notification service, on a bus of the test's own."""

    def __init__(self):
        self.shown = []

    async def serve(self):
        self._bus = await MessageBus().connect()
        self._bus.add_message_handler(self._handle)
        await self._bus.request_name(NAME)

    def _handle(self, message):
        if message.message_type != MessageType.METHOD_CALL:
            return None
        if message.member == "Notify":
            self.shown.append(tuple(message.body[3:5]))
        signature, value = {
            "Introspect": ("s", INTERFACE),
            "GetCapabilities": ("as", ["actions", "body", "body-markup"]),
            "GetServerInformation": ("s", "test"),
            "Notify": ("u", len(self.shown)),
        }[message.member]
        return Message.new_method_return(message, signature, [value])

    def click(self, number):
        self._bus.send(Message.new_signal(PATH, NAME, "ActionInvoked", "us", [number, "default"]))


@pytest.fixture
def desktop(monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        command = ["dbus-daemon", "--session", "--print-address", f"--address=unix:dir={folder}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env={}, text=True, **pipes) as daemon:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().strip())
            monkeypatch.setattr(notifications, "is_in_front", lambda: False)
            yield Desktop()
            daemon.terminate()


async def test_one_notice_for_a_question_and_one_for_the_end(desktop, person, mihari, until):
    agent = mihari.agent("""
        @tool
        def work(n: int):
            "Work."
        steps = [call("work", n=1), call("work", n=2)], "<img src=x> & token=abc123"
        agent = Agent(model=Scripted(*steps), tools=[work])
    """)
    await desktop.serve()
    await person.open_window()
    mihari.start("run", agent, "go")
    await until(lambda: desktop.shown and len(mihari.session().questions) == 2)
    assert person.window.notifier.tray.badge == 1

    person.window.show_session(None)
    # Again and again, since the library drops a click that comes with the notice's receipt.
    await until(lambda: person.page.session.id == mihari.latest.name or desktop.click(1))
    await asyncio.to_thread(mihari, "set", mihari.latest.name, "--allow", "work")
    await until(lambda: len(desktop.shown) > 1)
    assert desktop.shown == [
        ("agent.py:agent needs you", "Allow work?"),
        ("agent.py:agent: Done", "&lt;img src=x&gt; &amp; token=[masked]"),
    ]


async def test_a_batch_sends_a_summary_and_the_setting_silences_it(desktop, person, mihari, until):
    agent = mihari.agent('agent = Agent(model=Scripted("Done."))')
    (mihari.folder / "tasks.txt").write_text("one\ntwo\nthree\n")
    await desktop.serve()
    await person.open_window()
    await asyncio.to_thread(mihari, "batch", agent, "tasks.txt")
    [(title, body)] = await until(lambda: desktop.shown)
    assert ("Done" in title, "3" in body) == (True, True)

    settings.save(settings.Settings(notifications=False))
    await asyncio.to_thread(mihari, "run", agent, "go")
    await until(lambda: person.window.notifier.tray.badge == 2)
    settings.save(settings.Settings(notifications=True))
    later = mihari.agent('agent = Agent(model=Scripted("Later."))', "later.py")
    await asyncio.to_thread(mihari, "run", later, "go")
    await until(lambda: desktop.shown[-1][1] == "Later.")
    assert len(desktop.shown) == 2
