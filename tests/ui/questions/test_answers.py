"""Each kind of answer, from a real dialog to a real agent."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from mihari import places
from mihari.agents import remembered
from mihari.session.state import Call
from mihari.supervisor import control
from mihari.ui.dialogs import input_guard
from mihari.ui.rules.rule_box import RuleBox
from mihari.ui.session.row_summary import summarize_row
from tests.probe.langgraph.graphs import PRELUDE
from tests.support.dialogs import agent_with, begin, find_button, person_at_window, words_in

REVIEWED = """
@tool
def keep(path: str):
    "Keep a file."
    effect(f"keep {path}")

review = HumanInTheLoopMiddleware({"delete": True, "keep": {"allowed_decisions": ["approve"]}})
model = Scripted(call("delete", path="a.txt"), call("keep", path="b.txt"), "Done.")
agent = create_agent(model, [delete, keep], middleware=[review])
"""


@pytest.fixture(autouse=True)
def short_pause(monkeypatch):
    monkeypatch.setattr(input_guard, "DELAY_MS", 30)


def calls_of(mihari, folder):
    return [row for row in mihari.session(folder).rows if isinstance(row, Call)]


async def test_deny_edit_trust_and_the_limit(mihari, person):
    steps = (
        '["I will look.", call("lookup", id=1)], call("lookup", id=77777777777),'
        'call("shell", command="ls *; pwd\\n\\u200b"),'
        'call("shell", command="ls *; pwd\\n\\u200b"),'
        'call("shell", command="ls a; pwd")'
    )
    folder = begin(agent_with(mihari, steps), choices={"max_iterations": 5})
    dialog = await person.sees("I will look.")
    assert "Finds an order." in words_in(dialog)
    assert find_button(dialog, "Choose…")
    await person.until(find_button(dialog, "Deny").isEnabled)
    dialog.findChild(QLineEdit).setFocus()
    QTest.keyClicks(dialog.focusWidget(), "Wrong order.")
    await person.clicks(dialog, "Deny")

    dialog = await person.sees("77777777777")
    assert "Wrong order." in mihari.last_request_text()
    assert not find_button(dialog, "Choose…")
    await person.clicks(dialog, "Edit")
    editor = await person.sees("Edit the arguments")
    for text, problem in (("{", "not JSON"), ('{"id": "x"}', "don't fit the tool")):
        editor.box.setPlainText(text)
        await person.clicks(editor, "Use these")
        await person.sees(problem)
    editor.box.setPlainText('{"id": 4242424242}')
    await person.clicks(editor, "Use these")
    await person.clicks(await person.sees("4242424242"), "Later")
    await person.until(lambda: person.questions.dialog is None)
    await person.until(lambda: person.questions.dialog or person.questions.show_for(folder.name))
    await person.clicks(await person.sees("4242424242"), "Approve")

    dialog = await person.sees("ls *; pwd")
    await person.clicks(dialog, "This session")
    assert dialog.findChild(RuleBox).text() == "shell(command=ls [*]; pwd<U+000A><U+200B>)"
    await person.clicks(dialog, "Approve and save the rule")
    await person.clicks(await person.sees("ls a; pwd"), "Approve")
    await person.clicks(await person.sees("iteration limit of 5"), "5 more")
    await person.clicks(await person.sees("This is a repeat"), "Stop")
    await person.waits_for(folder, "stopped")
    assert mihari.effects == [4242424242, "ls *; pwd\n\u200b", "ls *; pwd\n\u200b", "ls a; pwd"]
    assert calls_of(mihari, folder)[1].original_args == {"id": 77777777777}
    assert not remembered.load(mihari.session(folder).agent.spec).allow


async def test_always_settles_the_agents_other_sessions_even_parked_ones(mihari, person):
    spec = agent_with(mihari, 'call("shell", command="git status -s"), "Done."')
    person.window.showMinimized()
    first = begin(spec, "First.")
    await person.until(lambda: mihari.session(first).questions)
    live, resting = begin(spec, "Live."), begin(spec, "Resting.", park=True)
    await person.waits_for(resting, "waiting")
    await person.until(lambda: mihari.session(live).questions)
    with open(spec.rpartition(":")[0], "a") as source:
        source.write("\n# Edited meanwhile.\n")
    person.window.showNormal()

    dialog = await person.sees("First.")
    assert "source has changed" in words_in(dialog)
    await person.clicks(dialog, "Always for this agent")
    dialog.findChild(RuleBox).setPlainText("shell(git status*)")
    assert "is not a rule" in words_in(dialog)
    assert not find_button(dialog, "Approve and save the rule").isEnabled()
    dialog.findChild(RuleBox).setPlainText("shell(command=git status*)")
    await person.clicks(dialog, "Approve and save the rule")
    for folder in (first, live, resting):
        await person.waits_for(folder, "done")
    assert mihari.effects == ["git status -s"] * 3
    assert str(calls_of(mihari, resting)[0].by) == "the rule shell(command=git status*)"


async def test_an_edit_that_is_put_off_outlasts_a_rule_and_a_quit(mihari, person):
    spec = agent_with(mihari, '[call("lookup", id=71), call("lookup", id=72)], "Done."')
    folder = begin(spec)
    dialog = await person.sees("Allow lookup?")
    await person.until(lambda: find_button(dialog, "See 2 calls together"))
    await person.clicks(dialog, "Edit")
    editor = await person.sees("Edit the arguments")
    editor.box.setPlainText('{"id": 4242424242}')
    await person.clicks(editor, "Use these")
    edited = await person.sees("You edited this call")
    await person.until(lambda: not find_button(edited, "See 2 calls together"))
    id, other = edited.question.id, 71 + 72 - edited.question.args["id"]
    await person.clicks(edited, "Later")
    await person.until(
        lambda: person.questions.dialog and person.questions.dialog.question.id != id
    )
    await person.clicks(person.questions.dialog, "This session")
    await person.clicks(person.questions.dialog, "Approve and save the rule")
    await person.until(lambda: mihari.effects and mihari.session(folder).parkable)
    person.questions.close()
    control.park(folder)
    assert mihari("rules", spec, "--allow", "*").code == 0
    assert (mihari.effects, mihari.session(folder).runs) == ([other], 1)

    with person_at_window(person.until) as returned:
        dialog = await returned.sees("You edited this call")
        assert "4242424242" in words_in(dialog)
        await returned.clicks(dialog, "Edit")
        editor = await returned.sees("Edit the arguments")
        editor.box.setPlainText('{"id": 4343434343}')
        await returned.clicks(editor, "Use these")
        await returned.clicks(await returned.sees("4343434343"), "Later")
    assert "4343434343" in mihari("show", folder.name).out
    assert mihari("answer", folder.name, "allow").code == 0
    await person.waits_for(folder, "done")
    assert mihari.effects == [other, 4343434343]


async def test_no_rule_answers_a_question_whose_editor_has_been_opened(mihari, person):
    folder = begin(agent_with(mihari, 'call("lookup", id=71), "Done."'))
    dialog = await person.sees("Allow lookup?")
    await person.clicks(dialog, "Edit")
    editor = await person.sees("Edit the arguments")
    await person.until(lambda: mihari.session(folder).questions[0].edit)
    control.change(folder, {"allow": ["lookup"]})
    assert mihari.session(folder).questions
    await person.clicks(editor, "Restore the original")
    await person.clicks(editor, "Use these")
    await person.clicks(dialog, "Approve")
    await person.waits_for(folder, "done")
    [call] = calls_of(mihari, folder)
    assert (str(call.by), call.original_args, mihari.effects) == ("you", None, [71])


async def test_parallel_calls_together_and_the_sheet_of_tools(mihari, person):
    steps = '[call("lookup", id=71), call("lookup", id=72)], call("shell", command="ls"), "Done."'
    spec = agent_with(mihari, steps)
    folder = begin(spec)
    await person.clicks(await person.sees("Allow lookup?"), "Choose…")
    await person.clicks(await person.sees("Pretends to run a command."), "Cancel")
    await person.clicks(await person.sees("Allow lookup?"), "Choose…")
    sheet = await person.sees("Pretends to run a command.")
    await person.clicks(sheet.choices["shell"], "Deny")
    await person.clicks(sheet, "Save")
    await person.clicks(await person.sees("Allow lookup?"), "See 2 calls together")
    dialog = await person.sees("Allow these 2 calls?")
    assert {"71", "72"} <= set(words_in(dialog).split())
    await person.clicks(dialog, "Approve all 2")
    await person.waits_for(folder, "done")
    assert [call.outcome for call in calls_of(mihari, folder)] == ["ok", "ok", "denied"]
    saved = remembered.load(spec)
    assert (saved.allow, saved.ask, saved.deny, saved.sheet_offered) == ((), (), ("shell",), True)


async def test_interrupts_and_wrapping_up(mihari, person):
    spec = mihari.agent('''
        @tool(context=True)
        def ask(n: int, tool_context: ToolContext) -> str:
            """Asks."""
            effect(tool_context.interrupt("confirm", reason={"step": f"step-{n}"}))
            return f"asked {n}"

        agent = Agent(model=Scripted(*[call("ask", n=n) for n in range(6)]), tools=[ask])
    ''')
    folder = begin(spec, choices={"allow": ["ask"], "max_iterations": 5})
    await person.clicks(await person.sees("step-0"), "Approve")
    await person.clicks(await person.sees("step-1"), "Deny")
    dialog = await person.sees("step-2")
    dialog.findChild(QPlainTextEdit).setPlainText(json.dumps({"only": [1]}))
    await person.clicks(dialog, "Send")
    await person.clicks(await person.sees("step-3"), "Trust for this session")
    await person.clicks(await person.sees("iteration limit of 5"), "Wrap up")
    assert (await person.waits_for(folder, "halted")).answer == "This is all I found."
    assert mihari.effects == ["y", "n", {"only": [1]}, "y", "y"]


async def test_a_review_offers_the_decisions_that_it_takes(mihari, person):
    (mihari.folder / "graph.py").write_text(PRELUDE + REVIEWED)
    folder = begin(f"{mihari.folder / 'graph.py'}:agent")
    for path, edit in (("a.txt", "A.txt"), ("b.txt", None)):
        dialog = await person.sees(path)
        if edit:
            await person.clicks(dialog, "Edit")
            editor = await person.sees("The tool takes: path")
            editor.box.setPlainText(json.dumps({"path": edit}))
            await person.clicks(editor, "Use these")
            await person.sees("You edited this call")
            await person.until(find_button(dialog, "Approve").isEnabled)
            assert not find_button(dialog, "Trust for this session").isEnabled()
            assert not dialog.findChild(QPlainTextEdit).isEnabled()
        else:
            assert not find_button(dialog, "Edit") and not find_button(dialog, "Deny")
        await person.clicks(dialog, "Approve")
    await person.waits_for(folder, "done")
    assert mihari.effects == ["delete A.txt", "keep b.txt"]
    assert calls_of(mihari, folder)[0].original_args == {"path": "a.txt"}
    assert "A.txt" in mihari.last_request_text()


async def test_a_scripts_inputs(mihari, person):
    code = """
        print("Ready to ship.")
        for prompt in ("Ship? (t/y/N)", "Next? (y/N/q)", "Size? [small/large]", "Your name?"):
            effect(input(prompt))
    """
    folder = begin(mihari.agent(code).removesuffix(":agent"), None)
    dialog = await person.sees("Ship?")
    assert "Ready to ship." in words_in(dialog)
    await person.clicks(dialog, "Trust for this session")
    await person.clicks(await person.sees("Next?"), "Answer “q”")
    await person.clicks(await person.sees("Size?"), "large")
    dialog = await person.sees("Your name?")
    line = dialog.findChild(QLineEdit)
    await person.until(lambda: dialog.focusWidget() is line)
    QTest.keyClick(line, Qt.Key.Key_Return)
    QApplication.sendEvent(line, QInputMethodEvent("みはり", []))
    QTest.keyClick(line, Qt.Key.Key_Return)
    QApplication.sendEvent(line, QInputMethodEvent())
    line.insert("見張り\n")
    QTest.keyClick(line, Qt.Key.Key_Return)
    await person.waits_for(folder, "done")
    assert mihari.effects == ["t", "q", "large", "見張り"]
    assert summarize_row(mihari.session(folder).rows[-2]).footnote == "→ 見張り"


async def test_someone_elses_session_is_shown_before_an_answer_runs_it(mihari, person):
    spec = agent_with(mihari, 'call("lookup", id=1), "Done."')
    person.window.showMinimized()
    folder = begin(spec, park=True, choices={"allow": ["shell"]})
    await person.waits_for(folder, "waiting")
    (places.home() / "origin").write_text("someone else")
    person.window.showNormal()
    dialog = await person.sees("Allow lookup?")
    await person.clicks(dialog, "Deny")
    warning = await person.sees("came from someone else")
    agent = mihari.session(folder).agent
    assert {agent.python, spec, agent.folder, "shell"} <= set(words_in(warning).split("\n"))
    await person.clicks(warning, "Cancel")
    await person.clicks(dialog, "Approve")
    warning = await person.sees("came from someone else")
    assert mihari.session(folder).runs == 1
    await person.clicks(warning, "Accept and run")
    await person.waits_for(folder, "done")
    assert mihari.effects == [1]
