import threading

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from mihari import places
from mihari.agents import catalog
from mihari.agents.launch import plan_launch
from mihari.agents.resolve import resolve
from mihari.ui.agents.form import AgentForm
from mihari.ui.widgets.messages import MessageDialog
from tests.support.mock_providers import call
from tests.support.person import find_button


@pytest.fixture
def form(qtbot, mock, folder_keyring):
    form = AgentForm(None)
    qtbot.addWidget(form)
    form.names = []
    form.saved.connect(form.names.append)
    form.open()
    return form


def choose(form, provider):
    fields = form.model_page.model
    fields.provider.setCurrentIndex(fields.provider.findData(provider))
    return fields


async def save(form, until):
    """What the form objects to, if anything."""
    form.problem.hide()
    form.ok.click()
    await until(lambda: form.names or form.problem.isVisible())
    return "" if form.names else form.problem.text()


async def test_ollama_is_listed_and_mistakes_lose_nothing(form, project, until):
    await until(lambda: form.model_page.model.model.text() == "qwen3:8b")
    theirs = places.private_folder(catalog.saved_folder()) / "notes.toml"
    theirs.write_text("theirs")
    form.model_page.instructions.setPlainText('Say "はい".\nC:\\new')
    form.model_page.tools["shell",].setChecked(True)
    form.max_iterations.setText("0")

    form.name.setText("../up")
    assert "Give a name" in await save(form, until)
    form.name.setText("Notes")
    assert "already an agent called notes" in await save(form, until)
    form.name.setText("メモ 2")
    assert "max_iterations" in await save(form, until)
    form.max_iterations.setText("１２")
    assert "working folder" in await save(form, until)
    form.folder.edit.setText(f'"{project}"')
    assert await save(form, until) == ""

    assert (form.names, form.isVisible(), theirs.read_text()) == (["メモ 2"], False, "theirs")
    resolved = resolve("メモ 2")
    plan = plan_launch(resolved.agent).plan
    assert (resolved.agent.folder, resolved.choices) == (str(project), {"max_iterations": 12})
    assert plan.system_prompt == 'Say "はい".\nC:\\new'
    assert plan.tools == ["list_files", "read", "shell"]


async def test_a_typed_key_is_tested_and_kept_in_the_keyring_alone(form, mock, project, until):
    assert not choose(form, "openai").key.isEnabled()  # The environment's key would beat it.
    fields = choose(form, "openai-compatible")
    mock.key = "typed-secret"
    mock.play([call("ping", word="hello")])
    fields.address.setText(f"{mock.address}/v1")
    fields.model.setEditText("local")
    fields.key.setText(mock.key)
    fields.test_button.click()
    await until(fields.finding.isVisible)
    assert "can call tools" in fields.finding.text()
    fields.model.setEditText("other")
    assert not fields.finding.isVisible()

    form.name.setText("Local")
    form.folder.edit.setText(str(project))
    assert await save(form, until) == ""
    launch = plan_launch(resolve("Local").agent)
    assert launch.environment[launch.plan.model.key_variable] == mock.key
    files = [file for file in places.home().rglob("*") if file.is_file()]
    assert files and not any(mock.key.encode() in file.read_bytes() for file in files)

    choose(form, "ollama")
    assert (fields.key.text(), fields.model.text()) == ("", "")


async def test_closing_the_form_ends_a_test_that_hangs(form, mock, until):
    release = threading.Event()
    mock.play([lambda request: release.wait(60) and "Late."])
    others = set(psutil.Process().children())
    fields = choose(form, "bedrock")
    fields.model.setEditText("m")
    fields.test_button.click()
    await until(lambda: mock.requests)
    [test] = set(psutil.Process().children()) - others
    form.reject()
    await until(lambda: not test.is_running())
    release.set()
    assert catalog.saved_names() == []


async def test_escape_asks_only_if_something_was_typed(form, qtbot, until):
    qtbot.keyClick(form.name, Qt.Key.Key_Escape)
    assert not form.isVisible()
    form.open()
    qtbot.keyClicks(form.model_page.instructions, "Tidy up.")
    for choice in ("Cancel", "Discard"):
        assert form.isVisible() and form.model_page.instructions.text() == "Tidy up."
        qtbot.keyClick(form.name, Qt.Key.Key_Escape)
        await until(lambda: isinstance(QApplication.activeModalWidget(), MessageDialog))
        find_button(QApplication.activeModalWidget(), choice).click()
    await until(form.isHidden)


async def test_code_is_saved_by_the_name_of_an_agent_in_it(form, project, until):
    (project / "job.py").write_text("helper = Agent()")
    form.name.setText("Job")
    form.with_code.click()
    assert "Python file" in await save(form, until)
    form.code_page.file.edit.setText(str(project / "job.py"))
    form.code_page.attribute.setCurrentIndex(0)
    assert await save(form, until) == ""
    agent = resolve("Job").agent
    assert (agent.file, agent.attribute) == (str(project / "job.py"), "helper")
