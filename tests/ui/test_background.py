import threading

from PySide6.QtCore import QObject

from mihari.ui import background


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
