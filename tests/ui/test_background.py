import threading

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mihari.ui import background
from mihari.ui.widgets.messages import MessageDialog
from mihari.words import MihariError


async def test_a_busy_worker_never_frees_the_windows_objects(until):
    freed_on = []

    class Cycle(QObject):
        def __del__(self):
            freed_on.append(threading.current_thread())

    cycle = Cycle()
    cycle.itself = cycle
    del cycle
    litter = []
    await background.call(lambda: litter.extend([] for _ in range(200_000)))
    await until(lambda: litter.extend([] for _ in range(3000)) or freed_on)
    assert freed_on == [threading.main_thread()]


async def test_an_error_on_another_thread_is_shown(qtbot):
    def fail():
        raise MihariError("There is no file {file}.", file="<i>a.py")

    parent = QWidget()
    qtbot.addWidget(parent)
    assert not await background.run(parent, fail)
    assert parent.findChild(MessageDialog).message.text() == "There is no file <i>a.py."
