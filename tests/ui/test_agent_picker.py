"""Which agent of a file is offered first."""

import pytest

from mihari.ui.dialogs.agent_picker import AgentPicker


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


def test_naming_another_agent_of_the_file_is_a_change(isolated, tmp_path):
    """Or a batch would keep the tools that were ticked, and the trial, of the one before."""
    file = tmp_path / "mine.py"
    file.write_text("one = Agent()\nother = Agent()\n")
    picker, heard = AgentPicker([]), []
    picker.choose(str(file))
    picker.changed.connect(lambda: heard.append(picker.spec()))
    picker.names.setCurrentText("other")
    assert heard == [f"{file}:other"]
