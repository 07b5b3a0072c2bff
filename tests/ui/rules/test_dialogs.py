"""The page of rules, and the look at a definition's rules."""

import asyncio

from PySide6.QtWidgets import QFrame, QPushButton

from mihari.agents import remembered
from mihari.agents.resolve import resolve
from mihari.session import journal
from mihari.session import records as r
from mihari.session.store import Store
from mihari.ui.rules.confirm import confirm_definition
from mihari.ui.rules.dialog import RulesDialog
from mihari.ui.rules.tools_dialog import ToolsDialog
from tests.support.dialogs import agent_with, approval, begin, parked, words_in
from tests.support.journals import store


async def test_rules_are_added_edited_and_revoked_with_effect_on_a_live_session(mihari, person):
    person.questions.close()
    spec = agent_with(mihari, 'call("lookup", id=1), call("shell", command="ls"), "Done."')
    folder = begin(spec, choices={"ask": ["shell"]})

    def asked():
        summary = person.watcher.summaries.get(folder.name)
        return [question.tool for question in summary.questions] if summary else []

    await person.until(asked)
    page = RulesDialog(person.window, person.watcher)
    page.open()
    page.rule.setPlainText("lookup(1)")
    await person.clicks(page, "Add")
    await person.sees("'lookup(1)' is not a rule")
    page.rule.setPlainText("lookup(id=2)")
    await person.clicks(page, "Add")
    await person.until(lambda: not page.rule.text())
    await person.clicks(page, "Edit")
    assert (page.rule.text(), asked()) == ("lookup(id=2)", ["lookup"])
    page.rule.setPlainText("*")
    await person.clicks(page, "Save")
    await person.until(lambda: asked() == ["shell"])
    assert remembered.load(spec).allow == ("*",)

    page.scope_box.setCurrentIndex(1)
    await person.sees("For this session alone")
    await person.clicks(page, "Revoke")
    await person.waits_for(folder, "done")
    assert mihari.effects == [1, "ls"]


async def test_a_malformed_rule_in_a_file_is_named(person):
    person.questions.close()
    parked("helper", approval())
    spec = (await person.until(lambda: person.watcher.summaries))["helper"].agent
    remembered.change(spec, add={"deny": ["shell"]})
    file = remembered.file_of(spec)
    file.write_text(file.read_text().replace("shell", "shell(rm*)"))
    RulesDialog(person.window, person.watcher).open()
    assert str(file) in words_in(await person.sees("'shell(rm*)' is not a rule"))


async def test_a_definitions_rules_are_shown_first_and_again_when_they_change(person, tmp_path):
    path = tmp_path / "helper.toml"

    def confirming(text):
        path.write_text(f'provider = "ollama"\nmodel = "small"\n{text}\n')
        return asyncio.ensure_future(confirm_definition(person.window, resolve(str(path)).agent))

    assert await confirm_definition(person.window, resolve("demo:cleanup").agent)
    assert await confirming("")
    for choice, accepted in (("Cancel", False), ("Accept and run", True)):
        confirmed = confirming('deny = ["shell(command=rm*)"]')
        await person.clicks(await person.sees("shell(command=rm*)"), choice)
        assert await confirmed is accepted
    assert await confirming('deny = ["shell(command=rm*)"]\nmax_iterations = 5')

    server = '[mcp_servers.files]\ncommand = "serve"\nargs = ["--all"]'
    for text, shown in (("", "There are none."), (server, "serve --all")):
        confirmed = confirming(text)
        dialog = await person.sees("rules have changed")
        assert shown in words_in(dialog)
        await person.clicks(dialog, "Cancel")
        assert not await confirmed


async def test_a_long_list_is_all_within_reach_and_keeps_its_place_after_a_change(person):
    person.questions.close()
    parked("helper", approval())
    spec = (await person.until(lambda: person.watcher.summaries))["helper"].agent
    remembered.change(spec, add={"allow": [f"tool_{number}" for number in range(70)]})
    page = RulesDialog(person.window, person.watcher)
    page.open()
    await person.sees("tool_0")
    bar = page.body.verticalScrollBar()
    await person.until(lambda: bar.setValue(bar.maximum()) or "tool_69" in words_in(page))
    [card] = [each for each in page.findChildren(QFrame) if each.accessibleName() == "tool_68"]
    await person.clicks(card, "Revoke")
    await person.until(lambda: "tool_68" not in words_in(page))
    assert len(remembered.load(spec).allow) == 69
    assert bar.value() > bar.maximum() / 2


async def test_tab_goes_through_every_tool_of_the_sheet_before_its_buttons(person):
    tools = tuple(r.ToolInfo(f"tool_{number}", "") for number in range(9))
    sheet = ToolsDialog(
        person.window, Store(), journal.load(store("s", r.Loaded("strands", tools)))
    )
    sheet.open()
    await person.sees("tool_8")
    sheet.choices["tool_0"].findChild(QPushButton).setFocus()
    reached = []
    for _ in tools:
        reached.append(sheet.focusWidget().parent())
        sheet.focusNextChild()
    assert reached == list(sheet.choices.values())


async def test_the_sheet_knows_of_wider_rules_and_its_ask_holds_against_them(person):
    tools = tuple(r.ToolInfo(name) for name in ("lookup", "shell", "wipe"))
    session = journal.load(store("a", r.Loaded("strands", tools)))
    remembered.change(session.agent.spec, add={"allow": ["*"], "deny": ["shell", "W*"]})
    sheet = ToolsDialog(person.window, Store(), session)
    sheet.open()
    await person.sees("the stricter wins. Deny: W*")
    assert [each.value for each in sheet.choices.values()] == ["allow", "deny", "deny"]
    await person.clicks(sheet.choices["shell"], "Ask")
    await person.clicks(sheet, "Save")
    known = remembered.load(session.agent.spec)
    assert (known.allow, known.ask, known.deny) == (("*",), ("shell",), ("W*",))
