"""What can be told of an agent's Python file without running it."""

import ast
import contextlib
import hashlib
from pathlib import Path

from mihari.session.options import AgentRef

_PROMPT_NAMES = {"prompt", "question", "query", "task", "message", "text", "user_input"}


def _top_level(file: Path) -> list[ast.stmt]:
    # The agent's own interpreter judges its syntax, and may be newer than this one.
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError, OSError):
        return ast.parse(file.read_bytes()).body
    return []


def takes_prompt(file: Path, name: str) -> bool:
    """Whether `name` is a function from prompt to answer."""
    for node in _top_level(file):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            if any("entrypoint" in ast.unparse(each) for each in node.decorator_list):
                return False  # LangGraph has made a graph of it.
            given = [*node.args.posonlyargs, *node.args.args]
            return len(given) > len(node.args.defaults) or bool(
                given and given[0].arg in _PROMPT_NAMES
            )
    return False


def likely_agents(file: Path) -> list[str]:
    """Top-level names that look like agents, to suggest as `file.py:NAME`.

    Those that no other is made from come first.
    """
    names, statements = [], _top_level(file)
    for node in statements:
        match node:
            case (
                ast.Assign(targets=[ast.Name(name)], value=ast.Call(func=maker))
                | ast.AnnAssign(target=ast.Name(name), value=ast.Call(func=maker))
            ) if ast.unparse(maker).endswith(("Agent", "_agent", "Swarm", ".compile", ".build")):
                if ast.unparse(maker) != "re.compile":
                    names.append(name)
            case ast.FunctionDef(name=name) if name.endswith("agent") and not node.decorator_list:
                names.append(name)
    uses = _uses(statements)
    parts = {part for name in names for part in _reached(name, uses) - {name}}
    return sorted(names, key=parts.__contains__)


def _uses(statements: list[ast.stmt]) -> dict[str, set[str]]:
    """For each top-level name, the names that go into it."""
    uses: dict[str, set[str]] = {}
    for node in statements:
        match node:
            case (
                ast.Assign(targets=[ast.Name(name)])
                | ast.AnnAssign(target=ast.Name(name))
                | ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.Expr(ast.Call(func=ast.Attribute(ast.Name(name))))  # builder.add_node(…)
            ):
                names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
                bound = {each.id for each in names if isinstance(each.ctx, ast.Store)}
                uses.setdefault(name, set()).update({each.id for each in names} - bound)
    return uses


def _reached(name: str, uses: dict[str, set[str]]) -> set[str]:
    reached, ahead = {name}, [name]
    while ahead:
        found = uses.get(ahead.pop(), set()) - reached
        reached |= found
        ahead += found
    return reached


def digest(agent: AgentRef) -> str:
    """A hash that changes when the agent's definition or main file does."""
    total = hashlib.sha256()
    for path in map(Path, agent.sources):
        with contextlib.suppress(OSError):
            total.update(path.read_bytes() if path.is_file() else b"")
    return total.hexdigest()[:16]
