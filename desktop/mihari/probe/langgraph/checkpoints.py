"""LangGraph's checkpoints, kept in the journal: any prefix of that restores the graph as it was.

Each namespace is one owner's history. Only its latest checkpoint is kept, and only what has
changed is sent, so a long conversation isn't written again at each step.
"""

import threading
from collections.abc import Sequence
from typing import Any

from langgraph.checkpoint.base import WRITES_IDX_MAP, BaseCheckpointSaver, CheckpointTuple

from ..report import notice, say
from ..wire import wire
from . import sends
from .packing import pack, unpack
from .shelves import Shelf

_IN_HISTORY = "history"
_IN_MEMORY = "memory"


class JournalCheckpointer(BaseCheckpointSaver[int]):
    def __init__(self) -> None:
        super().__init__()
        histories = wire.start["histories"]
        self._shelves = {owner: Shelf(owner) for owner in histories if histories[owner]["values"]}
        self._unsaved: dict[str, Any] = {}
        self._lock = threading.RLock()
        self.goes_on = True
        """False once a new prompt has taken the place of what was under way."""

    def _shelf(self, namespace: str) -> Shelf:
        if namespace not in self._shelves:
            self._shelves[namespace] = Shelf(namespace)
        return self._shelves[namespace]

    def messages(self, namespace: str) -> list[Any]:
        with self._lock:
            return [unpack(each) for each in self._shelf(namespace).messages]

    def places(self, namespace: str) -> dict[str, Any]:
        """Those of the calls that have come to the gate in the unfinished step, by id."""
        with self._lock:
            shelf = self._shelf(namespace)
            return shelf.named("call", max(shelf.named("head"), default=""))

    def put_place(self, namespace: str, checkpoint_id: str, call_id: str, place: Any) -> None:
        with self._lock:
            self._shelf(namespace).values[f"call|{checkpoint_id}|{call_id}"] = place
            self._shelf(namespace).save()

    def unfinished_subgraphs(self) -> list[str]:
        return [name for name in self._shelves if ":" in name]

    def recall(self, name: str, default: Any) -> Any:
        """What the probe itself keeps beside the checkpoints."""
        return self._shelf("").values.get(name, default)

    def remember(self, **values: Any) -> None:
        with self._lock:
            self._shelf("").values.update(values)
            self._shelf("").save()

    def get_tuple(self, config: Any) -> CheckpointTuple | None:
        with self._lock:
            shelf = self._shelf(_namespace(config))
            heads = shelf.named("head")
            id = config["configurable"].get("checkpoint_id") or max(heads, default="")
            if id not in heads:
                return None
            checkpoint, metadata, parent = unpack(heads[id])
            checkpoint["channel_values"] = self._channel_values(shelf, checkpoint)
            writes = [
                (task, channel, self._unpack(shelf, channel, packed))
                for task, rows in sorted(shelf.named("writes", id).items(), key=_by_path)
                for _, channel, packed in rows.values()
            ]
        before = _at(config, parent) if parent in heads else None
        return CheckpointTuple(_at(config, id), checkpoint, metadata, before, writes)

    def _channel_values(self, shelf: Shelf, checkpoint: Any) -> dict[str, Any]:
        values = {}
        for name, version in checkpoint["channel_versions"].items():
            packed = shelf.values.get(f"channel|{name}|{version}")
            if packed == _IN_HISTORY:
                values[name] = [unpack(each) for each in shelf.messages]
            elif packed and (not packed.startswith(_IN_MEMORY) or packed in self._unsaved):
                values[name] = self._unpack(shelf, name, packed)
        return values

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        namespace, parent = _namespace(config), config["configurable"].get("checkpoint_id")
        with self._lock:
            shelf = self._shelf(namespace)
            values = checkpoint["channel_values"]
            for name in sorted(values, key=lambda name: name == sends.CHANNEL):  # It goes last.
                if name in new_versions:
                    packed = self._pack_channel(shelf, name, values[name])
                    shelf.values[f"channel|{name}|{new_versions[name]}"] = packed
            head = [{**checkpoint, "channel_values": {}}, metadata, parent]
            shelf.values[f"head|{checkpoint['id']}"] = pack(head)
            if not namespace and metadata.get("source") == "input":
                shelf.values.update(task=wire.start["task"], own_calls=False)
            # A delta channel is rebuilt from the writes of earlier checkpoints.
            if not metadata.get("counters_since_delta_snapshot"):
                shelf.prune(checkpoint)
            shelf.save()
            self._clear_finished_subgraphs(namespace)
        return _at(config, checkpoint["id"])

    def _clear_finished_subgraphs(self, namespace: str) -> None:
        """One with a task's id in its name lives for one step of the graph above it."""
        prefix = namespace and f"{namespace}|"
        for name in self.unfinished_subgraphs():
            if name.startswith(prefix) and ":" in name[len(prefix) :]:
                shelf = self._shelves.pop(name)
                shelf.messages, shelf.values = [], {}
                shelf.save()

    def put_writes(
        self, config: Any, writes: Sequence[Any], task_id: str, task_path: str = ""
    ) -> None:
        name = f"writes|{config['configurable']['checkpoint_id']}|{task_id}"
        with self._lock:
            shelf = self._shelf(_namespace(config))
            rows = dict(shelf.values.get(name, {}))
            for index, (channel, value) in enumerate(writes):
                place = WRITES_IDX_MAP.get(channel, index)
                if place < 0 or str(place) not in rows:
                    rows[str(place)] = [task_path, channel, self._pack(shelf, channel, value)]
            shelf.values[name] = rows
            shelf.save()

    def _pack_channel(self, shelf: Shelf, name: str, value: Any) -> str:
        if name not in ("messages", "__root__") or not isinstance(value, list):
            return self._pack(shelf, name, value)
        try:
            shelf.messages = [pack(each) for each in value]
        except TypeError:
            return self._pack(shelf, name, value)
        return _IN_HISTORY

    def _pack(self, shelf: Shelf, name: str, value: Any) -> str:
        """A graph that had no checkpointer may hold anything in its state, and must still run."""
        try:
            return pack(sends.shortened(value, shelf.messages) if name == sends.CHANNEL else value)
        except TypeError:
            if not self._unsaved:
                text = say(
                    "{name} in the graph's state can't be saved. It lasts until this run ends.",
                    name=name,
                )
                notice(text, warning=True)
            self._unsaved[token := f"{_IN_MEMORY}:{wire.new_id()}"] = value
            return token

    def _unpack(self, shelf: Shelf, name: str, packed: str) -> Any:
        if packed.startswith(_IN_MEMORY):
            return self._unsaved.get(packed)
        value = unpack(packed)
        return sends.restored(value, shelf.messages) if name == sends.CHANNEL else value

    async def aget_tuple(self, config: Any) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(self, *args: Any, **options: Any) -> Any:
        return self.put(*args, **options)

    async def aput_writes(
        self, config: Any, writes: Sequence[Any], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)


def _namespace(config: Any) -> str:
    return str(config["configurable"].get("checkpoint_ns") or "")


def _at(config: Any, id: str) -> Any:
    thread = config["configurable"].get("thread_id")
    place = {"thread_id": thread, "checkpoint_ns": _namespace(config), "checkpoint_id": id}
    return {"configurable": place}


def _by_path(item: tuple[str, Any]) -> tuple[str, str]:
    task, rows = item
    return max((path for path, _, _ in rows.values()), default=""), task
