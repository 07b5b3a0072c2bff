"""LangGraph's checkpoints, kept in the journal: any prefix of that restores the graph as it was.

Each namespace is one owner's history. Only its latest checkpoint is kept, and only what has
changed is sent, so a long conversation isn't written again at each step.
"""

import threading
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from ..kit import past
from ..kit.reporting import notice, say
from ..kit.saving import Saver
from ..protocol import Json
from ..wire import wire
from .serializing import SENDS, pack, unpack, with_history, without_history

_IN_HISTORY = "history"
_IN_MEMORY = "memory"


class _Stored:
    """What is stored of one graph or subgraph.

    Its values are named `head|ID`, `channel|NAME|VERSION`, `writes|ID|TASK` and `call|ID|CALL`.
    """

    def __init__(self, owner: str) -> None:
        saved = past.history_of(owner)
        self.messages: list[str] = list(saved.messages)
        self.values: dict[str, Json] = dict(saved.values)
        self._saver = Saver(owner, lambda packed: packed)
        self._saver.assume(self.messages, self.values)

    def named(self, *prefix: str) -> dict[str, Json]:
        start = "|".join([*prefix, ""])
        return {k[len(start) :]: v for k, v in self.values.items() if k.startswith(start)}

    def save(self) -> None:
        if not wire.stopped:  # What Stop makes of a step is no state to go on from.
            self._saver.save(self.messages, dict(self.values))

    def prune(self, checkpoint: Checkpoint) -> None:
        """Keep only what this checkpoint needs."""
        versions = checkpoint["channel_versions"]
        in_use = {f"channel|{name}|{version}" for name, version in versions.items()}
        for name in list(self.values):
            kind, _, rest = name.partition("|")
            is_of_step = kind in ("head", "writes", "call")
            is_older = is_of_step and rest.partition("|")[0] < checkpoint["id"]
            if is_older or (kind == "channel" and name not in in_use):
                del self.values[name]


class JournalCheckpointer(BaseCheckpointSaver[int]):
    def __init__(self) -> None:
        super().__init__()
        histories = wire.start.histories
        self._graphs = {owner: _Stored(owner) for owner, its in histories.items() if its.values}
        self._unsaved: dict[str, object] = {}
        self._lock = threading.RLock()
        self.goes_on = True
        """False once a new prompt has taken the place of what was under way."""

    def _stored(self, namespace: str) -> _Stored:
        if namespace not in self._graphs:
            self._graphs[namespace] = _Stored(namespace)
        return self._graphs[namespace]

    def messages(self, namespace: str) -> list[BaseMessage]:
        with self._lock:
            return [unpack(each) for each in self._stored(namespace).messages]

    def places(self, namespace: str) -> dict[str, Json]:
        """Those of the calls that have come to the gate in the unfinished step, by id."""
        with self._lock:
            stored = self._stored(namespace)
            return stored.named("call", max(stored.named("head"), default=""))

    def put_place(self, namespace: str, checkpoint_id: str, call_id: str, place: Json) -> None:
        with self._lock:
            self._stored(namespace).values[f"call|{checkpoint_id}|{call_id}"] = place
            self._stored(namespace).save()

    def unfinished_subgraphs(self) -> list[str]:
        return [name for name in self._graphs if ":" in name]

    def recall(self, name: str, default: Json) -> Json:
        """What the probe itself keeps beside the checkpoints."""
        return self._stored("").values.get(name, default)

    def remember(self, **values: Json) -> None:
        with self._lock:
            self._stored("").values.update(values)
            self._stored("").save()

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        with self._lock:
            stored = self._stored(_namespace(config))
            heads = stored.named("head")
            id = config["configurable"].get("checkpoint_id") or max(heads, default="")
            if id not in heads:
                return None
            checkpoint, metadata, parent = unpack(heads[id])
            checkpoint["channel_values"] = self._channel_values(stored, checkpoint)
            writes = [
                (task, channel, self._unpack(stored, channel, packed))
                for task, rows in sorted(stored.named("writes", id).items(), key=_by_path)
                for _, channel, packed in rows.values()
            ]
        before = _at(config, parent) if parent in heads else None
        return CheckpointTuple(_at(config, id), checkpoint, metadata, before, writes)

    def _channel_values(self, stored: _Stored, checkpoint: Checkpoint) -> dict[str, Json]:
        values: dict[str, Json] = {}
        for name, version in checkpoint["channel_versions"].items():
            packed = stored.values.get(f"channel|{name}|{version}")
            if packed == _IN_HISTORY:
                values[name] = [unpack(each) for each in stored.messages]
            elif packed and (not packed.startswith(_IN_MEMORY) or packed in self._unsaved):
                values[name] = self._unpack(stored, name, packed)
        return values

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        namespace, parent = _namespace(config), config["configurable"].get("checkpoint_id")
        with self._lock:
            stored = self._stored(namespace)
            values = checkpoint["channel_values"]
            for name in sorted(values, key=lambda name: name == SENDS):  # It goes last.
                if name in new_versions:
                    packed = self._pack_channel(stored, name, values[name])
                    stored.values[f"channel|{name}|{new_versions[name]}"] = packed
            head = [{**checkpoint, "channel_values": {}}, metadata, parent]
            stored.values[f"head|{checkpoint['id']}"] = pack(head)
            if not namespace and metadata.get("source") == "input":
                stored.values.update(task=wire.start.turn, own_calls=False)
            # A delta channel is rebuilt from the writes of earlier checkpoints.
            if not metadata.get("counters_since_delta_snapshot"):
                stored.prune(checkpoint)
            stored.save()
            self._clear_finished_subgraphs(namespace)
        return _at(config, checkpoint["id"])

    def _clear_finished_subgraphs(self, namespace: str) -> None:
        """Drop the subgraphs that lived for one step of the graph above them."""
        prefix = namespace and f"{namespace}|"
        for name in self.unfinished_subgraphs():
            if name.startswith(prefix) and ":" in name[len(prefix) :]:
                stored = self._graphs.pop(name)
                stored.messages, stored.values = [], {}
                stored.save()

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, object]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        name = f"writes|{config['configurable']['checkpoint_id']}|{task_id}"
        with self._lock:
            stored = self._stored(_namespace(config))
            rows = dict(stored.values.get(name, {}))
            for index, (channel, value) in enumerate(writes):
                place = WRITES_IDX_MAP.get(channel, index)
                if place < 0 or str(place) not in rows:
                    rows[str(place)] = [task_path, channel, self._pack(stored, channel, value)]
            stored.values[name] = rows
            stored.save()

    def _pack_channel(self, stored: _Stored, name: str, value: object) -> str:
        if name not in ("messages", "__root__") or not isinstance(value, list):
            return self._pack(stored, name, value)
        try:
            stored.messages = [pack(each) for each in value]
        except TypeError:
            return self._pack(stored, name, value)
        return _IN_HISTORY

    def _pack(self, stored: _Stored, name: str, value: object) -> str:
        """Serialize a value, or keep it in memory if that can't be done."""
        try:
            return pack(without_history(value, stored.messages) if name == SENDS else value)
        except TypeError:
            if not self._unsaved:
                text = say(
                    "{name} in the graph's state can't be saved. It lasts until this run ends.",
                    name=name,
                )
                notice(text, warning=True)
            self._unsaved[token := f"{_IN_MEMORY}:{wire.new_id()}"] = value
            return token

    def _unpack(self, stored: _Stored, name: str, packed: str) -> object:
        if packed.startswith(_IN_MEMORY):
            return self._unsaved.get(packed)
        value = unpack(packed)
        return with_history(value, stored.messages) if name == SENDS else value

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def aput(self, *args: Any, **options: Any) -> RunnableConfig:
        return self.put(*args, **options)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, object]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)


def _namespace(config: RunnableConfig) -> str:
    return str(config["configurable"].get("checkpoint_ns") or "")


def _at(config: RunnableConfig, id: str) -> RunnableConfig:
    thread = config["configurable"].get("thread_id")
    place = {"thread_id": thread, "checkpoint_ns": _namespace(config), "checkpoint_id": id}
    return {"configurable": place}


def _by_path(item: tuple[str, Json]) -> tuple[str, str]:
    task, rows = item
    return max((path for path, _, _ in rows.values()), default=""), task
