"""An agent described in a TOML file: its code, or else its model and tools."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from mihari.agents import servers
from mihari.agents.command_line import split_command
from mihari.agents.files import (
    check_arguments,
    check_path,
    convert,
    mistakes_in,
    parse_toml,
    read_text,
)
from mihari.agents.keys import check_variable
from mihari.agents.providers import ProviderName, check_address, providers
from mihari.guard.limits import checked
from mihari.session.options import Choices, Price, Responses
from mihari.words import MihariError

ToolName = Literal[
    "list_files",
    "read",
    "write",
    "edit",
    "shell",
    "python_repl",
    "web_fetch",
    "http_request",
    "notebook",
    "sleep",
    "handoff_to_user",
]


class Definition(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    source: str | None = None
    command: str | tuple[str, ...] | None = None
    name: str | None = None
    description: str = ""
    prompt: str = ""
    """Used where none is given."""
    args: tuple[str, ...] = ()
    folder: str | None = None
    python: str | None = None

    provider: ProviderName | None = None
    model: str | None = None
    address: str | None = None
    key_variable: str | None = None
    temperature: float | None = None
    max_reply_tokens: int | None = None
    system_prompt: str | None = None
    tools: tuple[ToolName, ...] | None = None
    mcp_servers: str | dict[str, Any] | None = None
    pass_env: tuple[str, ...] | None = None
    """Keys, and variables of its `.env`, that its shell may have."""

    profile: str | None = None
    region: str | None = None

    allow: tuple[str, ...] | None = None
    ask: tuple[str, ...] | None = None
    deny: tuple[str, ...] | None = None
    max_iterations: int | str | None = None
    max_tokens: int | str | None = None
    max_cost: float | str | None = None
    max_time: float | str | None = None
    max_repeat: dict[str, int] | None = None
    final_tool: str | None = None
    price: Price | str | None = None
    grace: float | str | None = None
    interrupts: dict[str, Responses] | None = None

    def choices(self) -> Choices:
        return checked({name: getattr(self, name) for name in _CHOICES})

    def command_words(self) -> list[str]:
        if isinstance(self.command, str):
            with mistakes_in("command"):
                return split_command(self.command)
        return list(self.command or ())

    @property
    def has_code(self) -> bool:
        return bool(self.source or self.command)

    def key_name(self) -> str | None:
        """The variable whose key is sent. A provider's own key goes to its own address alone."""
        if self.key_variable or self.address or not self.provider:
            return self.key_variable
        return providers()[self.provider].key_variable

    def aws_variables(self) -> dict[str, str]:
        region = {"AWS_REGION": self.region, "AWS_DEFAULT_REGION": self.region}
        profile = {"AWS_PROFILE": self.profile, "AWS_DEFAULT_PROFILE": self.profile}
        return {name: value for name, value in (region | profile).items() if value}


_KEYS = Definition.__struct_fields__
_CHOICES = _KEYS[_KEYS.index("allow") :]
_WITHOUT_CODE = _KEYS[_KEYS.index("provider") : _KEYS.index("profile")]


def read_definition(path: Path) -> Definition:
    text = read_text(path)
    with mistakes_in(path):
        table = parse_toml(text)
        if misplaced := table.keys() & {"api_key", "apiKey", "key", "token"}:
            raise MihariError(
                "{key}: keep keys out of this file. Put the key in a .env file beside it, or "
                "store it with: mihari agents key",
                key=min(misplaced),
            )
        definition = convert(table, Definition)
        check_definition(definition, path.parent)
    return definition


def check_definition(definition: Definition, base: Path) -> None:
    definition.choices()
    for key in ("source", "folder", "python", "profile", "region"):
        check_path(key, getattr(definition, key))
    check_arguments(definition.args)
    check_arguments(definition.command_words())
    if definition.source and definition.command:
        raise MihariError("Give either source or command, not both.")
    if definition.has_code:
        for key in _WITHOUT_CODE:
            if getattr(definition, key) is not None:
                raise MihariError(
                    "{key} is for an agent without code. Remove it, or remove {other}.",
                    key=key,
                    other="source" if definition.source else "command",
                )
        return
    check_model(definition)
    for key in ("args", "python"):
        if getattr(definition, key):
            raise MihariError("{key} is for an agent with a source. Remove it.", key=key)
    servers.read_servers(definition.mcp_servers, base)


def check_model(definition: Definition) -> None:
    if not definition.provider:
        raise MihariError(
            'Give a source, such as "agent.py:agent", a command, or else a provider: {names}',
            names=", ".join(providers()),
        )
    if not (definition.model or "").strip():
        example = providers()[definition.provider].example_model
        raise MihariError("Name the model, such as {example}.", example=example)
    if definition.provider == "openai-compatible" and not definition.address:
        raise MihariError("Give the server's address, such as http://localhost:1234/v1.")
    if definition.provider == "bedrock" and definition.address:
        raise MihariError("address: for Bedrock, set AWS_ENDPOINT_URL in the environment instead.")
    if definition.address:
        with mistakes_in("address"):
            check_address(definition.address)
    if definition.key_variable is not None:
        with mistakes_in("key_variable"):
            check_variable(definition.key_variable)
    if definition.provider == "anthropic" and definition.temperature is not None:
        raise MihariError("temperature: Anthropic's API does not take one. Remove it.")
    if not 0 <= (definition.temperature or 0) <= 2:
        raise MihariError("temperature should be between 0 and 2.")
    if definition.max_reply_tokens is not None and definition.max_reply_tokens < 1:
        raise MihariError("max_reply_tokens should be 1 or more.")
