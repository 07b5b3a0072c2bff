"""A LangGraph project's `langgraph.json`: its graphs, its variables and its store."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import msgspec

from mihari import places
from mihari.agents.files import convert, likely_fix, mistakes_in, parse_json, read_text
from mihari.words import MihariError

FILE_NAME = "langgraph.json"

_SPEC = re.compile(r"(?P<file>.*langgraph[^/\\]*\.json)(?::(?P<graph>[^/\\]*))?", re.IGNORECASE)


class _Graph(msgspec.Struct, frozen=True):
    path: str


class _Store(msgspec.Struct, frozen=True):
    index: dict[str, Any] | None = None


class Project(msgspec.Struct, frozen=True):
    """The keys that matter here. The others are for a server."""

    graphs: dict[str, str | _Graph]
    dependencies: tuple[str, ...] = ()
    env: str | dict[str, str | int | float | bool] | None = None
    store: _Store | None = None

    def graph_named(self, name: str) -> tuple[str, str]:
        """A graph's name, and its `FILE:NAME` or `MODULE:NAME`. "" stands for the only one."""
        if not self.graphs:
            raise MihariError("graphs is empty.")
        if not name and len(self.graphs) > 1:
            raise MihariError(
                "It has several graphs. Name one, as in {example}. They are: {names}",
                example=f"{FILE_NAME}:{next(iter(self.graphs))}",
                names=", ".join(self.graphs),
            )
        name = name or next(iter(self.graphs))
        if name not in self.graphs:
            fix = likely_fix(name, self.graphs)
            raise MihariError("It has no graph {name}. {fix}", name=name, fix=fix)
        graph = self.graphs[name]
        return name, graph if isinstance(graph, str) else graph.path

    def import_folders(self, base: Path) -> list[str]:
        """The project and its local dependencies, which need not have been installed."""
        local = [base, *(base / each for each in self.dependencies if each.startswith("."))]
        folders = (os.path.normpath(each / inner) for each in local for inner in ("", "src"))
        return list(dict.fromkeys(filter(os.path.isdir, folders)))


def split_spec(spec: str) -> tuple[str, str] | None:
    """The file and the graph in `langgraph.json:GRAPH`. None if it names something else."""
    found = _SPEC.fullmatch(spec)
    return (found["file"], found["graph"] or "") if found else None


def read_project(path: Path) -> Project:
    text = read_text(path)
    with mistakes_in(path):
        return convert(parse_json(text), Project)


def store_file(code: Path) -> Path:
    """Where a store is kept: one for each project, or else for each file of code."""
    owner = next((each for each in code.parents if (each / FILE_NAME).exists()), code)
    return places.home() / "stores" / f"{hashlib.sha256(bytes(owner)).hexdigest()[:16]}.sqlite"
