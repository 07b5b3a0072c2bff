import os
import re
import shlex
from pathlib import Path

import click
import pytest

from mihari.agents.definition import read_definition
from mihari.cli.commands import mihari as commands
from tests.support.mock_providers import MockProviders, call
from tests.support.systems import HOME

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def commands_in(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("mihari ")]


def test_the_examples_for_ones_own_agent_run(mihari):
    page = ROOT / "docs" / "your-agent.md"
    for code in blocks(page, "python"):
        (mihari.folder / code.split()[1]).write_text(code)
    examples = commands_in(page)
    with MockProviders([call("refund", order="1042"), "It is refunded."] * len(examples)) as mock:
        for arguments in examples:
            finished = mihari(*arguments, env=os.environ | mock.environment())
            assert (finished.code, "It is refunded." in finished.out) == (0, True), finished.err
            assert mock.requests[-1].results == ["Refunded 1042."]


def test_the_example_definition_reads_and_runs(mihari, monkeypatch):
    first, *additions = blocks(ROOT / "docs" / "definitions.md", "toml")
    (mihari.folder / "notes").mkdir()
    monkeypatch.setenv(HOME, str(mihari.folder))
    file = mihari.folder / "notes.toml"
    file.write_text(first + "".join(additions))
    assert set(read_definition(file).mcp_servers) == {"orders", "wiki"}
    file.write_text(first)
    with MockProviders(["Merged."]) as mock:
        assert mihari("run", file, "Merge.", env=os.environ | mock.environment()).out == "Merged.\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for arguments in commands_in(page):
        command = commands
        while isinstance(command, click.Group) and arguments and arguments[0][0] != "-":
            command = command.get_command(click.Context(command), arguments.pop(0))
            assert command, page
        known = {name for option in command.params for name in option.opts}
        own = arguments[: arguments.index("--")] if "--" in arguments else arguments
        assert {word for word in own if re.fullmatch(r"--?[a-z-]+", word)} <= known
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
