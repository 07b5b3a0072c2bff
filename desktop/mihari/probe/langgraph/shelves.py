"""What is stored of one graph or subgraph: in the journal, one owner's history."""

from typing import Any

from ..saving import Saver
from ..wire import wire


class Shelf:
    """Its values are named `head|ID`, `channel|NAME|VERSION`, `writes|ID|TASK`, `call|ID|CALL`."""

    def __init__(self, owner: str) -> None:
        saved = wire.start["histories"].get(owner, {})
        self.messages: list[str] = list(saved.get("messages", []))
        self.values: dict[str, Any] = dict(saved.get("values", {}))
        self._saver = Saver(owner, lambda packed: packed)
        self._saver.assume(self.messages, self.values)

    def named(self, *prefix: str) -> dict[str, Any]:
        start = "|".join([*prefix, ""])
        return {k[len(start) :]: v for k, v in self.values.items() if k.startswith(start)}

    def save(self) -> None:
        if not wire.stopped:  # What Stop makes of a step is no state to go on from.
            self._saver.save(self.messages, dict(self.values))

    def prune(self, checkpoint: Any) -> None:
        """Keep only what this checkpoint needs."""
        versions = checkpoint["channel_versions"]
        in_use = {f"channel|{name}|{version}" for name, version in versions.items()}
        for name in list(self.values):
            kind, _, rest = name.partition("|")
            is_of_step = kind in ("head", "writes", "call")
            is_older = is_of_step and rest.partition("|")[0] < checkpoint["id"]
            if is_older or (kind == "channel" and name not in in_use):
                del self.values[name]
