"""Keeps a summary of every session in a folder up to date, a few milliseconds at a time."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from mihari import places
from mihari.session import lock, summary
from mihari.session.journal import Follower
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.session.summary import Stamp, Summary
from mihari.ui.poller import Poller
from mihari.words import MihariError

_LIVE_INTERVAL_MS = 8
_CHUNK_SIZE = 400


class FolderWatcher(QFileSystemWatcher):
    def add(self, *folders: Path) -> None:
        """Watch those that exist. Qt would warn of one that doesn't."""
        for folder in folders:
            if folder.is_dir() and str(folder) not in self.directories():
                self.addPath(str(folder))

    def clear(self) -> None:
        if watched := self.directories():
            self.removePaths(watched)


class SessionWatcher(QObject):
    """Polls the sessions that are live. The rest cost nothing until a lock comes or goes."""

    changed = Signal(list)
    """The ids of sessions that changed, came or went."""
    loaded = Signal()
    """Every session of the folder has been read once."""

    def __init__(self, store: Store | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.summaries: dict[str, Summary] = {}
        self._folders = FolderWatcher(self)
        self._folders.directoryChanged.connect(self.refresh)
        self._poller = Poller(self, self.poll, _LIVE_INTERVAL_MS)
        self.open(store or Store())

    def open(self, store: Store) -> None:
        """Watch another folder in place of this one."""
        self.close()
        self.store = store
        self.is_loaded = False
        self._stamps: dict[str, Stamp] = {}
        self._followers: dict[str, Follower] = {}
        self._behind: set[str] = set()
        self._unchecked: dict[str, None] = {}
        self._changed_ids: set[str] = set()
        with contextlib.suppress(OSError):
            places.private_folder(store.root)
        gone, self.summaries = list(self.summaries), {}
        if gone:
            self.changed.emit(gone)
        self.refresh()

    def close(self) -> None:
        self._poller.stop()
        self._folders.clear()

    @property
    def is_own_store(self) -> bool:
        """Whether it watches the user's own sessions, and not a folder that they opened."""
        return self.store.root == Store().root

    def own_summaries(self) -> Iterable[Summary]:
        """The summaries if they are the user's own, else none."""
        return self.summaries.values() if self.is_own_store else ()

    def folder(self, session_id: str) -> Path:
        return self.store.root / session_id

    def followed(self, session_id: str) -> Session | None:
        """A live session's state, without its rows; None until it has been read to its end."""
        follower = self._followers.get(session_id)
        return follower.session if follower and session_id not in self._behind else None

    def refresh(self) -> None:
        """List the whole folder again, soon."""
        self._must_list = True
        self._poller.poll_soon()

    def poll(self) -> None:
        """Bring the live sessions up to date, and do a slice of the remaining work."""
        if self._must_list:
            self._list()
        for id in [id for id in self._followers if id not in self._behind]:
            self._follow(id)
        is_done = self._poller.run_slice(self._catch_up())
        if self._followers:
            self._poller.poll_later()
        changed_ids, self._changed_ids = self._changed_ids, set()
        if changed_ids:
            self.changed.emit(list(changed_ids))
        if is_done and not self.is_loaded:
            self.is_loaded = True
            self.loaded.emit()

    def _catch_up(self) -> Iterator[None]:
        while self._behind or self._unchecked:
            if self._behind:
                self._follow(self._behind.pop())
            if self._unchecked:
                self._check(self._unchecked.popitem()[0])
            yield

    def _list(self) -> None:
        self._must_list = False
        locks = lock.locks_folder(self.store.root)
        self._folders.add(self.store.root, locks)
        ids: set[str] = set()
        locked: set[str] = set()
        with contextlib.suppress(OSError):
            ids.update(self.store.ids())
            locked.update(os.listdir(locks))
        for id in (self.summaries.keys() | self._followers.keys()) - ids:
            self._forget(id)
        # A lock can come and go unseen, so any journal may have grown. The last is checked first.
        unlisted = sorted(ids - self.summaries.keys(), key=self._last_change)
        for group in (ids, unlisted, ids & locked):
            for id in group:
                self._unchecked.pop(id, None)
                self._unchecked[id] = None

    def _last_change(self, id: str) -> float:
        try:
            return os.stat(f"{self.store.root}/{id}").st_mtime  # Several times as quick as a Path.
        except OSError:
            return 0

    def _check(self, id: str) -> None:
        if id in self._followers:
            return
        folder = self.folder(id)
        stamp = _stamp(folder)
        if not lock.is_held(folder):
            if self._stamps.get(id) == stamp:
                return
            if known := summary.cached(folder):
                self._stamps[id] = stamp
                self._publish(known)
                return
        self._followers[id] = Follower(folder, rows=False)
        self._follow(id)

    def _follow(self, id: str) -> None:
        follower = self._followers[id]
        folder = follower.folder
        # In this order, a run that begins meanwhile leaves the stamp out of date.
        stamp, held = _stamp(folder), lock.is_held(folder)
        try:
            records = follower.poll(_CHUNK_SIZE)
        except MihariError:
            self._stop_following(id, stamp)
            return
        if not follower.reader.offset:
            self._stop_following(id, stamp)
        elif len(records) == _CHUNK_SIZE:
            self._behind.add(id)
        else:
            self._publish(summary.summarize(follower.session))
            if not held and not follower.session.live:
                self._stamps[id] = stamp
                del self._followers[id]

    def _stop_following(self, id: str, stamp: Stamp) -> None:
        del self._followers[id]
        if self.folder(id).is_dir():
            self._stamps[id] = stamp
            self._publish(summary.read(self.folder(id)))
        else:
            self._forget(id)

    def _publish(self, latest: Summary) -> None:
        if self.summaries.get(latest.id) != latest:
            self.summaries[latest.id] = latest
            self._changed_ids.add(latest.id)

    def _forget(self, id: str) -> None:
        for table in (self.summaries, self._stamps, self._followers, self._unchecked):
            table.pop(id, None)
        self._behind.discard(id)
        self._changed_ids.add(id)


def _stamp(folder: Path) -> Stamp:
    try:
        return summary.stamp_of(folder)
    except OSError:
        return (0, 0)
