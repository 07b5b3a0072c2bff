"""The user's own defaults."""

from pathlib import Path
from typing import Literal

import msgspec

from mihari import places
from mihari.agents.files import mistakes_in, read_toml, write_toml
from mihari.guard.limits import checked


class DefaultLimits(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    max_iterations: int | str | None = None
    max_tokens: int | str | None = None
    max_cost: float | str | None = None
    max_time: float | str | None = None


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    language: Literal["system", "en", "ja"] = "system"
    theme: Literal["system", "light", "dark"] = "system"
    notifications: bool = True
    limits: DefaultLimits = DefaultLimits()


def _file() -> Path:
    return places.home() / "settings.toml"


def load() -> Settings:
    settings = read_toml(_file(), Settings) if _file().exists() else Settings()
    with mistakes_in(_file()):
        checked(msgspec.to_builtins(settings.limits))
    return settings


def save(settings: Settings) -> None:
    checked(msgspec.to_builtins(settings.limits))
    write_toml(_file(), settings)
