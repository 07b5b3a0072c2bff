import time

from PySide6.QtCore import QObject

from mihari.ui.poller import Poller


async def test_long_work_is_spread_over_turns_of_the_loop_and_then_polling_ends(until):
    def steps():
        for number in range(3):
            time.sleep(0.02)
            log.append(number)
            yield

    log, work, owner = [], steps(), QObject()
    poller = Poller(owner, lambda: log.append("done" if poller.run_slice(work) else "yielded"))
    poller.poll_soon()
    await until(lambda: "done" in log)
    assert log == [0, "yielded", 1, "yielded", 2, "yielded", "done"]
    assert not poller.is_scheduled


async def test_the_interval_never_delays_a_poll_that_is_due_sooner(until):
    polls, owner = [], QObject()
    poller = Poller(owner, lambda: polls.append(None), interval_ms=3_600_000)
    poller.poll_soon()
    poller.poll_later()
    await until(lambda: polls)
