"""The dialogs that edit rules, and the one that confirms a definition's rules."""

import asyncio

from PySide6.QtWidgets import QFrame, QPushButton

from mihari.agents import remembered
from mihari.agents.resolve import resolve
from mihari.session import journal
from mihari.session import records as r
from mihari.session.store import Store
from mihari.ui.rules.confirm import confirm_definition
from mihari.ui.rules.tools_dialog import ToolsDialog
from tests.support.journals import approval, parked, store
from tests.support.live_sessions import agent_with, begin
from tests.support.person import words_in


async def test_rules_are_added_edited_and_revoked_with_effect_on_a_live_session(
    mihari, person, until
):
    await person.open_window()
    person.window.questions.close()
    spec = agent_with(mihari, 'call("lookup", id=1), call("shell", command="ls"), "Done."')
    folder = begin(spec, choices={"ask": ["shell"]})

    def asked():
        summary = person.window.watcher.summaries.get(folder.name)
        return [question.tool for question in summary.questions] if summary else []

    await until(asked)
    person.window.edit_rules()
    page = await person.dialog()
    page.rule.setPlainText("lookup(1)")
    await person.click("Add", page)
    await person.dialog("'lookup(1)' is not a rule")
    page.rule.setPlainText("lookup(id=2)")
    await person.click("Add", page)
    await until(lambda: not page.rule.text())
    await person.click("Edit", page)
    assert (page.rule.text(), asked()) == ("lookup(id=2)", ["lookup"])
    page.rule.setPlainText("*")
    await person.click("Save", page)
    await until(lambda: asked() == ["shell"])
    assert remembered.load(spec).allow == ("*",)

    page.scope_box.setCurrentIndex(1)
    await person.dialog("For this session alone")
    await person.click("Revoke", page)
    await person.waits_for(folder, "done")
    assert mihari.effects == [1, "ls"]


async def test_a_malformed_rule_in_a_file_is_named(person, until):
    await person.open_window()
    person.window.questions.close()
    parked("helper", approval())
    spec = (await until(lambda: person.window.watcher.summaries))["helper"].agent
    remembered.change(spec, add={"deny": ["shell"]})
    file = remembered.file_of(spec)
    file.write_text(file.read_text().replace("shell", "shell(rm*)"))
    person.window.edit_rules()
    assert str(file) in words_in(await person.dialog("'shell(rm*)' is not a rule"))


async def test_a_definitions_rules_are_shown_first_and_again_when_they_change(person, tmp_path):
    await person.open_window()
    path = tmp_path / "helper.toml"

    def confirming(text):
        path.write_text(f'provider = "ollama"\nmodel = "small"\n{text}\n')
        return asyncio.ensure_future(confirm_definition(person.window, resolve(str(path)).agent))

    assert await confirm_definition(person.window, resolve("demo:cleanup").agent)
    assert await confirming("")
    for choice, accepted in (("Cancel", False), ("Accept and run", True)):
        confirmed = confirming('deny = ["shell(command=rm*)"]')
        await person.click(choice, await person.dialog("shell(command=rm*)"))
        assert await confirmed is accepted
    assert await confirming('deny = ["shell(command=rm*)"]\nmax_iterations = 5')

    server = '[mcp_servers.files]\ncommand = "serve"\nargs = ["--all"]'
    for text, shown in (("", "There are none."), (server, "serve --all")):
        confirmed = confirming(text)
        dialog = await person.dialog("rules have changed")
        assert shown in words_in(dialog)
        await person.click("Cancel", dialog)
        assert not await confirmed


async def test_a_long_list_is_all_within_reach_and_keeps_its_place_after_a_change(person, until):
    await person.open_window()
    person.window.questions.close()
    parked("helper", approval())
    spec = (await until(lambda: person.window.watcher.summaries))["helper"].agent
    remembered.change(spec, add={"allow": [f"tool_{number}" for number in range(70)]})
    person.window.edit_rules()
    page = await person.dialog()
    await person.dialog("tool_0")
    bar = page.body.verticalScrollBar()
    await until(lambda: bar.setValue(bar.maximum()) or "tool_69" in words_in(page))
    [card] = [each for each in page.findChildren(QFrame) if each.accessibleName() == "tool_68"]
    await person.click("Revoke", card)
    await until(lambda: "tool_68" not in words_in(page))
    assert len(remembered.load(spec).allow) == 69
    assert bar.value() > bar.maximum() / 2


async def test_tab_goes_through_every_tool_before_the_dialogs_buttons(person):
    await person.open_window()
    tools = tuple(r.ToolInfo(f"tool_{number}", "") for number in range(9))
    dialog = ToolsDialog(
        person.window, Store(), journal.load(store("s", r.Loaded("strands", tools)))
    )
    dialog.open()
    await person.dialog("tool_8")
    dialog.choices["tool_0"].findChild(QPushButton).setFocus()
    reached = []
    for _ in tools:
        reached.append(dialog.focusWidget().parent())
        dialog.focusNextChild()
    assert reached == list(dialog.choices.values())


async def test_the_tools_dialog_knows_of_wider_rules_and_its_ask_holds_against_them(person):
    await person.open_window()
    tools = tuple(r.ToolInfo(name) for name in ("lookup", "shell", "wipe"))
    session = journal.load(store("a", r.Loaded("strands", tools)))
    remembered.change(session.agent.spec, add={"allow": ["*"], "deny": ["shell", "W*"]})
    dialog = ToolsDialog(person.window, Store(), session)
    dialog.open()
    await person.dialog("the stricter wins. Deny: W*")
    assert [each.value for each in dialog.choices.values()] == ["allow", "deny", "deny"]
    await person.click("Ask", dialog.choices["shell"])
    await person.click("Save", dialog)
    known = remembered.load(session.agent.spec)
    assert (known.allow, known.ask, known.deny) == (("*",), ("shell",), ("W*",))
