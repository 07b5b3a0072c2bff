import os

from mihari.ui.watcher import SessionWatcher
from tests.support.journals import done, store


def test_the_latest_sessions_are_read_first():
    ids = [f"s{number}" for number in range(8)]
    for number, id in enumerate(ids):
        os.utime(store(id, *done()), (number, number))
    watcher = SessionWatcher()
    while not watcher.is_loaded:
        watcher.poll()
    watcher.close()
    assert list(watcher.summaries) == ids[::-1]
