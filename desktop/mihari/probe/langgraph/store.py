"""The store that a LangGraph server would supply, kept in a file so that it outlasts sessions."""

import contextlib
import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from typing import Any

from langgraph.store.base import Item, Op, PutOp, Result
from langgraph.store.memory import InMemoryStore

from .serializing import pack, unpack

_SCHEMA = """CREATE TABLE IF NOT EXISTS items (
    change INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace TEXT, key TEXT, value TEXT, created TEXT, updated TEXT, vectors TEXT,
    UNIQUE (namespace, key)
)"""
"""A deleted item keeps its row, with no value, so that other sessions learn of it."""


class LastingStore(InMemoryStore):
    """LangGraph's own store. It reads others' changes before each use, and writes its own after."""

    def __init__(self, file: str, index: Any = None) -> None:
        super().__init__(index=index)
        self._file = file
        self._latest_change = 0
        self._lock = threading.Lock()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        with self._in_step_with_file(ops := list(ops)):
            return super().batch(ops)

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        with self._in_step_with_file(ops := list(ops)):
            return await super().abatch(ops)

    @contextlib.contextmanager
    def _in_step_with_file(self, ops: list[Op]) -> Iterator[None]:
        puts = [each for each in ops if isinstance(each, PutOp)]
        values = [None if each.value is None else pack(each.value) for each in puts]
        if os.path.exists(self._file):
            self._read_changes()
        yield
        if puts:
            with self._database() as database:
                rows = map(self._row, puts, values)
                database.executemany("REPLACE INTO items VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    @contextlib.contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
        with self._lock, contextlib.closing(sqlite3.connect(self._file, 30)) as database, database:
            database.execute(_SCHEMA)
            yield database

    def _row(self, put: PutOp, value: str | None) -> tuple[str | None, ...]:
        item, now = self._data[put.namespace].get(put.key), datetime.now(timezone.utc)
        times = (item.created_at, item.updated_at) if item else (now, now)
        vectors = json.dumps(self._vectors[put.namespace].get(put.key, {}), default=list)
        return json.dumps(put.namespace), put.key, value, *map(datetime.isoformat, times), vectors

    def _read_changes(self) -> None:
        with self._database() as database:
            query = "SELECT * FROM items WHERE change > ? ORDER BY change"
            for row in database.execute(query, [self._latest_change]):
                self._latest_change, names, key, value, created, updated, vectors = row
                namespace = tuple(json.loads(names))
                self._vectors[namespace][key] = json.loads(vectors)
                if value is None:
                    self._data[namespace].pop(key, None)
                else:
                    self._data[namespace][key] = Item(
                        value=unpack(value),
                        key=key,
                        namespace=namespace,
                        created_at=created,
                        updated_at=updated,
                    )
