"""Agents known by name: the demos, and those that the user saved."""

from dataclasses import dataclass
from pathlib import Path

from mihari import places
from mihari.words import tr


@dataclass(frozen=True)
class Demo:
    spec: str
    name: str
    description: str
    prompt: str


def demos() -> list[Demo]:
    """The demos, in the reader's language. Each one's model answers in that of its prompt."""
    return [
        Demo(
            "demo:cleanup",
            tr("Clean-up"),
            tr("Looks through a scratch folder, and asks before it deletes anything."),
            tr("Delete the temporary files in the scratch folder."),
        ),
        Demo(
            "demo:counter",
            tr("Counter"),
            tr("Asks before each step. Quit at 3, reopen, and it goes on from 3."),
            tr("Count to 5."),
        ),
        Demo(
            "demo:lookup",
            tr("Lookup"),
            tr("Keeps retrying a lookup that fails, until the loop guard steps in."),
            tr("Find order A-1042, and keep trying until you have it."),
        ),
        Demo(
            "demo:pingpong",
            tr("Ping-pong"),
            tr("Alternates between two calls that fail, and would do so for ever."),
            tr("Download this month's sales report."),
        ),
        Demo(
            "demo:night",
            tr("Night batch"),
            tr("Twelve lookups. The first loops on a 404, one needs you, and the rest get done."),
            tr("Look up order A-1046."),
        ),
    ]


def saved_folder() -> Path:
    return places.home() / "agents"


def saved_file(name: str) -> Path:
    return saved_folder() / f"{name}.toml"


def saved_names() -> list[str]:
    return sorted(path.stem for path in saved_folder().glob("*.toml"))


def definition_named(name: str) -> Path | None:
    if name.startswith("demo:"):
        known = any(demo.spec == name for demo in demos())
        return places.resource("demos", f"{name.removeprefix('demo:')}.toml") if known else None
    return saved_file(name) if name in saved_names() else None
