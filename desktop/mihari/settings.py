"""The user's own defaults. Every launch loads them, so it imports only what their file needs."""

from pathlib import Path
from typing import Literal

import msgspec

from mihari import places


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
    if not _file().exists():
        return Settings()
    from mihari.agents.files import mistakes_in, read_toml

    settings = read_toml(_file(), Settings)
    with mistakes_in(_file()):
        _check(settings.limits)
    return settings


def save(settings: Settings) -> None:
    from mihari.agents.files import write_toml

    _check(settings.limits)
    write_toml(_file(), settings)


def _check(limits: DefaultLimits) -> None:
    if limits != DefaultLimits():
        from mihari.guard.limits import checked

        checked(msgspec.to_builtins(limits))
