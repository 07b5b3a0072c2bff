"""An agent described in a TOML file."""

from pathlib import Path

import msgspec

from mihari.agents.files import read_toml
from mihari.guard.limits import checked
from mihari.session.options import Choices, Price, Responses
from mihari.words import MihariError


class Definition(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    source: str
    name: str | None = None
    description: str = ""
    prompt: str = ""
    """Used where none is given."""
    args: tuple[str, ...] = ()
    folder: str | None = None
    python: str | None = None

    allow: tuple[str, ...] | None = None
    ask: tuple[str, ...] | None = None
    deny: tuple[str, ...] | None = None
    max_iterations: int | None = None
    max_tokens: int | str | None = None
    max_cost: float | str | None = None
    max_time: float | str | None = None
    max_repeat: dict[str, int] | None = None
    final_tool: str | None = None
    price: Price | None = None
    grace: float | str | None = None
    interrupts: dict[str, Responses] | None = None

    def choices(self) -> Choices:
        fields = self.__struct_fields__
        return checked({name: getattr(self, name) for name in fields[fields.index("allow") :]})


def read_definition(path: Path) -> Definition:
    definition = read_toml(path, Definition)
    try:
        definition.choices()
    except MihariError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.words) from None
    return definition
