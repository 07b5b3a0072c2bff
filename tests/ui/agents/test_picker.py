"""Which agent of a file is offered first."""

import shlex
import sys

import pytest

from mihari import places
from mihari.agents import catalog
from mihari.session.summary import Summary
from mihari.ui.agents.picker import AgentPicker


@pytest.mark.parametrize(
    "rest",
    [
        "top = Agent(tools=[helper.as_tool()])",
        "@tool\ndef ask(text):\n    return helper(text)\ntop = Agent(tools=[ask])",
        "builder = GraphBuilder()\nbuilder.add_node(helper)\ntop = builder.build()",
    ],
)
def test_the_agent_that_no_other_uses_is_chosen(isolated, tmp_path, rest):
    file = tmp_path / "mine.py"
    file.write_text(f"helper = Agent()\n{rest}\n")
    picker = AgentPicker([])
    picker.choose(str(file))
    assert picker.spec() == f"{file}:top"


def test_the_last_used_comes_first_though_it_is_a_saved_one(isolated):
    folder = places.private_folder(catalog.saved_folder())
    for name in ("idle", "notes"):
        (folder / f"{name}.toml").touch()
    used = ["/work/mine.py:agent", str(folder / "notes.toml"), str(folder / "deleted.toml")]
    picker = AgentPicker(
        Summary(str(at), "done", agent=spec, created=at) for at, spec in enumerate(used)
    )
    offered = [picker.agents.itemData(at) for at in range(4)]
    assert offered == ["notes", used[0], "idle", "command:"] and picker.spec() == "notes"


def test_naming_another_agent_of_the_file_is_a_change(isolated, tmp_path):
    """Or a batch would keep the tools that were ticked, and the trial, of the one before."""
    file = tmp_path / "mine.py"
    file.write_text("one = Agent()\nother = Agent()\n")
    picker, emitted = AgentPicker([]), []
    picker.choose(str(file))
    picker.changed.connect(lambda: emitted.append(picker.spec()))
    picker.names.setCurrentText("other")
    assert emitted == [f"{file}:other"]


async def test_a_command_and_a_project_start_from_new_session(person, until, mihari):
    (mihari.folder / "hello.py").write_text("print('hello there')")
    await person.open_window()
    person.window.new_session(str(mihari.folder / "hello.py"))
    dialog = await person.dialog("Python: ")
    assert not dialog.prompt.isEnabled()
    dialog.picker.agents.setCurrentText("A command…")
    dialog.picker.command.setText(f"{shlex.quote(sys.executable)} hello.py")
    await person.click("Start")
    await until(lambda: "Choose the folder" in dialog.problem.text())
    dialog.picker.folder.edit.setText(str(mihari.folder))
    await person.click("Start")
    await person.sees_row("hello there")

    project = mihari.folder / "langgraph.json"
    project.write_text('{"graphs": {"a": "hello.py:a", "b": "hello.py:b"}}')
    person.window.new_session(str(project))
    assert (await person.dialog("Run this graph")).picker.spec() == f"{project}:a"
