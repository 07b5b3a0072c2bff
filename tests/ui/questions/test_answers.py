"""Each kind of answer, from a real dialog to a real agent."""

import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from mihari import places
from mihari.agents import remembered
from mihari.session.state import Call
from mihari.supervisor import control
from mihari.ui.rules.rule_box import RuleBox
from mihari.ui.session.row_summary import summarize_row
from tests.probe.langgraph.graphs import PRELUDE
from tests.support.live_sessions import agent_with, begin
from tests.support.person import find_button, words_in

REVIEWED = """
@tool
def keep(path: str):
    "Keep a file."
    effect(f"keep {path}")

review = HumanInTheLoopMiddleware({"delete": True, "keep": {"allowed_decisions": ["approve"]}})
model = Scripted(call("delete", path="a.txt"), call("keep", path="b.txt"), "Done.")
agent = create_agent(model, [delete, keep], middleware=[review])
"""


def calls_of(mihari, folder):
    return [row for row in mihari.session(folder).rows if isinstance(row, Call)]


async def test_deny_edit_trust_and_the_limit(mihari, person, until):
    await person.open_window()
    steps = (
        '["I will look.", call("lookup", id=1)], call("lookup", id=77777777777),'
        'call("shell", command="ls *; pwd\\n\\u200b"),'
        'call("shell", command="ls *; pwd\\n\\u200b"),'
        'call("shell", command="ls a; pwd")'
    )
    folder = begin(agent_with(mihari, steps), choices={"max_iterations": 5})
    dialog = await person.dialog("I will look.")
    assert "Finds an order." in words_in(dialog)
    assert find_button(dialog, "Choose…")
    await until(find_button(dialog, "Deny").isEnabled)
    dialog.findChild(QLineEdit).setFocus()
    QTest.keyClicks(dialog.focusWidget(), "Wrong order.")
    await person.click("Deny", dialog)

    dialog = await person.dialog("77777777777")
    assert "Wrong order." in mihari.last_request_text()
    assert not find_button(dialog, "Choose…")
    await person.click("Edit", dialog)
    editor = await person.dialog("Edit the arguments")
    for text, problem in (("{", "not JSON"), ('{"id": "x"}', "don't fit the tool")):
        editor.box.setPlainText(text)
        await person.click("Use these", editor)
        await person.dialog(problem)
    editor.box.setPlainText('{"id": 4242424242}')
    await person.click("Use these", editor)
    await person.click("Later", await person.dialog("4242424242"))
    await until(lambda: person.window.questions.dialog is None)
    await until(
        lambda: person.window.questions.dialog or person.window.questions.show_for(folder.name)
    )
    await person.click("Approve", await person.dialog("4242424242"))

    dialog = await person.dialog("ls *; pwd")
    await person.click("This session", dialog)
    assert dialog.findChild(RuleBox).text() == "shell(command=ls [*]; pwd<U+000A><U+200B>)"
    await person.click("Approve and save the rule", dialog)
    await person.click("Approve", await person.dialog("ls a; pwd"))
    await person.click("5 more", await person.dialog("limit of 5 iterations"))
    await person.click("Stop", await person.dialog("This is a repeat"))
    await person.waits_for(folder, "stopped")
    assert mihari.effects == [4242424242, "ls *; pwd\n\u200b", "ls *; pwd\n\u200b", "ls a; pwd"]
    assert calls_of(mihari, folder)[1].original_args == {"id": 77777777777}
    assert not remembered.load(mihari.session(folder).agent.spec).allow


async def test_always_answers_the_agents_other_sessions_even_parked_ones(mihari, person, until):
    await person.open_window()
    spec = agent_with(mihari, 'call("shell", command="git status -s"), "Done."')
    person.window.showMinimized()
    first = begin(spec, "First.")
    await until(lambda: mihari.session(first).questions)
    live, resting = begin(spec, "Live."), begin(spec, "Resting.", park=True)
    await person.waits_for(resting, "waiting")
    await until(lambda: mihari.session(live).questions)
    with open(spec.rpartition(":")[0], "a") as source:
        source.write("\n# Edited meanwhile.\n")
    person.window.showNormal()

    dialog = await person.dialog("First.")
    assert "source has changed" in words_in(dialog)
    await person.click("Always for this agent", dialog)
    dialog.findChild(RuleBox).setPlainText("shell(git status*)")
    assert "is not a rule" in words_in(dialog)
    assert not find_button(dialog, "Approve and save the rule").isEnabled()
    dialog.findChild(RuleBox).setPlainText("shell(command=git status*)")
    await person.click("Approve and save the rule", dialog)
    for folder in (first, live, resting):
        await person.waits_for(folder, "done")
    assert mihari.effects == ["git status -s"] * 3
    assert str(calls_of(mihari, resting)[0].by) == "the rule shell(command=git status*)"


async def test_an_edit_that_is_postponed_outlasts_a_rule_and_a_quit(mihari, person, until):
    await person.open_window()
    spec = agent_with(mihari, '[call("lookup", id=71), call("lookup", id=72)], "Done."')
    folder = begin(spec)
    dialog = await person.dialog("Allow lookup?")
    await until(lambda: find_button(dialog, "See 2 calls together"))
    await person.click("Edit", dialog)
    editor = await person.dialog("Edit the arguments")
    editor.box.setPlainText('{"id": 4242424242}')
    await person.click("Use these", editor)
    edited = await person.dialog("You edited this call")
    await until(lambda: not find_button(edited, "See 2 calls together"))
    id, other = edited.question.id, 71 + 72 - edited.question.args["id"]
    await person.click("Later", edited)
    await until(
        lambda: person.window.questions.dialog and person.window.questions.dialog.question.id != id
    )
    await person.click("This session", person.window.questions.dialog)
    await person.click("Approve and save the rule", person.window.questions.dialog)
    await until(lambda: mihari.effects and mihari.session(folder).parkable)
    person.close_windows()
    control.park(folder)
    assert mihari("rules", spec, "--allow", "*").code == 0
    assert (mihari.effects, mihari.session(folder).runs) == ([other], 1)

    await person.open_window()
    dialog = await person.dialog("You edited this call")
    assert "4242424242" in words_in(dialog)
    await person.click("Edit", dialog)
    editor = await person.dialog("Edit the arguments")
    editor.box.setPlainText('{"id": 4343434343}')
    await person.click("Use these", editor)
    await person.click("Later", await person.dialog("4343434343"))
    assert "4343434343" in mihari("show", folder.name).out
    assert mihari("answer", folder.name, "allow").code == 0
    await person.waits_for(folder, "done")
    assert mihari.effects == [other, 4343434343]


async def test_no_rule_answers_a_question_whose_editor_has_been_opened(mihari, person, until):
    await person.open_window()
    folder = begin(agent_with(mihari, 'call("lookup", id=71), "Done."'))
    dialog = await person.dialog("Allow lookup?")
    await person.click("Edit", dialog)
    editor = await person.dialog("Edit the arguments")
    await until(lambda: mihari.session(folder).questions[0].edit)
    control.change(folder, {"allow": ["lookup"]})
    assert mihari.session(folder).questions
    await person.click("Restore the original", editor)
    await person.click("Use these", editor)
    await person.click("Approve", dialog)
    await person.waits_for(folder, "done")
    [call] = calls_of(mihari, folder)
    assert (str(call.by), call.original_args, mihari.effects) == ("you", None, [71])


async def test_parallel_calls_together_and_the_tools_dialog(mihari, person):
    await person.open_window()
    steps = '[call("lookup", id=71), call("lookup", id=72)], call("shell", command="ls"), "Done."'
    spec = agent_with(mihari, steps)
    folder = begin(spec)
    await person.click("Choose…", await person.dialog("Allow lookup?"))
    await person.click("Cancel", await person.dialog("Pretends to run a command."))
    await person.click("Choose…", await person.dialog("Allow lookup?"))
    tools = await person.dialog("Pretends to run a command.")
    await person.click("Deny", tools.choices["shell"])
    await person.click("Save", tools)
    await person.click("See 2 calls together", await person.dialog("Allow lookup?"))
    dialog = await person.dialog("Allow these 2 calls?")
    assert {"71", "72"} <= set(words_in(dialog).split())
    await person.click("Approve all 2", dialog)
    await person.waits_for(folder, "done")
    assert [call.outcome for call in calls_of(mihari, folder)] == ["ok", "ok", "denied"]
    saved = remembered.load(spec)
    assert (saved.allow, saved.ask, saved.deny, saved.sheet_offered) == ((), (), ("shell",), True)


async def test_interrupts_and_wrapping_up(mihari, person):
    await person.open_window()
    spec = mihari.agent('''
        @tool(context=True)
        def ask(n: int, tool_context: ToolContext) -> str:
            """Asks."""
            effect(tool_context.interrupt("confirm", reason={"step": f"step-{n}"}))
            return f"asked {n}"

        agent = Agent(model=Scripted(*[call("ask", n=n) for n in range(6)]), tools=[ask])
    ''')
    folder = begin(spec, choices={"allow": ["ask"], "max_iterations": 5})
    await person.click("Approve", await person.dialog("step-0"))
    await person.click("Deny", await person.dialog("step-1"))
    dialog = await person.dialog("step-2")
    dialog.findChild(QPlainTextEdit).setPlainText(json.dumps({"only": [1]}))
    await person.click("Send", dialog)
    await person.click("Trust for this session", await person.dialog("step-3"))
    await person.click("Wrap up", await person.dialog("limit of 5 iterations"))
    assert (await person.waits_for(folder, "halted")).answer == "This is all I found."
    assert mihari.effects == ["y", "n", {"only": [1]}, "y", "y"]


async def test_a_review_offers_the_decisions_that_it_takes(mihari, person, until):
    await person.open_window()
    (mihari.folder / "graph.py").write_text(PRELUDE + REVIEWED)
    folder = begin(f"{mihari.folder / 'graph.py'}:agent")
    for path, edit in (("a.txt", "A.txt"), ("b.txt", None)):
        dialog = await person.dialog(path)
        if edit:
            await person.click("Edit", dialog)
            editor = await person.dialog("The tool takes: path")
            editor.box.setPlainText(json.dumps({"path": edit}))
            await person.click("Use these", editor)
            await person.dialog("You edited this call")
            await until(find_button(dialog, "Approve").isEnabled)
            assert not find_button(dialog, "Trust for this session").isEnabled()
            assert not dialog.findChild(QPlainTextEdit).isEnabled()
        else:
            assert not find_button(dialog, "Edit") and not find_button(dialog, "Deny")
        await person.click("Approve", dialog)
    await person.waits_for(folder, "done")
    assert mihari.effects == ["delete A.txt", "keep b.txt"]
    assert calls_of(mihari, folder)[0].original_args == {"path": "a.txt"}
    assert "A.txt" in mihari.last_request_text()


async def test_a_scripts_inputs(mihari, person, until):
    await person.open_window()
    code = """
        import getpass
        print("Ready to ship.")
        for prompt in ("Ship? (t/y/N)", "Next? (y/N/q)", "Size? [small/large]", "Your name?"):
            effect((getpass.getpass if "name" in prompt else input)(prompt))
    """
    folder = begin(mihari.agent(code).removesuffix(":agent"), None)
    dialog = await person.dialog("Ship?")
    assert "Ready to ship." in words_in(dialog)
    await person.click("Trust for this session", dialog)
    await person.click("Answer “q”", await person.dialog("Next?"))
    await person.click("large", await person.dialog("Size?"))
    dialog = await person.dialog("Your name?")
    line = dialog.findChild(QLineEdit)
    assert dialog.focusWidget() is line and line.isEnabled(), "a password is typed at once"
    QTest.keyClick(line, Qt.Key.Key_Return)
    QApplication.sendEvent(line, QInputMethodEvent("みはり", []))
    QTest.keyClick(line, Qt.Key.Key_Return)
    QApplication.sendEvent(line, QInputMethodEvent())
    line.insert("見張り\n")
    QTest.keyClick(line, Qt.Key.Key_Return)
    await person.waits_for(folder, "done")
    assert mihari.effects == ["t", "q", "large", "見張り"]
    assert summarize_row(mihari.session(folder).rows[-3]).footnote == "→ large"
    assert "見張り" not in (folder / "journal.jsonl").read_text("utf-8")


async def test_someone_elses_session_is_shown_before_an_answer_runs_it(mihari, person):
    await person.open_window()
    spec = agent_with(mihari, 'call("lookup", id=1), "Done."')
    person.window.showMinimized()
    folder = begin(spec, park=True, choices={"allow": ["shell"]})
    await person.waits_for(folder, "waiting")
    (places.home() / "origin").write_text("someone else")
    person.window.showNormal()
    dialog = await person.dialog("Allow lookup?")
    await person.click("Deny", dialog)
    warning = await person.dialog("came from someone else")
    agent = mihari.session(folder).agent
    assert {agent.python, spec, agent.folder, "shell"} <= set(words_in(warning).split("\n"))
    await person.click("Cancel", warning)
    await person.click("Approve", dialog)
    warning = await person.dialog("came from someone else")
    assert mihari.session(folder).runs == 1
    await person.click("Accept and run", warning)
    await person.waits_for(folder, "done")
    assert mihari.effects == [1]
