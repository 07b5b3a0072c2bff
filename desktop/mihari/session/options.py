"""What a session runs, and under which limits and rules."""

import shlex
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

Choices = dict[str, Any]
"""Some of the fields of `Options`, as a person, the environment or a definition gave them."""
PythonFrom = Literal["", "given", "activated", "venv", "uv", "poetry", "conda", "mihari", "command"]
"""Why that Python was chosen. With `command`, the command finds its own."""

_Holder = TypeVar("_Holder", bound=Struct)


class AgentRef(Struct, frozen=True, omit_defaults=True):
    """Everything needed to start the agent again."""

    spec: str
    """An absolute form of what the person named. Remembered rules belong to it."""
    name: str
    python: str
    folder: str
    file: str | None = None
    attribute: str | None = None
    definition: str | None = None
    script: bool = False
    args: tuple[str, ...] = ()
    environment: dict[str, str | None] = {}
    """Variables held as they were when the session began. Never a secret."""
    module: str | None = None
    """Run as by `python -m` or, with `attribute`, imported in place of `file`."""
    command: tuple[str, ...] = ()
    """Any program with its arguments. `file` is then only the Python file among those, if any."""
    project: str | None = None
    """The `langgraph.json` that names it."""
    python_from: PythonFrom = ""

    @property
    def sources(self) -> list[str]:
        return [path for path in (self.definition, self.project, self.file) if path]

    @property
    def key_sources(self) -> list[str]:
        """What tells where its `.env` files are."""
        return [*self.sources, self.folder] if self.command or self.module else self.sources

    @property
    def command_line(self) -> str:
        """What a person must see to know what would run."""
        module = ["-m", self.module] if self.module else []
        return shlex.join([*(self.command or [self.python, *self.sources, *module]), *self.args])

    @property
    def prints_its_answer(self) -> bool:
        """It runs as it would by itself, where Mihari gets the answer of one loaded by name."""
        return self.script and not self.attribute

    @property
    def has_code(self) -> bool:
        return bool(self.file or self.module or self.command)


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached: float | None = None


class Responses(Struct, frozen=True, forbid_unknown_fields=True):
    """What Approve and Deny send to an interrupt."""

    approve: Any = "y"
    deny: Any = "n"


class Options(Struct, frozen=True):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    max_iterations: int = 25
    max_tokens: int = 5_000_000
    max_cost: float = 5.0
    max_cost_from: Literal["default", "settings", "user"] = "default"
    max_time: float = 8 * 3600.0
    max_repeat: dict[str, int] = {}
    not_loops: tuple[str, ...] = ()
    final_tool: str | None = None
    price: Price | None = None
    grace: float = 0.07
    """Seconds that the agent has to clean up after Stop."""
    interrupts: dict[str, Responses] = {}

    def updated(self, *layers: Choices) -> "Options":
        """These options with more choices. Later layers win; lists and tables are added to."""
        fields = msgspec.to_builtins(self)
        for layer in layers:
            if "max_cost" in layer:
                fields["max_cost_from"] = "user"
            for name, value in msgspec.to_builtins(layer).items():
                before = fields[name]
                if isinstance(before, tuple | list):
                    value = list(dict.fromkeys([*before, *value]))
                elif isinstance(before, dict):
                    value = before | value
                fields[name] = value
        return msgspec.convert(fields, Options)


def without(holder: _Holder, entries: Choices) -> _Holder:
    """Take entries out of its lists, as in `{"allow": ["shell"]}`."""
    kept = {
        name: tuple(entry for entry in getattr(holder, name) if entry not in gone)
        for name, gone in entries.items()
    }
    return msgspec.structs.replace(holder, **kept)
