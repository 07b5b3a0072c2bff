"""What a person should see before Mihari runs something that another may have written."""

import hashlib
import shlex
from dataclasses import dataclass
from pathlib import Path

import msgspec

from mihari.agents import catalog, remembered, servers
from mihari.agents.definition import Definition, read_definition
from mihari.render.call import value_part
from mihari.render.parts import Part, single_line
from mihari.session.options import AgentRef, Options
from mihari.words import tr


@dataclass(frozen=True)
class Review:
    parts: list[Part]
    digest: str
    is_change: bool


def pending(agent: AgentRef) -> Review | None:
    """The rules in the agent's definition, unless the person has accepted just these."""
    if agent.definition is None or any(demo.spec == agent.spec for demo in catalog.demos()):
        return None
    path = Path(agent.definition)
    definition = read_definition(path)
    options = Options().updated(definition.choices())
    reach = _reach(definition, path.parent)
    rules = (options.allow, options.ask, options.deny, options.interrupts, reach)
    digest = hashlib.sha256(msgspec.json.encode(rules, order="sorted")).hexdigest()
    accepted = remembered.load(agent.spec).reviewed
    if digest == accepted or not (accepted or any(rules)):
        return None
    parts = [*rule_parts(options), *(value_part(*each) for each in reach.items())]
    return Review(parts + launch_parts(agent), digest, bool(accepted))


def _reach(definition: Definition, base: Path) -> dict[str, str]:
    """What a definition does with no tool call: start programs, and send a key to an address."""
    reach = {}
    for name, server in servers.read_servers(definition.mcp_servers, base).items():
        command = shlex.join([server.command, *map(str, server.args)])
        names = ", ".join([*server.env, *server.headers])  # Their values may be secrets.
        reach[f"mcp_servers.{name}"] = (server.url or command) + (f" ({names})" if names else "")
    if definition.command:
        reach["command"] = shlex.join(definition.command_words())
    if definition.address and definition.key_variable:
        reach |= {"address": definition.address, "key_variable": definition.key_variable}
    return reach


def accept(agent: AgentRef, review: Review) -> None:
    """Remember that this was accepted. If the file has changed meanwhile, it is shown again."""
    remembered.change(agent.spec, reviewed=review.digest)


def rule_parts(options: Options) -> list[Part]:
    parts = [
        Part("paths", title, "\n".join(map(single_line, rules)))
        for title, rules in (
            (tr("Runs without asking"), options.allow),
            (tr("Always asks"), options.ask),
            (tr("Never runs"), options.deny),
        )
        if rules
    ]
    if options.interrupts:
        sent = msgspec.to_builtins(options.interrupts)
        parts.append(value_part(tr("Approve and Deny send"), sent))
    return parts or [Part("prose", tr("Rules"), tr("There are none."))]


def launch_parts(agent: AgentRef) -> list[Part]:
    held = {name: value for name, value in agent.environment.items() if value is not None}
    facts = {
        tr("Command"): shlex.join(agent.command),
        tr("Interpreter"): "" if agent.python_from == "command" else agent.python,
        tr("Module"): agent.module,
        tr("Definition"): agent.definition,
        tr("File"): ":".join(filter(None, [agent.file, agent.attribute])),
        tr("Folder"): agent.folder,
        tr("Arguments"): shlex.join(agent.args),
        tr("Environment"): shlex.join(f"{name}={value}" for name, value in held.items()),
    }
    return [Part("value", title, single_line(fact)) for title, fact in facts.items() if fact]
